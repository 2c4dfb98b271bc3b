// A sum of products with the elements of a view. The index is cut into blocks, vectors and lanes, so that all the
// divisions that find an element in its block are done when compiling, and the lanes read neighbouring bytes.
#include <algorithm>
#include <numeric>

#include <cmath>
#include "graph/traverse.hpp"
#include "plan/access.hpp"
#include "plan/costs/cost.hpp"
#include "plan/passes.hpp"
#include "plan/products/gpu_products.hpp"
#include "plan/products/product.hpp"
#include "scalar/polynomial.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

/// A block has `vectors` vectors. The lanes of one lie `spacing` apart, as the low halves of bytes do.
struct Cut {
  std::int64_t lanes;
  std::int64_t spacing;
  std::int64_t vectors;

  Expr position(Expr block, Expr vector, Expr lane) const {
    const auto apart = static_cast<double>(spacing);
    return block * length() + quot(vector, apart) * (apart * static_cast<double>(lanes - 1)) + vector + lane * apart;
  }
  double length() const { return static_cast<double>(lanes * vectors); }
};

// The cut that leaves the fewest gathers, if it makes any read contiguous.
std::optional<Cut> best_cut(const Product& product, std::int64_t lanes) {
  Pool& pool = product.inner.pool();
  const std::int64_t period = period_of(product, 2 * lanes);
  std::optional<Cut> best;
  int fewest = 0;
  for (const std::int64_t spacing : {1, 2, 4, 8}) {
    const Cut cut{lanes, spacing, std::lcm(period, lanes * spacing) / lanes};
    const Expr lane = pool.counter(pool.integer(lanes));
    const Expr position = cut.position(pool.counter(product.inner[0]), pool.integer(0), lane);
    std::array<int, 3> counts{};
    scalar::walk(with_indices(product.weight, {{product.inner, position}}), [&](Expr e) {
      if (e.is(Kind::Read)) ++counts[static_cast<int>(stride_along(view::offset_of(e), lane))];
      return true;
    });
    const int gathers = counts[static_cast<int>(Stride::Other)];
    if (counts[static_cast<int>(Stride::Unit)] == 0 || (best && gathers >= fewest)) continue;
    best = cut;
    fewest = gathers;
  }
  return best;
}

// A scale of a few bits comes from a table, as a half does.
Expr loaded(Expr scale) {
  const Expr code = scale.is(Op::Convert) ? scale[0] : Expr();
  if (!code || code.type() == Element::I64 || is_float(code.type())) return scale;
  const scalar::Interval range = code->range;
  if (range.high - range.low >= 256) return scale;
  Exprs entries;
  for (auto entry = static_cast<int>(range.low); entry <= range.high; ++entry) entries.push_back(like(scale, entry));
  return pick(convert(Element::I32, code) - range.low, entries);
}

// A product may factor a block's scales as it likes. With the lanes' codes first, a scale that several blocks share is
// applied once, and each of the others takes one instruction.
Expr with_codes_first(Expr weight, Expr lane) {
  const auto is_scale = [&](Expr e) { return e.is(Op::Mul) && !mentions(e, lane); };
  return scalar::Rewriter([&](Expr e) {
    if (e.type() != Element::F32 || !mentions(e, lane)) return e.type() == Element::F32 ? loaded(e) : e;
    if (e.is(Op::Mul) && is_scale(e[0])) return e[0][1] * (e[0][0] * e[1]);
    return e.is(Op::Sub) && is_scale(e[1]) ? apply(Op::MulAdd, {-e[1][0], e[1][1], e[0]}) : e;
  })(weight);
}

// Rows are long enough for no prefetcher of the processor's to keep up with several.
Expr prefetching(Expr weight, Expr block, Expr lane) {
  constexpr double kBytesAhead = 2048;
  ExprSet arrays;
  Expr term = weight;
  scalar::walk(weight, [&](Expr e) {
    const auto line = e.is(Kind::Read) && mentions(e, lane) ? as_affine(view::offset_of(e), block) : std::nullopt;
    if (!line || !line->slope.is(Kind::Constant) || line->slope.is(0) || !arrays.insert(e[0]).second) return true;
    const double step = line->slope->range.low;
    const Expr later = with_indices(
        e, {{lane, like(lane, 0)}, {block, block + std::ceil(kBytesAhead / (std::abs(step) * size_of(e.type())))}});
    term =
        apply(Op::Ahead, term.type(), {term, later, e.pool().real(Element::F64, lane[0]->range.high / std::abs(step))});
    return true;
  });
  return term;
}

class ProductKernel {
 public:
  ProductKernel(const Product& product, const Cut& cut, const Machine& machine, int site)
      : product_(product),
        cut_(cut),
        pool_(product.inner.pool()),
        site_(site),
        blocks_(quot(product.inner[0], cut.length())),
        rows_at_once_((product.column ? !machine.has_cheap_masks() : cut.length() >= kLongestBlock) ? 2 : 4),
        columns_at_once_(product.column ? 4 : 1) {}

