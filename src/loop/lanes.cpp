#include "loop/lanes.hpp"

#include <algorithm>

#include "graph/tensor.hpp"
#include "graph/traverse.hpp"
#include "plan/costs/cost.hpp"
#include "scalar/polynomial.hpp"
#include "scalar/rewrite.hpp"

namespace matfuse::loop {

Width choose_width(const plan::Machine& machine, const graph::Exprs& values) {
  int widest = 1;
  int cost = 0;
  graph::ExprSet seen;
  for (graph::Expr value : values) {
    while (value.is(Op::Ahead)) value = value[0];
    scalar::walk(value, seen, [&](graph::Expr e) {
      // Scalars are broadcast in the type of whatever they meet.
      if (e.is(graph::Kind::Constant) || (e.is(graph::Kind::Symbol) && !e.symbol().varies) || e.is(graph::Kind::Index))
        return false;
      // Indices are not counted, since most never become vectors.
      if (e->traits != 0 || e->levels != 0 || e.is(graph::Kind::Symbol) || e == value)
        widest = std::max(widest, e.type() != Element::I64 ? size_of(e.type()) : e->traits != 0 ? 4 : 1);
      cost += plan::own_cost(e);
      return true;
    });
  }
  constexpr int kHeavy = 400;
  const int narrow = std::max(machine.vector_bytes() / widest, 4);
  const int registers = cost > kHeavy ? 1 : machine.isa == Isa::Avx512 ? 4 : 2;
  // Without masks for small elements, a partial vector is moved lane by lane.
  return {machine.has_cheap_masks() ? narrow : std::min(narrow, machine.vector_bytes() / 4),
          std::min(narrow * registers, kMostLanes), cost > kHeavy};
}

bool is_unrolled(const graph::Map& map) {
  const auto is_plain = [](const graph::Output& output) { return (output.value->traits & scalar::kReduces) == 0; };
  const auto picks = [](const graph::Output& output) { return output.value.is(graph::Kind::Pick); };
  const graph::Exprs extents = extents_of(map);
  return graph::fits_registers(extents) && std::ranges::all_of(map.outputs, is_plain) &&
         (graph::numel_of(extents)->range.high <= 4 || std::ranges::all_of(map.outputs, picks));
}

Alignment alignment_for(const graph::Map& map, graph::Expr variable) {
  // Random numbers come in blocks, which the lanes must not straddle.
  bool draws = false;
  for (const graph::Output& output : map.outputs)
    scalar::walk(output.value, [&](graph::Expr e) { return !(draws |= e.is(Op::Uniform) || e.is(Op::Normal)); });
  const graph::Exprs& at = map.outputs[0].at;
  const auto line = draws || at.empty() || at[0]->traits != 0 ? std::nullopt : as_affine(at[0], variable);
  if (!line || !line->slope.is(1)) return {};
  constexpr int kCacheLine = 64;
  return {line->base.is(0) ? graph::Expr() : line->base, kCacheLine / size_of(map.outputs[0].result.type())};
}

void on_vector(Builder& b, Value first, Value end, int lanes, const std::function<void(Value)>& body) {
  if (lanes == 1) return body(first);
  const Value index = b.ramp(first, b.integer(1), lanes);
  b.with_lanes(lanes, index < end, [&] { body(index); });
}

int steps_in_flight(const graph::Exprs& values, int lanes) {
  constexpr unsigned kBudget = 800;
  constexpr unsigned kLight = 40;
  unsigned cost = 1;
  graph::ExprSet seen;
  for (const graph::Expr value : values) {
    scalar::walk(value, seen, [&](graph::Expr e) {
      cost += e.is(graph::Kind::Reduce) ? kBudget : plan::own_cost(e);
      return e->levels != 0 || e->traits != 0;
    });
  }
  return static_cast<int>(
      std::bit_floor(std::clamp(std::min(kBudget / cost, cost <= kLight ? 16U : 8U) / lanes, 1U, 8U)));
}

void for_unrolled(Builder& b, Value begin, Value end, int steps, const std::function<void(Value)>& body) {
  const Value rest = steps > 1 ? end - ((end - begin) & (steps - 1)) : end;
  b.for_rolled_range(begin, rest, b.integer(steps), [&](Value first) {
    for (int k = 0; k < steps; ++k) body(first + k);
  });
  if (steps > 1) b.for_rolled_range(rest, end, b.integer(1), body);
}

void for_whole_vectors(Builder& b, const Variable& next, Value end, int lanes, const std::function<void(Value)>& body) {
  const Value last = end - lanes;
  b.repeat_while([&] { return next.get() <= last; },
                 [&] {
                   const Value first = next.get();
                   b.with_lanes(lanes, {}, [&] { body(b.ramp(first, b.integer(1), lanes)); });
                   next.set(first + lanes);
                 });
}

void for_masked_vectors(Builder& b, const Variable& next, Value end, int lanes,
                        const std::function<void(Value)>& body) {
  b.for_range(next.get(), end, b.integer(lanes), [&](Value first) { on_vector(b, first, end, lanes, body); });
}

}  // namespace matfuse::loop
