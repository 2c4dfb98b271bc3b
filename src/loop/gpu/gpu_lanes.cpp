// The lanes of a GPU thread are separate registers. They go to and from memory one by one, or 16 bytes at a time.
#include <algorithm>

#include "loop/builder.hpp"

namespace matfuse::loop {
namespace {

// The addresses of a vector's lanes, and which accesses take place.
class Access {
 public:
  Access(Value pointer, Value offset, int size, Value is_whole)
      : b_(*pointer.builder),
        start_(pointer),
        offset_(offset),
        size_(size),
        is_whole_(is_whole),
        run_(std::min(kWidestAccess / size, offset.lanes())) {
    if (offset.definition().opcode != Opcode::Ramp) return;
    start_ = b_.address(pointer, {&b_, offset.definition().operands[0]}, size);
    stride_ = {&b_, offset.definition().operands[1]};
  }

  int run() const { return run_; }
  bool has_runs() const { return !is(is_whole_, false); }
  bool has_lanes() const { return !is(is_whole_, true); }
  Values for_run(int first) const {
    return {b_.address(start_, b_.integer(first), size_), is_active(first) & is_whole_};
  }
  /// Without a mask if it always takes place.
  Values for_lane(int lane) const {
    const Value place = b_.address(start_, stride_ ? stride_ * lane : b_.lane(offset_, lane), size_);
    const Value happens = is_active(lane) & ~is_whole_;
    return is(happens, true) ? Values{place} : Values{place, happens};
  }

 private:
  static bool is(Value flag, bool value) { return flag.constant() && (flag.constant()->bits != 0) == value; }
  Value is_active(int lane) const { return b_.mask() ? b_.lane(b_.mask(), lane) : b_.integer(1, Element::Bool); }

  Builder& b_;
  Value start_;
  Value offset_;
  Value stride_;
  int size_;
  Value is_whole_;
  int run_;
};

Value is_whole(Builder& b, std::uint8_t hints, Value is_aligned) {
  return (hints & kAligned) != 0 && is_aligned ? is_aligned : b.integer((hints & kAligned) != 0 ? 1 : 0, Element::Bool);
}

}  // namespace

Value Builder::lane(Value vector, int lane) {
  return vector.lanes() == 1 ? vector : emit(Opcode::Extract, {vector.element()}, {vector, integer(lane)});
}

Value Builder::by_lanes(int lanes, const std::function<Value(int)>& make) {
  Value vector = splat(make(0), lanes);
  for (int lane = 1; lane < lanes; ++lane)
    vector = emit(Opcode::Insert, vector.type(), {vector, integer(lane), make(lane)});
  return vector;
}

Value Builder::assembly(std::string ptx, std::optional<Type> result, const Values& operands, bool has_effects) {
  const Value value = emit(Opcode::Assembly, result.value_or(Type{}), operands, has_effects || !result ? 1 : 0);
  function_.instructions.back().text = std::move(ptx);
  function_.instructions.back().has_value = result.has_value();
  return value;
}

Value Builder::load_lanes(Element type, Value pointer, Value offset, std::uint8_t hints) {
  const Value whole = is_whole(*this, hints, is_aligned_);
  const Access access(pointer, offset, size_of(type), whole);
  Value run;
  return by_lanes(offset.lanes(), [&](int k) {
    if (access.has_runs() && k % access.run() == 0)
      run = emit(Opcode::Load, {type, access.run()}, access.for_run(k), hints);
    if (!access.has_lanes()) return lane(run, k % access.run());
    const Value alone = emit(Opcode::Load, {type}, access.for_lane(k), hints);
    return run ? select(whole, lane(run, k % access.run()), alone) : alone;
  });
}

void Builder::store_lanes(Value pointer, Value offset, Value value, std::uint8_t hints) {
  const Access access(pointer, offset, size_of(value.element()), is_whole(*this, hints, is_aligned_));
  const auto put = [&](Values operands, Value part) {
    operands.insert(operands.begin() + 1, part);
    effect(Opcode::Store, operands);
  };
  for (int k = 0; k < offset.lanes(); ++k) {
    if (access.has_runs() && k % access.run() == 0) put(access.for_run(k), slice(value, k, access.run()));
    if (access.has_lanes()) put(access.for_lane(k), lane(value, k));
  }
}

}  // namespace matfuse::loop