  /// Adds the statements that compute the sums, and returns what stands for one.
  Expr build(Region& region) {
    const Expr columns = product_.column ? product_.column[0] : pool_.integer(1);
    Kernel kernel{.extents = {ceil_quot(columns, like(columns, columns_at_once_)),
                              ceil_quot(product_.row[0], like(columns, rows_at_once_))},
                  .lanes = Lanes::WithinItem,
                  .span = pool_.integer(cut_.lanes)};
    for (const Expr extent : kernel.extents) kernel.counters.push_back(pool_.counter(extent));
    const Expr factors = copy_factors(region, columns);
    const Expr sums = new_array({kernel.extents[1] * rows_at_once_, kernel.extents[0] * columns_at_once_});
    Map item;
    for (int r = 0; r < rows_at_once_; ++r) {
      // Rows that lie far apart make streams that are long enough to prefetch.
      const Expr row = kernel.counters[1] + kernel.extents[1] * r;
      for (int c = 0; c < columns_at_once_; ++c) {
        const Expr column = product_.column ? kernel.counters[0] * columns_at_once_ + c : pool_.integer(0);
        item.outputs.push_back(
            {sums, {}, {row, column}, sum(min(row, product_.row[0] - 1), factors, min(column, columns - 1))});
      }
    }
    kernel.results = {{sums}};
    kernel.body.push_back({std::move(item), site_});
    kernel.work = work_of(pool_, kernel.body, {kernel.counters.begin(), kernel.counters.end()});
    region.push_back({std::move(kernel), site_});
    return read(sums, {product_.row, product_.column ? product_.column : pool_.integer(0)});
  }

 private:
  Expr new_array(const Exprs& extents) const {
    const Expr array = pool_.symbol(Element::F32, extents);
    array.symbol().strides = view::dense_strides(extents, Layout::ColumnMajor);
    return array;
  }

  // In the order in which the lanes take them, and aligned. What no whole block holds follows as it is.
  Expr copy_factors(Region& region, Expr columns) const {
    const Expr length = view::in_odd_cache_lines(product_.inner[0], Element::F32);
    const Expr factors = new_array({length, columns});
    const Exprs axes = pool_.axes({product_.inner[0], columns});
    Expr position = axes[0];
    if (cut_.spacing > 1) {
      const Exprs digits =
          view::coordinates(position, {pool_.integer(cut_.lanes), pool_.integer(cut_.vectors), length});
      position = select(digits[2] < blocks_, cut_.position(digits[2], digits[1], digits[0]), position);
    }
    const Expr factor = with_indices(product_.factor, {{product_.inner, position}, {product_.column, axes[1]}});
    region.push_back({Map{axes, {{factors, {}, axes, factor}}}, site_});
    return factors;
  }

  Expr sum(Expr row, Expr factors, Expr column) const {
    const auto weight = [&](Expr position) {
      return with_indices(product_.weight, {{product_.inner, position}, {product_.row, row}});
    };
    const Expr in_blocks = reduce(Reducer::Sum, pool_.integer(cut_.lanes), 0, [&](Expr lane) {
      // One column leaves registers for two chains of additions in each row, so that neither holds the other up.
      const int chains = product_.column ? 1 : 2;
      Expr sum;
      for (int chain = 0; chain < chains; ++chain) {
        const Expr part = reduce(Reducer::Sum, blocks_, lane->levels, [&](Expr block) {
          Expr total;
          for (std::int64_t k = chain; k < cut_.vectors; k += chains) {
            const Expr w = with_codes_first(weight(cut_.position(block, pool_.integer(k), lane)), lane);
            const Expr x = read(factors, {block * cut_.length() + pool_.integer(k * cut_.lanes) + lane, column});
            total = total ? apply(Op::MulAdd, {w, x, total}) : (k == 0 ? prefetching(w, block, lane) : w) * x;
          }
          return total;
        });
        sum = sum ? sum + part : part;
      }
      return sum;
    });
    const Expr done = blocks_ * cut_.length();
    if (done == product_.inner[0]) return in_blocks;
    return in_blocks + reduce(Reducer::Sum, product_.inner[0] - done, 0,
                              [&](Expr k) { return weight(done + k) * read(factors, {done + k, column}); });
  }

  const Product& product_;
  Cut cut_;
  Pool& pool_;
  int site_;
  Expr blocks_;
  int rows_at_once_;  ///< As many as leave registers for their sums and their scales.
  int columns_at_once_;
};

void tile_products_in(Region& region, const Machine& machine) {
  for (auto at = region.begin(); at != region.end(); ++at) {
    if (holds_host_code(*at)) for_each_region(*at, [&](Region& inner) { tile_products_in(inner, machine); });
    for (const Expr sum : simple_sums(*at)) {
      Map* map = at->as<Map>();
      const std::vector<Product> products = products_of(sum, map->axes);
      const std::optional<Cut> cut =
          products.empty() ? std::nullopt : best_cut(products[0], machine.vector_bytes() / 4);
      if (!cut) continue;
      Region before;
      scalar::Rewriter computed;
      computed.replace(sum, ProductKernel(products[0], *cut, machine, at->site).build(before));
      for (Output& output : map->outputs) output.value = computed(output.value);
      region.splice(at, before);
    }
  }
}

}  // namespace

void tile_view_products(Function& function, const Machine& machine) {
  machine.is_gpu() ? tile_gpu_products(function, machine) : tile_products_in(function.body, machine);
}

}  // namespace matfuse::plan
