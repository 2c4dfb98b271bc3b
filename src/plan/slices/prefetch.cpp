#include "plan/slices/prefetch.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/access.hpp"
#include "plan/costs/cost.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {

using namespace graph;

void add_prefetch(Map& map, Expr read, int lanes) {
  Expr& value = map.outputs[0].value;
  value = apply(Op::Ahead, value.type(), {value, read, read.pool().integer(lanes)});
}

void prefetch_next_item(Kernel& kernel) {
  if (kernel.counters.empty() || has_loop(kernel.body)) return;
  Map* costliest = nullptr;
  for (Statement& statement : kernel.body) {
    auto* map = statement.as<Map>();
    if (map == nullptr || map->axes.size() != 1 || map->axes[0][0] != kernel.span) continue;
    if (costliest == nullptr || element_cost(*map) > element_cost(*costliest)) costliest = map;
  }
  if (costliest == nullptr) return;
  ExprSet inner = symbols_defined(kernel.body);
  const Expr counter = kernel.counters[0];
  Exprs streams;
  for_each_node(kernel.body, [&](Expr e) {
    if (!e.is(Kind::Read) || std::popcount(e->levels) != 1 || mentions_any(e, inner) || !mentions(e, counter)) return;
    Exprs indices(std::countr_zero(e->levels) + 1);
    indices.back() = costliest->axes[0];
    const Expr next = substitute(substitute_indices(e, indices), counter, counter + 1);
    const Expr offset = view::offset_of(next);
    if (offset->traits != 0 || stride_along(offset, costliest->axes[0]) != Stride::Unit) return;
    streams.push_back(next);
    inner.insert(e[0]);
  });
  for (const Expr stream : streams) add_prefetch(*costliest, stream);
}

}  // namespace matfuse::plan
