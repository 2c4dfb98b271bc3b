#include "plan/gpu/merge_sort.hpp"

#include <bit>
#include "graph/sorting.hpp"
#include "graph/traverse.hpp"
#include "plan/gpu/sorted_tile.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr int kGroup = SortedTile::kGroup;

Expr element_at(Expr array, Expr position) { return read(array, view::coordinates(position, extents_of(array))); }
Expr wide(Expr place) { return convert(Element::I64, place); }

/// Sorts along the middle of three axes: first each tile by itself, and then by passes that merge ever longer runs, a
/// tile of the result at a time. Its arrays are the values and then perhaps their positions.
class MergeSort {
 public:
  MergeSort(Function& function, Exprs extents, SortOrder order, int site)
      : function_(function), pool_(*function.pool), extents_(std::move(extents)), order_(order), site_(site) {}

  /// Adds its statements to `region`.
  Exprs sort(Region& region, Expr source, bool wants_positions, const Machine& machine) {
    const int bytes = 2 * kGroup * (size_of(source.type()) + (wants_positions ? size_of(Element::I32) : 0));
    groups_ = std::min(std::bit_floor(static_cast<unsigned>(machine.local_bytes()) / bytes), 256U);
    const auto new_arrays = [&] {
      Exprs arrays{new_array(source.type(), extents_)};
      if (wants_positions) arrays.push_back(new_array(Element::F64, extents_));
      return arrays;
    };
    const Expr passes = doublings(region, tiles(), abi::kMaxExtent / tile_size());
    Loop loop{function_.label_count++, pool_.counter(passes), passes, new_arrays(), new_arrays(), new_arrays()};
    add(region, sort_tiles(region, source, loop.initial));
    const Expr splits = new_array(Element::I64, {extents_[0], tiles(), extents_[2]});
    const Exprs merged = new_arrays();
    add(loop.body, find_splits(loop.carried[0], loop.counter, splits));
    add(loop.body, merge(loop.carried, loop.counter, splits, merged));
    add(loop.body, Exit{loop.label, merged});
    add(region, std::move(loop));
    return region.back().as<Loop>()->results;
  }

 private:
  Expr length() const { return extents_[1]; }
  int tile_size() const { return static_cast<int>(groups_) * kGroup; }
  Expr tiles() const { return ceil_quot(length(), pool_.integer(tile_size())); }
  void add(Region& region, Statement::Node node) const { region.push_back({std::move(node), site_}); }

  Expr new_array(Element type, const Exprs& extents) const {
    const Expr array = pool_.symbol(type, extents);
    array.symbol().strides = view::dense_strides(extents, Layout::ColumnMajor);
    return array;
  }

  Expr named(Region& region, Expr value) const {
    const Expr symbol = pool_.symbol(value.type(), {}, value->range);
    add(region, fill(symbol, value));
    return symbol;
  }

  Expr doublings(Region& region, Expr wanted, std::int64_t most) const {
    Expr count = pool_.integer(0);
    for (std::int64_t run = 1; run < most; run *= 2) count = count + wide(wanted > pool_.integer(run));
    return named(region, count);
  }

  Kernel kernel_for_each_tile(const Exprs& results) const {
    Kernel kernel{{}, {extents_[0], tiles(), extents_[2]}};
    for (const Expr extent : kernel.extents) kernel.counters.push_back(pool_.counter(extent));
    for (const Expr result : results) kernel.results.push_back({result});
    kernel.work = pool_.real(Element::F64, 64.0 * tile_size());
    return kernel;
  }

  static Exprs along(const Kernel& kernel, Expr position) { return {kernel.counters[0], position, kernel.counters[2]}; }
  Expr start_of(const Kernel& kernel) const { return kernel.counters[1] * tile_size(); }

  Expr give_to_teams(Kernel& kernel, Expr groups) const {
    kernel.lanes = Lanes::WithinItem;
    kernel.span = groups;
    kernel.held = {1};
    return named(kernel.body, convert(Element::I32, min(length() - start_of(kernel), tile_size())));
  }

  void store(Kernel& kernel, const SortedTile& tile, const Exprs& sorted,
             const std::function<Expr(Expr)>& position_of) const {
    add(kernel.body, tile.for_each_place([&](Expr place) {
      std::vector<Output> outputs;
      for (std::size_t k = 0; k < sorted.size(); ++k) {
        const Expr element = read(sorted[k], {wide(place)});
        outputs.push_back({kernel.results[k].array,
                           {},
                           along(kernel, start_of(kernel) + wide(place)),
                           k == 0 ? element : position_of(element)});
      }
      return outputs;
    }));
  }

  Kernel sort_tiles(Region& host, Expr source, const Exprs& results) {
    Kernel kernel = kernel_for_each_tile(results);
    const Expr groups = named(host, max(min(ceil_quot(length(), pool_.integer(kGroup)), groups_), 1));
    const Expr rounds = doublings(host, groups, groups_);
    const Expr count = give_to_teams(kernel, groups);
    const SortedTile tile(groups, count, order_);
    const auto new_arrays = [&] { return tile.new_arrays(source.type(), results.size() > 1); };
    const Expr loaded = new_arrays()[0];
    add(kernel.body, tile.load(loaded, [&](Expr place) {
      return element_at(source, view::linear_position(pool_, along(kernel, start_of(kernel) + wide(place)), extents_));
    }));
    Loop loop{function_.label_count++, pool_.counter(rounds), rounds, new_arrays(), new_arrays(), new_arrays()};
    add(kernel.body, tile.sort_groups(loaded, loop.initial));
    const Exprs merged = new_arrays();
    add(loop.body, tile.merge(loop.carried, merged, [&](Expr group) {
      const Expr run = like(group, 1) << convert(Element::I32, loop.counter);
      const Expr first = (group & (run * -2)) * kGroup;
      return Runs{first, min(first + run * kGroup, count), min(first + run * (2 * kGroup), count)};
    }));
    add(loop.body, Exit{loop.label, merged});
    const Exprs sorted = loop.results;
    add(kernel.body, std::move(loop));
    store(kernel, tile, sorted, [&](Expr place) { return convert(Element::F64, start_of(kernel) + wide(place) + 1); });
    return kernel;
  }

