#include "graph/traverse.hpp"
#include "plan/passes.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

bool reads_what_it_writes(const Map& map) {
  const Output& output = map.outputs[0];
  bool overlaps = false;
  const auto enter = [&](Expr e) {
    if (e.is(Kind::Reduce)) {
      overlaps |= mentions(e, output.base);
      return false;
    }
    if (e.is(Kind::Read) && e[0] == output.base) {
      bool is_apart = false;
      for (std::size_t axis = 0; axis < output.at.size(); ++axis) {
        is_apart |= (e[axis + 1]->levels | output.at[axis]->levels) == 0 && ne(e[axis + 1], output.at[axis]).is(1);
      }
      overlaps |= !is_apart && (map.is_ordered || e != read(output.base, output.at));
    }
    return (e->traits & scalar::kReads) != 0;
  };
  scalar::walk(output.value, enter);
  for (const Expr index : output.at) scalar::walk(index, enter);
  return overlaps;
}

}  // namespace

void separate_overlaps(Function& function) {
  for_each_nested_region(function.body, [&](Region& region) {
    for (auto at = region.begin(); at != region.end(); ++at) {
      auto* map = at->as<Map>();
      if (map == nullptr || !map->outputs[0].base) continue;
      Output& output = map->outputs[0];
      // An update is scheduled as a plain loop, so a reduction in it comes first too.
      const bool is_separate = !map->axes.empty() && !is_borrowed(function, output.base) && reads_what_it_writes(*map);
      const auto precompute = [&](Expr& value) {
        if (!(is_separate && mentions(value, output.base)) && (value->traits & scalar::kReduces) == 0) return;
        const Expr values = function.pool->symbol(value.type(), extents_of(*map), value->range);
        values.symbol().strides = view::dense_strides(extents_of(*map), function.order);
        region.insert(at, {fill(values, value), at->site});
        value = map->axes.empty() ? values : read(values, map->axes);
      };
      precompute(output.value);
      for (Expr& index : output.at) precompute(index);
    }
  });
}

}  // namespace matfuse::plan
