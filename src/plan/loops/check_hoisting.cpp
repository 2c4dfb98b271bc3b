#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/passes.hpp"
#include "scalar/convexity.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// What follows it is not sure to run, or would fail after a message that the user wrote.
bool may_divert(Statement& statement, const ExprSet& inner) {
  bool fails = false;
  for_each_region(statement, [&](Region& region) {
    for_each_statement(region, [&](Statement& nested) { fails |= nested.as<Check>() && nested.as<Check>()->ok.is(0); });
  });
  const auto* branch = statement.as<If>();
  return !outward_exits(statement).empty() ||
         (fails && (branch == nullptr || !is_independent(branch->condition, inner)));
}

class CheckHoister {
 public:
  CheckHoister(Loop& loop, Region& before) : loop_(loop), before_(before), inner_(symbols_defined(loop.body)) {
    inner_.insert(loop.carried.begin(), loop.carried.end());
    for (auto at = loop.body.begin(); at != loop.body.end() && !may_divert(*at, inner_);) {
      auto* check = at->as<Check>();
      if (check != nullptr) hoist(*check, at->site);
      const bool is_done = check != nullptr ? check->ok.is(1) : hoist_let(*at);
      at = is_done ? loop.body.erase(at) : std::next(at);
    }
  }

 private:
  bool is_outer(Expr e) const { return is_independent(e, inner_); }

  void hoist(Check& check, int site) {
    if (check.ok.is(0) || !std::ranges::all_of(check.details, [&](Expr e) { return is_outer(e); })) return;
    Expr rest = like(check.ok, 1);
    for (const Expr part : scalar::conjuncts(check.ok)) {
      const std::optional<Exprs> values = is_outer(part) ? deciding_values(part, loop_.counter) : std::nullopt;
      if (!values) rest = rest & part;
      for (const Expr value : values.value_or(Exprs{})) {
        scalar::Rewriter there;
        there.replace(loop_.counter, value);
        const Expr ok = (loop_.trips <= 0) | there(part);
        if (!ok.is(1) && hoisted_.insert(ok).second) before_.push_back({Check{ok, there(check.details)}, site});
      }
    }
    check.ok = rest;
    has_checks_left_ |= !rest.is(1);
  }

  // A scalar that is the same in all passes, such as x(k) in a loop over j, once the checks that guard it are out.
  bool hoist_let(Statement& statement) {
    auto* map = statement.as<Map>();
    has_checks_left_ |= map == nullptr;
    if (map == nullptr || !is_let(*map) || map->outputs.size() != 1) return false;
    const Expr result = map->outputs[0].result;
    const Expr value = map->outputs[0].value;
    // A reduction under a condition could not be cut into chunks.
    if ((value->traits & scalar::kReduces) != 0 || !is_outer(value) || mentions(value, loop_.counter) ||
        (value->traits != 0 && has_checks_left_))
      return false;
    before_.push_back(
        {fill(result, value->traits == 0 ? value : cond(loop_.trips > 0, value, like(value, 0))), statement.site});
    inner_.erase(result);
    return true;
  }

  Loop& loop_;
  Region& before_;
  ExprSet inner_;
  ExprSet hoisted_;
  bool has_checks_left_ = false;
};

}  // namespace

void hoist_checks(Function& function) {
  for_each_nested_region(function.body, [&](Region& region) {
    for (auto at = region.begin(); at != region.end(); ++at) {
      auto* loop = at->as<Loop>();
      // Every pass must run, and nothing may show how far the loop got before a failure.
      if (loop == nullptr || !loop->trips || is_left_early(*loop) || has_visible_effect(function, loop->body)) continue;
      Region before;
      const CheckHoister hoister(*loop, before);
      region.splice(at, before);
    }
  });
}

}  // namespace matfuse::plan
