#include "plan/stencils/shifts.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "scalar/polynomial.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr std::int64_t kFarthestShift = 16;
constexpr int kMostNestedChoices = 4;

/// What the conditions around an expression say of the index. Each bound holds, and is inclusive.
struct Bounds {
  Exprs lows;
  Exprs highs;
};

class ShiftFinder {
 public:
  ShiftFinder(const Span& span, std::size_t axis, const ExprSet& arrays, const ShiftVisitor& visit)
      : span_(span), axis_(axis), arrays_(arrays), visit_(visit) {}

  Expr rebuilt(Expr e, const Bounds& bounds, ExprMap<Expr>& done) {
    if ((e->traits & scalar::kReads) == 0) return e;
    if (const auto known = done.find(e); known != done.end()) return known->second;
    Exprs operands;
    for (const Expr operand : e->operands) {
      const bool is_guarded = e.is(Kind::Cond) && !operands.empty() && moves(e[0]);
      ExprMap<Expr> apart;
      operands.push_back(is_guarded ? rebuilt(operand, where(e[0], operands.size() == 1, bounds), apart)
                                    : rebuilt(operand, bounds, done));
    }
    const Expr result = rebuild(e, operands);
    if (!e.is(Kind::Read) || !arrays_.contains(e[0])) return done[e] = result;
    const bool is_plain = axis_ + 1 < e->operands.size() && e[axis_ + 1]->traits == 0;
    return done[e] =
               visit_(result, is_plain ? shift_of(e[axis_ + 1], extents_of(e[0])[axis_], bounds, 0) : std::nullopt);
  }

 private:
  bool moves(Expr e) const { return span_.index && mentions(e, span_.index); }

  Bounds where(Expr condition, bool holds, Bounds bounds) const {
    if (condition.is(holds ? Op::And : Op::Or)) return where(condition[1], holds, where(condition[0], holds, bounds));
    const bool is_equality = condition.is(holds ? Op::Eq : Op::Ne);
    if (!(is_equality || condition.is(Op::Lt) || condition.is(Op::Le)) || condition[0].type() != Element::I64)
      return bounds;
    const Expr gap = condition[1] - condition[0] - (condition.is(Op::Lt) ? 1 : 0);
    // It is zero or more.
    const auto line = moves(gap) ? as_affine(holds || is_equality ? gap : -1 - gap, span_.index) : std::nullopt;
    if (!line || !(line->slope.is(1) || line->slope.is(-1))) return bounds;
    if (line->slope.is(1) || is_equality) bounds.lows.push_back(-line->base * line->slope);
    if (line->slope.is(-1) || is_equality) bounds.highs.push_back(-line->base * line->slope);
    return bounds;
  }

  Expr choice_in(Expr index) const {
    Expr choice;
    scalar::walk(index, [&](Expr e) {
      if (!choice && moves(e) && (e.is(Op::Select) || e.is(Op::Min) || e.is(Op::Max))) choice = e;
      return !choice && (e.is(Op::Add) || e.is(Op::Mul));
    });
    return choice;
  }

  std::optional<Shift> shift_of(Expr index, Expr extent, const Bounds& bounds, int depth) const {
    const Expr choice = choice_in(index);
    if (!choice || depth == kMostNestedChoices) return plain_shift(index - span_.position(), extent, bounds);
    const Expr condition = choice.is(Op::Select) ? choice[0]
                           : choice.is(Op::Min)  ? choice[0] <= choice[1]
                                                 : choice[1] <= choice[0];
    const auto side = [&](bool holds) {
      scalar::Rewriter chosen;
      chosen.replace(choice, choice[choice->operands.size() - (holds ? 2 : 1)]);
      return shift_of(chosen(index), extent, where(condition, holds, bounds), depth + 1);
    };
    const std::optional<Shift> a = side(true);
    const std::optional<Shift> b = side(false);
    if (!a || !b) return {};
    return Shift{select(condition, a->distance, b->distance), std::min(a->least, b->least), std::max(a->most, b->most),
                 a->wraps || b->wraps};
  }

  // The small constants that `distance` comes to at `bounds`.
  std::vector<std::int64_t> values_at(Expr distance, const Exprs& bounds) const {
    std::vector<std::int64_t> values;
    for (const Expr bound : bounds) {
      Exprs indices(span_.index.level() + 1);
      indices.back() = bound;
      const std::optional<std::int64_t> value = substitute_indices(distance, indices).integer();
      if (value && std::abs(*value) <= kFarthestShift) values.push_back(*value);
    }
    return values;
  }

  std::optional<Shift> plain_shift(Expr gap, Expr extent, const Bounds& bounds) const {
    for (const double turns : {0, 1, -1}) {
      const Expr distance = gap + extent * turns;
      if (const auto fixed = distance.integer(); fixed && std::abs(*fixed) <= kFarthestShift)
        return Shift{distance, *fixed, *fixed, turns != 0};
      const auto line = moves(distance) ? as_affine(distance, span_.index) : std::nullopt;
      if (!line || !line->slope.is(Kind::Constant)) continue;
      const std::vector<std::int64_t> first = values_at(distance, bounds.lows);
      const std::vector<std::int64_t> last = values_at(distance, bounds.highs);
      if (first.empty() || last.empty()) continue;
      const auto [least, most] = std::minmax(first.back(), last.back());
      return Shift{least == most ? gap.pool().integer(least) : distance, least, most, turns != 0};
    }
    return {};
  }

  const Span& span_;
  std::size_t axis_;
  const ExprSet& arrays_;
  const ShiftVisitor& visit_;
};

}  // namespace

Expr with_shifts(Expr value, const Span& span, std::size_t axis, const ExprSet& arrays, const ShiftVisitor& visit) {
  ExprMap<Expr> done;
  return ShiftFinder(span, axis, arrays, visit).rebuilt(value, {{like(span.count, 0)}, {span.count - 1}}, done);
}

}  // namespace matfuse::plan
