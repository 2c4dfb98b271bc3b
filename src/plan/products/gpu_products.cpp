#include "plan/products/gpu_products.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/costs/cost.hpp"
#include "plan/products/product_tiles.hpp"
#include "plan/versions.hpp"
#include "view/element_types.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

Expr new_array(Element type, const Exprs& extents, Layout order = Layout::ColumnMajor) {
  const Expr array = extents[0].pool().symbol(type, extents);
  array.symbol().strides = view::dense_strides(extents, order);
  return array;
}

struct Candidate {
  Product product;
  ProductTiles tiles;

  Expr length() const { return product.inner[0]; }

  // A short sum leaves most of a block's warps idle, and a long one with few rows most of the GPU.
  Expr pays() const {
    constexpr double kAnyLength = 1 << 15;
    constexpr double kLengthPerRow = 64;
    return (length() >= (product.column ? 64 : 512)) & (length() <= max(product.row[0] * kLengthPerRow, kAnyLength));
  }
};

// Every block reads all of its columns' factors, so these should lie ready in whole lines.
bool needs_copy(const Candidate& candidate) {
  const BoxedMatrix& factors = candidate.tiles.factors;
  const Expr factor = candidate.product.factor;
  if (!reads_always(factor)) return true;
  if (!candidate.product.column) return factors.boxes.empty() && factor->traits != 0;
  const bool is_plain = factor.is(Kind::Read) || (factor.is(Op::Decoded) && view::count_parts(factor) < 3);
  if (!is_plain || factors.boxes.size() != 1) return true;
  const Box& box = factors.boxes[0];
  return box.runs_down || !box.array.symbol().strides[box.places.axis].is(1);
}

// Gives the factor as a read of the copy, which holds bfloat16 if that is exact.
Expr copy_factors(const Product& product, Region& region, int site) {
  constexpr double kAlignment = 8;
  Pool& pool = product.inner.pool();
  const Exprs axes = pool.axes({product.inner[0], product.column ? product.column[0] : pool.integer(1)});
  const Expr factor = with_indices(product.factor, {{product.inner, axes[0]}, {product.column, axes[1]}});
  const bool is_short = view::count_parts(factor) == 1;
  const Expr copy = new_array(is_short ? Element::U16 : Element::F32,
                              {ceil_quot(axes[0][0], like(axes[0], kAlignment)) * kAlignment, axes[1][0]});
  region.push_back(
      {Map{axes, {{copy, {}, axes, is_short ? convert(Element::U16, view::parts_of(factor, 1)[0] >> 16) : factor}}},
       site});
  const Expr stored = read(copy, {product.inner, product.column ? product.column : pool.integer(0)});
  return is_short ? view::from_bits(ElementType::BFloat16, convert(Element::I32, stored)) : stored;
}

Region kernel_for(const Product& product, int row_warps, Map map, Expr sum, int site) {
  Pool& pool = sum.pool();
  Kernel kernel{.boxing = {Boxing::Kind::Product, {row_warps}}};
  for (const Expr axis : {product.row, product.column}) {
    if (!axis) continue;
    kernel.extents.push_back(axis[0]);
    kernel.counters.push_back(pool.counter(axis[0]));
  }
  const auto in_item = [&](Expr e, Expr term = {}) {
    return with_indices(e, {{product.row, kernel.counters[0]},
                            {product.column, kernel.counters.back()},
                            {term ? product.inner : Expr(), term}});
  };
  const Expr length = product.inner[0];
  const int group = tiles_for(product, row_warps).value().group;
  const Expr done = quot(length, group) * group;
  const Expr in_groups = pool.symbol(Element::F32);
  kernel.body.push_back(
      {fill(in_groups, reduce(Reducer::Sum, done, 0,
                              [&](Expr k) { return in_item(product.weight, k) * in_item(product.factor, k); })),
       site});
  scalar::Rewriter computed;
  computed.replace(sum, done == length ? in_groups : in_groups + reduce(Reducer::Sum, length - done, 0, [&](Expr k) {
                                                       return in_item(sum[1], done + k);
                                                     }));
  for (Output& output : map.outputs) {
    kernel.results.push_back({output.result, std::exchange(output.base, {})});
    output.value = in_item(computed(output.value));
    for (Expr& index : output.at) index = in_item(index);
  }
  kernel.body.push_back({Map{{}, std::move(map.outputs)}, site});
  kernel.work = work_of(pool, kernel.body, {kernel.counters.begin(), kernel.counters.end()});
  return {{std::move(kernel), site}};
}

Exprs results_of(const Map& map) {
  Exprs results;
  for (const Output& output : map.outputs) results.push_back(output.result);
  return results;
}

