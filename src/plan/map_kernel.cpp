#include "plan/map_kernel.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/access.hpp"
#include "plan/costs/cost.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {

using namespace graph;

namespace {

// Whether every array is visited at the offset of the result, so that all the axes can run as one.
bool is_flat(const Map& map) {
  const Output& first = map.outputs[0];
  if (!first.result.is_array()) return false;
  const Expr offset = view::offset_of(first.result, first.at);
  bool holds = true;
  ExprSet seen;
  for (const Output& output : map.outputs) {
    holds &= output.at == map.axes && view::offset_of(output.result, output.at) == offset;
    scalar::walk(output.value, seen, [&](Expr e) {
      if (e->levels == 0) return false;
      holds &= e.is(Kind::Read) ? view::offset_of(e) == offset : !e.is(Kind::Index);
      return holds && !e.is(Kind::Read);
    });
  }
  return holds;
}

}  // namespace

Kernel kernel_for(Function& function, Map map, int site) {
  constexpr std::int64_t kLongestUnrolled = 4;
  constexpr int kCostliestUnrolled = 40;  // Where it is only the layers of an image that would share a pass.
  Pool& pool = *function.pool;
  Kernel kernel;
  const bool may_unroll = map.axes.size() < 2 || !is_flat(map);
  for (Output& output : map.outputs) kernel.results.push_back({output.result, std::exchange(output.base, {})});
  // A short axis of known length, such as real and imaginary part, becomes several outputs of one item.
  std::vector<Exprs> points{{}};
  for (const Expr axis : map.axes) {
    const std::int64_t length = axis[0].integer().value_or(0);
    const bool is_slowest = axis == (function.order == Layout::RowMajor ? map.axes.front() : map.axes.back());
    const bool unrolls = may_unroll && length > 0 && length * std::ssize(points) <= kLongestUnrolled &&
                         !(is_slowest && map.axes.size() > 2 && element_cost(map) > kCostliestUnrolled);
    if (!unrolls) kernel.counters.push_back(pool.counter(axis[0]));
    std::vector<Exprs> longer;
    for (const Exprs& point : points) {
      for (std::int64_t k = 0; k < (unrolls ? length : 1); ++k)
        longer.emplace_back(point).push_back(unrolls ? pool.integer(k) : kernel.counters.back());
    }
    points = std::move(longer);
  }
  Map item;
  for (const Output& output : map.outputs) {
    for (const Exprs& point : points) {
      Output& copy = item.outputs.emplace_back(output);
      copy.value = substitute_indices(copy.value, point);
      for (Expr& index : copy.at) index = substitute_indices(index, point);
    }
  }
  kernel.body.push_back({std::move(item), site});
  order_counters(kernel, function.order);
  kernel.work = work_of(pool, kernel.body, {kernel.counters.begin(), kernel.counters.end()});
  return kernel;
}

}  // namespace matfuse::plan
