// Where each lane has a short contiguous slice, a block of them is moved by whole vectors and turned in registers.
#include "loop/cpu/transpose.hpp"
#include "loop/emitter.hpp"
#include "scalar/polynomial.hpp"
#include "scalar/rewrite.hpp"

namespace matfuse::loop {

void Emitter::emit_transposing_copy(const graph::Map& map) {
  if (map.axes.size() > 1) {
    const Expr row = map.axes[1];
    return b_.for_range(b_.integer(0), emit(row[0]), b_.integer(1), [&](Value index) {
      with(row, index, [&] { looking_ahead(row, 1, [&] { emit_transposing_copy({{map.axes[0]}, map.outputs}); }); });
    });
  }
  const graph::Output& output = map.outputs[0];
  const Expr axis = map.axes[0];
  const Memory source = memory(output.value[0], abi::Access::Read);
  const Memory target = memory(output.result, abi::Access::Modify);
  const Expr outer = target.per_lane ? output.value[1] : output.at[0];
  const scalar::Affine line = as_affine(as_affine(outer, axis).value().base, lane_variable_).value();
  const Value first_item{&b_, emit(lane_variable_).definition().operands[0]};
  const Value last_item = emit(lane_variable_.symbol().bound) - 1;
  const auto [base, stride, length] = std::array{emit(line.base), emit(line.slope), emit(axis[0])};
  const Value own_base = emit(as_affine(target.per_lane ? output.at[0] : output.value[1], axis).value().base);
  const Element type = output.result.type();
  const int lanes = b_.lanes();
  const int side = std::min(lanes, b_.machine().vector_bytes() / std::max(size_of(type), 4));
  const auto run_at = [&](Value offset) { return b_.ramp(offset, b_.integer(1), side); };

  const auto block = [&](Value lane, Value element) {
    // Lanes past the end repeat the last item. An item's own array has room for whole blocks.
    const auto slice = [&](int k) { return run_at(base + min(first_item + lane + k, last_item) * stride + element); };
    const auto own = [&](int k) { return run_at((own_base + element + k) * lanes + lane); };
    const Value is_inside = run_at(element) < length;
    Values rows;
    b_.with_lanes(side, target.per_lane ? is_inside : Value(), [&] {
      for (int k = 0; k < side; ++k) rows.push_back(b_.load(type, source.pointer, target.per_lane ? slice(k) : own(k)));
    });
    transpose(rows);
    b_.with_lanes(side, target.per_lane ? Value() : is_inside, [&] {
      for (int k = side - 1; k >= 0; --k)
        b_.store(target.pointer, target.per_lane ? own(k) : slice(k), rows[k], kFinal);
    });
  };
  // Masked accesses do not start the hardware's prefetcher.
  const auto prefetch = [&](Value lane) {
    const auto [counter, distance] = ahead_;
    const auto next = counter && counter != lane_variable_ ? as_affine(outer, counter) : std::nullopt;
    const Value start = base + (first_item + lane) * stride +
                        (next && !next->slope.is(0) ? emit(next->slope * distance) : stride * (2 * lanes));
    constexpr int kCacheLine = 64;
    const int line_length = kCacheLine / size_of(type);
    // Slices that lie close together are one run.
    const Value is_dense = stride <= length + line_length;
    const Value run = select(is_dense, stride * side, length);
    b_.for_range(b_.integer(0), select(is_dense, b_.integer(1), b_.integer(side)), b_.integer(1), [&](Value k) {
      b_.for_range(start + k * stride, start + k * stride + run, b_.integer(line_length), [&](Value at) {
        b_.effect(Opcode::Prefetch, {b_.address((target.per_lane ? source : target).pointer, at, size_of(type))});
      });
    });
  };
  b_.for_range(b_.integer(0), min(last_item + 1 - first_item, lanes), b_.integer(side), [&](Value lane) {
    scoped([&] { prefetch(lane); });
    b_.for_range(b_.integer(0), length, b_.integer(side), [&](Value element) { block(lane, element); });
  });
}

}  // namespace matfuse::loop