// Taller tiles read the factors less often, but it takes more rows to give every multiprocessor some.
Region in_any_height(Function& function, const Product& product, const Map& map, Expr sum, int site,
                     int row_warps = 1) {
  constexpr int kMostRowWarps = 4;
  constexpr double kFewestTiles = 160;
  const bool may_grow = product.column && row_warps < kMostRowWarps;
  const std::optional<ProductTiles> taller = may_grow ? tiles_for(product, 2 * row_warps) : std::nullopt;
  const Expr are_enough = taller
                              ? taller->rows.tile.symbol().bound * taller->columns.tile.symbol().bound >= kFewestTiles
                              : sum.pool().boolean(false);
  return choose_version(
      function, site, results_of(map), are_enough,
      [&](const Exprs& own) {
        return in_any_height(function, product, with_results(map, own), sum, site, 2 * row_warps);
      },
      [&](const Exprs& own) { return kernel_for(product, row_warps, with_results(map, own), sum, site); });
}

// Of two plain matrices, the one with more lines is the weight.
Region versions_of(Function& function, const Map& map, Expr sum, std::span<const Candidate> candidates, int site) {
  const auto tiled = [&](const Candidate& candidate) -> Version {
    return [&](const Exprs& own) {
      Region region;
      Product product = candidate.product;
      if (needs_copy(candidate)) product.factor = copy_factors(product, region, site);
      region.splice(region.end(), in_any_height(function, product, with_results(map, own), sum, site));
      return region;
    };
  };
  const Product& first = candidates.front().product;
  const bool has_choice = candidates.size() > 1 && candidates.front().tiles.scale.is(1);
  const Expr takes_first = has_choice ? first.row[0] >= first.column[0] : sum.pool().boolean(true);
  return choose_version(
      function, site, results_of(map), select(takes_first, candidates.front().pays(), candidates.back().pays()),
      [&](const Exprs& own) {
        return choose_version(function, site, own, takes_first, tiled(candidates.front()), tiled(candidates.back()));
      },
      [&](const Exprs& own) { return Region{{with_results(map, own), site}}; });
}

std::vector<Candidate> candidates_for(Expr sum, const Exprs& axes) {
  std::vector<Candidate> candidates;
  for (const Product& product : products_of(sum, axes)) {
    if (auto tiles = tiles_for(product, 1)) candidates.push_back({product, std::move(*tiles)});
  }
  return candidates;
}

// Whether the rest of the map can follow the sum in its kernel.
bool can_follow(const Map& map, Expr sum, const Product& product) {
  scalar::Rewriter known;
  known.replace(sum, like(sum, 1));
  return map.axes.size() == (product.column ? 2 : 1) && std::ranges::all_of(map.outputs, [&](const Output& output) {
           return !output.result.symbol().home && (known(output.value)->traits & scalar::kReduces) == 0;
         });
}

// Takes the sum out into a map of its own.
Map extracted(Map& map, Expr sum, const Product& product, Layout order) {
  Pool& pool = sum.pool();
  Exprs used;
  std::ranges::copy_if(map.axes, std::back_inserter(used),
                       [&](Expr axis) { return axis == product.row || axis == product.column; });
  Exprs extents;
  for (const Expr axis : used) extents.push_back(axis[0]);
  const Expr sums = new_array(Element::F32, extents, order);
  scalar::Rewriter computed;
  computed.replace(sum, read(sums, used));
  for (Output& output : map.outputs) output.value = computed(output.value);
  const Exprs axes = pool.axes(extents);
  return fill(sums, with_indices(sum, {{used.front(), axes.front()}, {used.back(), axes.back()}}));
}

void tile_products_in(Function& function, Region& region) {
  for (auto at = region.begin(); at != region.end();) {
    if (holds_host_code(*at) && !at->is_on_host)
      for_each_region(*at, [&](Region& inner) { tile_products_in(function, inner); });
    auto next = std::next(at);
    for (const Expr sum : at->is_on_host ? Exprs() : simple_sums(*at)) {
      Map& map = *at->as<Map>();
      const std::vector<Candidate> candidates = candidates_for(sum, map.axes);
      if (candidates.empty() || candidates.front().pays().is(0)) continue;
      if (can_follow(map, sum, candidates.front().product)) {
        region.splice(at, versions_of(function, map, sum, candidates, at->site));
        region.erase(at);
      } else {
        next = region.insert(at, {extracted(map, sum, candidates.front().product, function.order), at->site});
      }
      break;
    }
    at = next;
  }
}

}  // namespace

void tile_gpu_products(Function& function, const Machine& machine) {
  if (machine.device == Device::Cuda && machine.sm >= kAmpere) tile_products_in(function, function.body);
}

}  // namespace matfuse::plan
