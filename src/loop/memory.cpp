// Loads and stores: contiguous where the offset rises by one from lane to lane, and gathered otherwise.
#include <numeric>

#include "loop/builder.hpp"
#include "loop/indexed_access.hpp"

namespace matfuse::loop {
namespace {

struct Line {
  Value base;
  Value stride;

  bool has_stride(std::int64_t step) const {
    return stride && stride.constant() && stride.constant()->as_integer() == step;
  }
};

Line line_of(Value offset) {
  const Instruction& source = offset.definition();
  if (source.opcode != Opcode::Ramp) return {};
  return {{offset.builder, source.operands[0]}, {offset.builder, source.operands[1]}};
}

Value reversed(Value vector) {
  if (!vector) return vector;
  std::vector<int> order(vector.lanes());
  std::iota(order.rbegin(), order.rend(), 0);
  return vector.builder->shuffle(vector, vector, std::move(order));
}

Values present(Values values) {
  std::erase_if(values, [](Value value) { return !value; });
  return values;
}

// Where masks are slow, a full vector goes without.
void by_best_access(Builder& b, Value mask, const std::function<void(Value mask)>& access) {
  mask ? b.when(b.all(mask), [&] { access({}); }, [&] { access(mask); }) : access({});
}

// Lanes `stride` apart cover that many vectors of memory. This is the part of `vector` that goes to one of them.
Value spread(Value vector, Value filler, int stride, int run) {
  const int lanes = vector.lanes();
  std::vector<int> order;
  for (int place = run * lanes; place < (run + 1) * lanes; ++place)
    order.push_back(place % stride == 0 || !filler ? place / stride : lanes);
  return vector.builder->shuffle(vector, filler ? vector.builder->splat(filler, lanes) : vector, std::move(order));
}

Value spread_mask(Builder& b, int lanes, int stride, int run) {
  return spread(b.splat(b.mask() ? b.mask() : b.integer(1, Element::Bool), lanes), b.integer(0, Element::Bool), stride,
                run);
}

}  // namespace

Value Builder::address(Value pointer, Value offset, int element_bytes) {
  if (offset.constant() && offset.constant()->bits == 0) return pointer;
  return emit(Opcode::Offset, {Element::Pointer, offset.lanes()}, {pointer, offset}, element_bytes);
}

Value Builder::load_run(Type type, Value pointer, Value mask, std::uint8_t hints) {
  const auto load = [&](Value under) { return emit(Opcode::Load, type, present({pointer, under}), hints); };
  // A masked load does not set off the prefetcher. One that is longer than a register is no mere tail, and needs that.
  const bool streams =
      pointer.lanes() == 1 && hints != 0 && type.lanes * size_of(type.element) > machine_.vector_bytes();
  const bool is_cheap =
      !streams && (machine_.has_cheap_masks() || (machine_.isa == Isa::Avx2 && size_of(type.element) >= 4));
  if (!mask || is_cheap) return load(mask);
  const Variable result = variable(real(type.element, 0), type.lanes);
  by_best_access(*this, mask, [&](Value under) { result.set(load(under)); });
  return result.get();
}

void Builder::store_run(Value pointer, Value value, Value mask, std::uint8_t hints) {
  const auto store = [&](Value under) { effect(Opcode::Store, present({pointer, value, under}), under ? 0 : hints); };
  if ((hints & kFinal) != 0 && machine_.has_cheap_masks()) return store(mask);
  // A masked store is not forwarded to a load that follows, so even AVX-512 avoids it.
  by_best_access(*this, mask, store);
}

Value Builder::load(Element type, Value pointer, Value offset, std::uint8_t hints, bool may_be_unit) {
  if (type == Element::Bool) return ne(load(Element::U8, pointer, offset, hints, may_be_unit), 0);
  const int lanes = offset.lanes();
  const auto at = [&](Value where) { return address(pointer, where, size_of(type)); };
  if (lanes == 1) return emit(Opcode::Load, {type}, {at(offset)}, hints);
  if (machine_.is_gpu()) return load_lanes(type, pointer, offset, hints);
  const Line line = line_of(offset);
  const auto run = [&] { return load_run({type, lanes}, at(line.base), mask_, hints); };
  const auto gather = [&] { return load_run({type, lanes}, at(offset), mask_, hints); };
  if (line.has_stride(1)) return run();
  if (line.has_stride(-1)) return reversed(load_run({type, lanes}, at(line.base - (lanes - 1)), reversed(mask_), 0));
  for (int stride = 2; stride <= kWidestInterleaving; ++stride) {
    if (!line.has_stride(stride)) continue;
    if (mask_ && machine_.has_cheap_masks()) {
      Values runs;
      for (int k = 0; k < stride; ++k)
        runs.push_back(load_run({type, lanes}, at(line.base + k * lanes), spread_mask(*this, lanes, stride, k), 0));
      std::vector<int> order(lanes);
      for (int lane = 0; lane < lanes; ++lane) order[lane] = stride * lane;
      return shuffle(runs, order);
    }
    if (mask_) {
      if (lanes * size_of(type) <= machine_.vector_bytes()) break;
      const Variable result = variable(real(type, 0), lanes);
      const auto whole = [&] { with_lanes(lanes, {}, [&] { result.set(load(type, pointer, offset, hints)); }); };
      when(all(mask_), whole, [&] { result.set(gather()); });
      return result.get();
    }
    // The last run starts early, so that it ends on the last element that is wanted.
    const int last_run = (stride - 1) * lanes;
    Values runs;
    for (int start = 0; start <= last_run; start += lanes)
      runs.push_back(
          load_run({type, lanes}, at(line.base + (start == last_run ? start - stride + 1 : start)), {}, hints));
    std::vector<int> order(lanes);
    for (int lane = 0; lane < lanes; ++lane) order[lane] = stride * lane + (stride * lane < last_run ? 0 : stride - 1);
    return shuffle(runs, order);
  }
  if (may_be_run(offset)) {
    const Variable result = variable(real(type, 0), lanes);
    const Value consecutive = ramp(emit(Opcode::Extract, {Element::I64}, {offset, integer(0)}), integer(1), lanes);
    const Value differs = ne(offset, consecutive);
    when(
        any(mask_ ? differs & mask_ : differs), [&] { result.set(gather()); },
        [&] { result.set(load(type, pointer, consecutive, hints)); });
    return result.get();
  }
  if (!may_be_unit || !line.stride || line.stride.constant()) return gather();
  const Variable result = variable(real(type, 0), lanes);
  const auto otherwise = [&] {
    when(eq(line.stride, 0), [&] { result.set(load(type, pointer, line.base, hints)); }, [&] { result.set(gather()); });
  };
  when(eq(line.stride, 1), [&] { result.set(run()); }, otherwise);
  return result.get();
}

void Builder::store(Value pointer, Value offset, Value value, std::uint8_t hints) {
  if (value.element() == Element::Bool) value = convert(Element::U8, value);
  const int lanes = offset.lanes();
  value = splat(value, lanes);
  const auto at = [&](Value where) { return address(pointer, where, size_of(value.element())); };
  if (lanes == 1) return effect(Opcode::Store, {at(offset), value});
  if (machine_.is_gpu()) return store_lanes(pointer, offset, value, hints);
  const Line line = line_of(offset);
  if (line.has_stride(1)) return store_run(at(line.base), value, mask_, hints);
  if (line.has_stride(-1)) return store_run(at(line.base - (lanes - 1)), reversed(value), reversed(mask_), 0);
  for (int stride = 2; stride <= kWidestInterleaving && machine_.has_cheap_masks(); ++stride) {
    if (!line.has_stride(stride)) continue;
    for (int k = 0; k < stride; ++k)
      store_run(at(line.base + k * lanes), spread(value, {}, stride, k), spread_mask(*this, lanes, stride, k), kFinal);
    return;
  }
  store_run(at(offset), value, mask_, 0);
}

void Builder::accumulate(Op combiner, Value pointer, Value offset, Value value) {
  const Element type = value.element();
  if (machine_.is_gpu()) {
    const Value place = address(pointer, offset, size_of(type));
    const auto atomically = [&] { effect(Opcode::Atomic, {place, value}, static_cast<std::uint64_t>(combiner)); };
    if (combiner == Op::Add) return atomically();
    // Few values set a record, and a stale element can only be short of it.
    const Value known = emit(Opcode::Load, value.type(), {place});
    return when(~(combiner == Op::Max ? value <= known : known <= value), atomically);
  }
  const auto add = [&](Value where, Value term) {
    store(pointer, where, apply(combiner, type, {load(type, pointer, where), term}));
  };
  if (lanes_ == 1 ? offset.lanes() == 1 : line_of(offset).has_stride(1)) return add(offset, value);
  // The lanes then add one after another, since they may meet.
  const auto by_lane = [&](Value vector) -> std::function<Value(Value)> {
    if (const Value same = uniform(vector)) return [same](Value) { return same; };
    const Value copy = aligned_stack(*this, lanes_ * size_of(vector.element()));
    effect(Opcode::Store, {copy, vector}, kAligned);
    return [this, copy, element = vector.element()](Value lane) { return load(element, copy, lane); };
  };
  const SplitOffset split = split_offset(offset);
  pointer = address(pointer, split.shared, size_of(type));
  const auto offsets = by_lane(split.own);
  const auto terms = by_lane(value);
  const auto add_lane = [&](Value lane) { add(convert(Element::I64, offsets(lane)), terms(lane)); };
  const auto add_active = [&] { for_active_lanes(lanes_, add_lane); };
  // A plain count is so little work that the loop's own would show.
  constexpr int kUnrolled = 8;
  if (!uniform(value) || lanes_ < kUnrolled) return add_active();
  const auto add_all = [&] {
    for_range(integer(0), integer(lanes_), integer(kUnrolled), [&](Value first) {
      for (int k = 0; k < kUnrolled; ++k) add_lane(first + k);
    });
  };
  mask_ ? when(all(mask_), add_all, add_active) : add_all();
}

}  // namespace matfuse::loop
