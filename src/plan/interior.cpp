#include "plan/interior.hpp"

#include <algorithm>
#include "graph/traverse.hpp"
#include "scalar/polynomial.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr double kWidestBorder = 64;

class InteriorFinder {
 public:
  InteriorFinder(Expr variable, Expr extent, const ExprSet& inner, bool may_be_small)
      : variable_(variable),
        extent_(extent),
        inner_(inner),
        may_be_small_(may_be_small),
        interior_{like(extent, 0), extent, {}} {}

  /// What `e` is in the interior. `is_expected`: it is a test that should hold, unless it marks a border.
  Expr visit(Expr e, bool is_expected = false) {
    if (e == variable_ || e.is(Kind::Reduce) || !varies(e)) return e;
    if (const auto known = done_.find(e); known != done_.end()) return known->second;
    Exprs operands;
    for (const Expr operand : e->operands)
      operands.push_back(visit(operand, e.is(Op::And) || (e.is(Kind::Checked) && operands.empty())));
    Expr result = rebuild(e, operands);
    if (chooses(result)) result = decided(result, is_expected);
    if (chooses(e) && result != e) interior_.facts[e] = result;
    return done_[e] = result;
  }

  Interior take() { return std::move(interior_); }

 private:
  bool varies(Expr e) {
    if (e->operands.empty() || variable_.is(Kind::Index) || e.is(Kind::Reduce)) return mentions(e, variable_);
    if (const auto known = varies_.find(e); known != varies_.end()) return known->second;
    const bool found = std::ranges::any_of(e->operands, [&](Expr operand) { return varies(operand); });
    return varies_[e] = found;
  }

  static bool chooses(Expr e) {
    return e.is(Kind::Apply) && (is_comparison(e->op) || e.is(Op::Min) || e.is(Op::Max)) && e[0].type() == Element::I64;
  }

  Expr decided(Expr e, bool is_expected) {
    const Expr gap = e[1] - e[0] - (e.is(Op::Lt) ? 1 : 0);
    const bool is_known_before =
        e->traits == 0 && !mentions_any(e, inner_) && (variable_.is(Kind::Index) || e->levels == 0);
    const auto line = is_known_before ? as_affine(gap, variable_) : std::nullopt;
    if (!line || !(line->slope.is(1) || line->slope.is(-1)) || !line->base->range.within({-0x1p60, 0x1p60})) return e;
    const bool rises = line->slope.is(1);
    const Expr root = rises ? -line->base : line->base;
    const bool is_early = root->range.high <= kWidestBorder;
    const bool is_late = may_be_small_ || (extent_ - root)->range.high <= kWidestBorder;
    const bool is_equality = e.is(Op::Eq) || e.is(Op::Ne);
    if (!is_early && !is_late && (!is_expected || is_equality)) return e;
    // The interior lies above or below the root, and takes it in only where the gap is to be zero or more.
    const bool is_above = is_early || (!is_late && rises);
    const bool holds = is_above == rises;
    const double margin = holds && !is_equality ? 0 : 1;
    if (is_above) interior_.begin = max(interior_.begin, root + margin);
    if (!is_above) interior_.end = min(interior_.end, root + (1 - margin));
    if (is_comparison(e->op)) return e.pool().boolean(is_equality ? e.is(Op::Ne) : holds);
    return e[holds == e.is(Op::Min) ? 0 : 1];
  }

  Expr variable_;
  Expr extent_;
  const ExprSet& inner_;
  bool may_be_small_;
  Interior interior_;
  ExprMap<Expr> done_;
  ExprMap<bool> varies_;
};

}  // namespace

Interior find_interior(const Exprs& values, Expr variable, Expr extent, const ExprSet& inner, bool may_be_small) {
  InteriorFinder finder(variable, extent, inner, may_be_small);
  for (const Expr value : values) finder.visit(value);
  return finder.take();
}

Exprs values_in(Region& region) {
  Exprs values;
  for_each_statement(region, [&](Statement& statement) {
    if (const auto* map = statement.as<Map>()) {
      for (const Output& output : map->outputs) values.push_back(output.value);
    }
    if (const auto* branch = statement.as<If>()) values.push_back(branch->condition);
    if (const auto* check = statement.as<Check>()) values.push_back(check->ok);
    if (const auto* exit = statement.as<Exit>())
      std::ranges::copy_if(exit->values, std::back_inserter(values), [](Expr e) { return !e.is_array(); });
  });
  return values;
}

Interior find_interior(Kernel& kernel) {
  // A body that loops would be compiled twice for little gain.
  const Exprs values = has_loop(kernel.body) ? Exprs{} : values_in(kernel.body);
  return find_interior(values, kernel.counters[0], kernel.extents[0], symbols_defined(kernel.body));
}

}  // namespace matfuse::plan
