#pragma once

#include "graph/builder.hpp"

namespace matfuse::graph {

struct SortOrder {
  bool descends;
  bool puts_nan_first;
};

/// Whether `a` must come before `b`.
Expr precedes(Expr a, Expr b, SortOrder order);

/// A stable sort of a real array: the values and then, if wanted, their positions along the axis, from 1.
/// Constants fold, and an array in registers goes through a network without branches.
std::vector<Tensor> sort(Builder& b, const Tensor& x, int axis, SortOrder order, bool wants_positions);

}  // namespace matfuse::graph
