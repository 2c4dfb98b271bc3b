#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/chunking.hpp"
#include "plan/costs/cost.hpp"
#include "plan/passes.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// The part of `total` that comes from one line of the map, in terms of the other axes, or null.
Expr line_of(Expr total, const Map& map, Layout order, const Exprs& slow) {
  const Exprs extents = extents_of(map);
  const bool is_nested = (total[1]->traits & scalar::kReduces) != 0;
  if (is_nested && order == Layout::ColumnMajor && slow == Exprs{total[0][0]} && total[0].level() == 0) return total[1];
  if (is_nested || total[0][0] != scalar::product(total.pool(), extents)) return {};
  Exprs indices = total.pool().axes(slow);
  const Expr fastest = order == Layout::RowMajor ? extents.back() : extents.front();
  return reduce(total.reducer(), fastest, (1U << slow.size()) - 1, [&](Expr k) {
    indices.insert(order == Layout::RowMajor ? indices.end() : indices.begin(), k);
    Exprs values(total[0].level() + 1);
    values.back() = view::linear_position(total.pool(), indices, extents);
    return substitute_indices(total[1], values);
  });
}

// Returns the map of the lines' parts, which has no outputs if `let` has no total of what `map` makes.
Map split(Map& let, const Map& map, Layout order) {
  Pool& pool = map.axes[0].pool();
  Exprs slow = extents_of(map);
  const Expr fastest = order == Layout::RowMajor ? slow.back() : slow.front();
  slow.erase(order == Layout::RowMajor ? slow.end() - 1 : slow.begin());
  Map lines{pool.axes(slow), {}};
  scalar::Rewriter rewriter;
  for (const Expr total : outer_reductions(let)) {
    const auto is_read = [&](const Output& output) { return mentions(total, output.result); };
    if (gives_position(total.reducer()) || fastest->range.high <= kMostOnHost ||
        std::ranges::none_of(map.outputs, is_read))
      continue;
    const Expr line = line_of(total, map, order, slow);
    if (!line) continue;
    const Expr parts = pool.symbol(line.type(), slow, line->range);
    parts.symbol().strides = view::dense_strides(slow, Layout::ColumnMajor);
    lines.outputs.push_back({parts, {}, lines.axes, line});
    rewriter.replace(total, reduce(total.reducer(), scalar::product(pool, slow), 0,
                                   [&](Expr k) { return read(parts, view::coordinates(k, slow)); }));
  }
  for (Output& output : let.outputs) output.value = rewriter(output.value);
  return lines;
}

}  // namespace

void split_totals(Function& function) {
  for_each_nested_region(function.body, [&](Region& region) {
    const Map* last = nullptr;
    for (auto at = region.begin(); at != region.end(); ++at) {
      auto* map = at->as<Map>();
      if (map == nullptr || !is_let(*map)) {
        if (at->as<Check>() == nullptr)
          last = map != nullptr && map->axes.size() > 1 && !map->outputs[0].base ? map : nullptr;
        continue;
      }
      Map lines = last != nullptr && !is_tiny(*last) ? split(*map, *last, function.order) : Map();
      if (!lines.outputs.empty()) region.insert(at, {std::move(lines), at->site});
    }
  });
}

}  // namespace matfuse::plan
