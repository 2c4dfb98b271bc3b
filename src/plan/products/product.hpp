// A sum of products with the elements of a view, as the planners for the CPU and for a GPU both see it.
#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

inline constexpr std::int64_t kLongestBlock = 256;

/// sum(inner: weight * factor), where only the weight moves along `row`, and only the factor along `column`.
struct Product {
  graph::Expr inner;
  graph::Expr weight;
  graph::Expr factor;
  graph::Expr row{};
  graph::Expr column{};
};

/// One for each side of the sum that can be the weight, the costlier to decode first.
std::vector<Product> products_of(graph::Expr sum, const graph::Exprs& axes);

/// The sums of a map that may be such products.
graph::Exprs simple_sums(graph::Statement& statement);

/// `e` with values for those of the indices that are not null.
graph::Expr with_indices(graph::Expr e, std::initializer_list<std::pair<graph::Expr, graph::Expr>> replacements);

/// The least multiple of `least` in whose steps along the sum the weight's layout repeats, as far as blocks go.
std::int64_t period_of(const Product& product, std::int64_t least);

}  // namespace matfuse::plan
