#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// The stretch of a loop that is clear of its borders: there, the tests for the edges of a slice, a shift or a clamped
/// index all come out one way, and the indices are in range.
struct Interior {
  graph::Expr begin;
  graph::Expr end;
  graph::ExprMap<graph::Expr> facts;  ///< What those tests and clamps come to.
};

/// Of a loop of `variable` up to `extent`, whose body evaluates `values` and defines `inner`. If it `may_be_small`, it
/// also ends at the places that cannot be shown to lie near the end.
Interior find_interior(const graph::Exprs& values, graph::Expr variable, graph::Expr extent,
                       const graph::ExprSet& inner = {}, bool may_be_small = false);
/// The scalars that a region evaluates.
graph::Exprs values_in(graph::Region& region);
/// Along a kernel's first counter.
Interior find_interior(graph::Kernel& kernel);

}  // namespace matfuse::plan
