#include "plan/gpu/ordered_stores.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/access.hpp"
#include "plan/costs/cost.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

class OrderedStore {
 public:
  OrderedStore(Function& function, const Map& map, int site)
      : function_(function), pool_(*function.pool), map_(map), output_(map.outputs[0]), site_(site) {}

  Region take() {
    const KernelResult result{output_.result, output_.base};
    if (is_tiny(map_)) {
      Map in_order = map_;
      in_order.outputs[0].base = {};
      Kernel kernel{{}, {}, {result}, {{std::move(in_order), site_}}};
      kernel.work = work_of(pool_, kernel.body, {});
      return {{std::move(kernel), site_}};
    }
    if (output_.value->levels == 0) {
      for_each_point(result, [&](const Point& point) { return store({result.array, {}, point.at, point.value}); });
      return std::move(region_);
    }
    const Expr some = like_result(Element::I64);
    const Expr last = like_result(Element::I64);
    for_each_point({some}, [&](const Point& point) { return store({some, {}, point.at, point.number}); });
    for_each_point({last, some},
                   [&](const Point& point) { return store({last, {}, point.at, point.number, true, Op::Max}); });
    for_each_point(result, [&](const Point& point) { return store_if_last(point, last); });
    return std::move(region_);
  }

 private:
  struct Point {
    Exprs at;
    Expr value;
    Expr number;  ///< In the order of the map.
  };

  Expr like_result(Element type) const {
    const Expr array = pool_.symbol(type, extents_of(output_.result));
    array.symbol().strides = output_.result.symbol().strides;
    return array;
  }

  Region store(Output output) const { return {{Map{{}, {std::move(output)}}, site_}}; }

  // The value is computed in any case, for the sake of its checks.
  Region store_if_last(const Point& point, Expr last) const {
    const Expr value = pool_.symbol(point.value.type());
    const Expr version = like_result(value.type());
    version.symbol().home = output_.result;
    If wins{function_.label_count++, eq(read(last, point.at), point.number), {}, store({version, {}, point.at, value})};
    for (Region* side : {&wins.then, &wins.otherwise}) side->push_back({Exit{wins.label}, site_});
    return {{fill(value, point.value), site_}, {std::move(wins), site_}};
  }

  void for_each_point(KernelResult result, const std::function<Region(const Point&)>& body) {
    Kernel kernel{{}, extents_of(map_), {std::move(result)}};
    for (const Expr extent : kernel.extents) kernel.counters.push_back(pool_.counter(extent));
    Point point{{},
                substitute_indices(output_.value, kernel.counters),
                view::linear_position(pool_, kernel.counters, kernel.extents)};
    for (const Expr index : output_.at) point.at.push_back(substitute_indices(index, kernel.counters));
    kernel.body = body(point);
    kernel.runs_passes = true;
    order_counters(kernel, function_.order);
    kernel.is_tiled = false;
    kernel.work = work_of(pool_, kernel.body, {kernel.counters.begin(), kernel.counters.end()});
    region_.push_back({std::move(kernel), site_});
  }

  Function& function_;
  Pool& pool_;
  const Map& map_;
  const Output& output_;
  int site_;
  Region region_;
};

}  // namespace

bool is_large_ordered_store(const Map& map) {
  const Output& output = map.outputs[0];
  return map.is_ordered && map.outputs.size() == 1 && output.base && !output.result.symbol().home &&
         element_count(output.result)->range.high > kMostOnHost;
}

Region kernels_for_ordered_store(Function& function, const Map& map, int site) {
  return OrderedStore(function, map, site).take();
}

}  // namespace matfuse::plan
