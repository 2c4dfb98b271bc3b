#include "plan/loops/inner_sums.hpp"

#include <algorithm>

#include "plan/costs/cost.hpp"
#include "plan/loops/loop_kernel.hpp"
#include "plan/scans/scan.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

std::optional<Map> as_reductions(Function& function, Loop& loop) {
  const Independence independence = find_independence(function, loop);
  const auto is_reduced = [](const Sharing& slot) { return slot.role == Sharing::Role::Reduced; };
  if (!independence.obstacle.empty() || loop.is_fallback || has_loop(loop.body) || loop.carried.empty() ||
      !std::ranges::all_of(independence.slots, is_reduced))
    return {};
  const std::optional<Scan> scan = as_steps(function, loop);
  if (!scan || !scan->lines.empty()) return {};
  Map totals;
  for (std::size_t slot = 0; slot < loop.results.size(); ++slot) {
    const Scan::State& state = scan->states[slot];
    const Op op = independence.slots[slot].combiner;
    const Expr start = start_of_part(op, state.initial);
    const Expr total = reduce(reducer_of(op), max(loop.trips, 0), 0, [&](Expr pass) {
      return substitute(substitute(state.next, state.symbol, start), scan->step, pass);
    });
    totals.outputs.push_back({loop.results[slot], {}, {}, apply(op, {state.initial, total})});
  }
  return totals;
}

}  // namespace

Expr write_loops_as_reductions(Function& function, Region& body) {
  for_each_nested_region(body, [&](Region& region) {
    for (Statement& statement : region) {
      auto* loop = statement.as<Loop>();
      if (std::optional<Map> totals = loop != nullptr ? as_reductions(function, *loop) : std::nullopt)
        statement.node = std::move(*totals);
    }
  });
  Expr span;
  for_each_node(body, [&](Expr e) {
    if (e.is(Kind::Reduce) && !span && e[0][0]->range.high > kMostOnHost && e->levels == 0) span = e[0][0];
  });
  return has_loop(body) ? Expr() : span;
}

}  // namespace matfuse::plan
