#include "plan/gpu/sorted_tile.hpp"

#include <bit>

namespace matfuse::plan {

using namespace graph;

namespace {

Expr narrow(Expr index) { return convert(Element::I32, index); }

void put(Map& map, const Exprs& results, Expr place, const Exprs& values) {
  for (std::size_t k = 0; k < results.size(); ++k)
    map.outputs.push_back({results[k], {}, {convert(Element::I64, place)}, values[k]});
}

}  // namespace

Expr Runs::advance(Expr merged, Expr taken, Expr step, const std::function<Expr(Expr)>& at, SortOrder order) const {
  const Expr more = taken + step;
  const Expr is_in_order = ~precedes(at(middle + merged - more), at(first + more - 1), order);
  return select((more <= min(merged, middle - first)) & is_in_order, more, taken);
}

Exprs SortedTile::new_arrays(Element type, bool keeps_places) const {
  Pool& pool = groups_.pool();
  Exprs arrays{pool.symbol(type, {groups_ * kGroup})};
  if (keeps_places) arrays.push_back(pool.symbol(Element::I32, {groups_ * kGroup}));
  for (const Expr array : arrays) array.symbol().strides = {pool.integer(1)};
  return arrays;
}

Expr SortedTile::at(Expr array, Expr place) const {
  const Expr last = convert(Element::U32, count_ - 1);
  return read(array, {convert(Element::I64, min(convert(Element::U32, place), last))});
}

Map SortedTile::for_each_place(const std::function<std::vector<Output>(Expr)>& outputs) const {
  const Exprs axes = groups_.pool().axes({groups_ * kGroup});
  return {axes, outputs(min(narrow(axes[0]), count_ - 1))};
}

Map SortedTile::load(Expr values, const std::function<Expr(Expr)>& element) const {
  Map map = for_each_place([&](Expr place) { return std::vector<Output>{{values, {}, {}, element(place)}}; });
  map.outputs[0].at = map.axes;
  return map;
}

// Each element moves by one place for each other that it must pass.
Map SortedTile::sort_groups(Expr values, const Exprs& results) const {
  Map map{groups_.pool().axes({groups_}), {}};
  const Expr start = narrow(map.axes[0]) * kGroup;
  const auto own = [&](int k) { return read(values, {map.axes[0] * kGroup + k}); };
  const auto pass = [&](int earlier, int later) {
    return narrow(precedes(own(later), own(earlier), order_) & (start + later < count_));
  };
  for (int k = 0; k < kGroup; ++k) {
    Expr place = start + k;
    for (int other = 0; other < k; ++other) place = place - pass(other, k);
    for (int other = k + 1; other < kGroup; ++other) place = place + pass(k, other);
    put(map, results, place, {own(k), start + k});
  }
  return map;
}

// A thread finds where its group begins in both runs, and goes on from there.
Map SortedTile::merge(const Exprs& arrays, const Exprs& results, const std::function<Runs(Expr)>& runs_at) const {
  Map map{groups_.pool().axes({groups_}), {}};
  const Runs runs = runs_at(narrow(map.axes[0]));
  const Expr start = narrow(map.axes[0]) * kGroup;
  const Expr merged = start - runs.first;
  const auto value_at = [&](Expr place) { return at(arrays[0], place); };
  Expr taken = runs.fewest_of_first(merged);
  for (auto step = std::bit_floor(static_cast<unsigned>(groups_->range.high) * kGroup / 2); step > 0; step /= 2)
    taken = runs.advance(merged, taken, like(taken, step), value_at, order_);
  Exprs places{runs.first + taken, runs.middle + merged - taken};
  Exprs heads{value_at(places[0]), value_at(places[1])};
  for (int k = 0; k < kGroup; ++k) {
    const Expr takes_second =
        (places[1] < runs.end) & ((places[0] >= runs.middle) | precedes(heads[1], heads[0], order_));
    const Expr place = select(takes_second, places[1], places[0]);
    put(map, results, start + k,
        {select(takes_second, heads[1], heads[0]), arrays.size() > 1 ? at(arrays[1], place) : place});
    const auto replaced = [&](const Exprs& both, Expr next) {
      return Exprs{select(takes_second, both[0], next), select(takes_second, next, both[1])};
    };
    places = replaced(places, place + 1);
    heads = replaced(heads, value_at(place + 1));
  }
  return map;
}

}  // namespace matfuse::plan
