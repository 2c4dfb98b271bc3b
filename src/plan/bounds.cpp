#include "plan/bounds.hpp"

#include "graph/traverse.hpp"
#include "scalar/polynomial.hpp"

namespace matfuse::plan {

using namespace graph;

Expr upper_bound(Expr value, const ExprSet& varying) {
  constexpr double kLargestUseful = 1 << 16;
  if (value->traits == 0 && is_independent(value, varying)) return value;
  if (value.is(Op::Min) || value.is(Op::Max)) {
    const Expr first = upper_bound(value[0], varying);
    const Expr second = upper_bound(value[1], varying);
    if (first && second) return apply(value->op, {first, second});
    if (value.is(Op::Min) && (first || second)) return first ? first : second;
  }
  // The newest counter's bound may hold older ones, but not the other way round.
  Expr counter;
  scalar::walk(value, [&](Expr e) {
    if (varying.contains(e) && e.symbol().bound && (!counter || e->id > counter->id)) counter = e;
    return true;
  });
  if (const auto line = counter ? as_affine(value, counter) : std::nullopt; line && line->slope.is(Kind::Constant)) {
    const bool rises = line->slope->range.low > 0;
    const Expr end = rises ? line->base + line->slope * (counter.symbol().bound - 1) : line->base;
    if (const Expr bound = upper_bound(end, varying)) return bound;
  }
  return value->range.high <= kLargestUseful ? like(value, value->range.high) : Expr();
}

}  // namespace matfuse::plan