  Runs runs_of(Kernel& kernel, Expr pass) const {
    const Expr run = pool_.integer(1) << pass;
    const Expr first = named(kernel.body, (kernel.counters[1] & (run * -2)) * tile_size());
    return {first, named(kernel.body, min(first + run * tile_size(), length())),
            named(kernel.body, min(first + run * (2 * tile_size()), length()))};
  }

  // How many of the elements before each tile come from the first of its two runs.
  Kernel find_splits(Expr values, Expr pass, Expr splits) {
    Kernel kernel = kernel_for_each_tile({splits});
    kernel.runs_passes = true;
    const Runs runs = runs_of(kernel, pass);
    const Expr merged = start_of(kernel) - runs.first;
    const Expr steps = pass + std::bit_width<unsigned>(tile_size());
    const Expr taken = pool_.symbol(Element::I64);
    Loop search{function_.label_count++,        pool_.counter(steps),        steps, {taken},
                {runs.fewest_of_first(merged)}, {pool_.symbol(Element::I64)}};
    const auto at = [&](Expr position) { return read(values, along(kernel, min(max(position, 0), length() - 1))); };
    const Expr step = pool_.integer(1) << (steps - 1 - search.counter);
    add(search.body, Exit{search.label, {runs.advance(merged, taken, step, at, order_)}});
    const Expr split = search.results[0];
    add(kernel.body, std::move(search));
    add(kernel.body, Map{{}, {{splits, {}, kernel.counters, split}}});
    return kernel;
  }

  Kernel merge(const Exprs& arrays, Expr pass, Expr splits, const Exprs& results) const {
    Kernel kernel = kernel_for_each_tile(results);
    const Expr count = give_to_teams(kernel, pool_.integer(groups_));
    const SortedTile tile(kernel.span, count, order_);
    const Runs runs = runs_of(kernel, pass);
    const Expr before = named(kernel.body, read(splits, kernel.counters));
    const Expr through = select(start_of(kernel) + tile_size() >= runs.end, runs.middle - runs.first,
                                read(splits, along(kernel, min(kernel.counters[1] + 1, tiles() - 1))));
    const Expr middle = named(kernel.body, convert(Element::I32, through - before));
    const Expr second = named(kernel.body, runs.middle + start_of(kernel) - runs.first - before - wide(middle));
    const auto element = [&](Expr array, Expr place) {
      return read(array, along(kernel, select(place < middle, runs.first + before, second) + wide(place)));
    };
    const Expr loaded = tile.new_arrays(arrays[0].type(), false)[0];
    add(kernel.body, tile.load(loaded, [&](Expr place) { return element(arrays[0], place); }));
    const Exprs merged = tile.new_arrays(arrays[0].type(), results.size() > 1);
    add(kernel.body, tile.merge({loaded}, merged, [&](Expr group) { return Runs{like(group, 0), middle, count}; }));
    store(kernel, tile, merged, [&](Expr place) { return element(arrays[1], place); });
    return kernel;
  }

  Function& function_;
  Pool& pool_;
  Exprs extents_;
  SortOrder order_;
  int site_;
  unsigned groups_ = 0;  ///< In a tile.
};

}  // namespace

Region kernels_for_sort(Function& function, const LibraryCall& call, int site, const Machine& machine) {
  const Exprs& n = call.numbers;
  Region region;
  const Exprs sorted = MergeSort(function, {n[0], n[1], n[2]}, {n[3].is(1), n[4].is(1)}, site)
                           .sort(region, call.arrays[0], n[5].is(1), machine);
  for (std::size_t k = 0; k < sorted.size(); ++k) region.push_back({Reshape{call.results[k], sorted[k]}, site});
  return region;
}

Region kernels_for_select(Function& function, const LibraryCall& call, int site, const Machine& machine) {
  Pool& pool = *function.pool;
  const Expr rows = call.numbers[0];
  const Expr result = call.results[0];
  Region region;
  const Expr sorted = MergeSort(function, {pool.integer(1), rows, call.numbers[1]}, {}, site)
                          .sort(region, call.arrays[0], false, machine)[0];
  const Expr position = view::linear_position(pool, pool.axes(extents_of(result)), extents_of(result));
  const Expr rank = min(max(element_at(call.arrays[1], position), 1), convert(Element::F64, rows));
  Expr value = read(sorted, {pool.integer(0), convert(Element::I64, rank) - 1, quot(position, call.numbers[2])});
  if (is_float(value.type())) value = select(eq(value, 0), like(value, 0), value);
  region.push_back({fill(result, cond(rows > 0, value, like(value, 0))), site});
  return region;
}

}  // namespace matfuse::plan
