#include "plan/products/product.hpp"

#include <algorithm>
#include <numeric>

#include "plan/chunking.hpp"
#include "scalar/rewrite.hpp"

namespace matfuse::plan {

using namespace graph;

std::vector<Product> products_of(Expr sum, const Exprs& axes) {
  const Expr term = sum[1];
  if (sum.reducer() != Reducer::Sum || term.type() != Element::F32 || !term.is(Op::Mul) ||
      term->traits != scalar::kReads)
    return {};
  std::vector<Product> products;
  for (const int side : {0, 1}) {
    Product product{sum[0], term[side], term[1 - side]};
    // The sum's index hides an axis of its own level.
    for (const Expr axis : std::span(axes).first(std::min<std::size_t>(axes.size(), product.inner.level()))) {
      if (mentions(product.weight, axis)) product.row = axis;
      if (mentions(product.factor, axis)) product.column = axis;
    }
    const auto levels = [&](Expr axis) { return product.inner->levels | (axis ? axis->levels : 0); };
    if (product.weight.is(Op::Decoded) && product.row && product.row != product.column &&
        product.weight->levels == levels(product.row) && product.factor->levels == levels(product.column))
      products.push_back(product);
  }
  if (products.size() > 1 && products[1].weight->depth > products[0].weight->depth) std::swap(products[0], products[1]);
  return products;
}

Exprs simple_sums(Statement& statement) {
  const auto* map = statement.as<Map>();
  const Exprs sums = map != nullptr && !map->is_ordered ? outer_reductions(*map) : Exprs();
  const bool nests = std::ranges::any_of(sums, [](Expr sum) { return (sum[1]->traits & scalar::kReduces) != 0; });
  return nests ? Exprs() : sums;
}

Expr with_indices(Expr e, std::initializer_list<std::pair<Expr, Expr>> replacements) {
  Exprs values(32);
  for (const auto& [index, value] : replacements) {
    if (index) values[index.level()] = value;
  }
  return substitute_indices(e, values);
}

std::int64_t period_of(const Product& product, std::int64_t least) {
  std::int64_t period = least;
  scalar::walk(product.weight, [&](Expr e) {
    const std::int64_t divisor = e.is(Op::Quot) && mentions(e, product.inner) ? e[1].integer().value_or(1) : 1;
    if (std::lcm(period, divisor) <= kLongestBlock) period = std::lcm(period, divisor);
    return true;
  });
  return period;
}

}  // namespace matfuse::plan
