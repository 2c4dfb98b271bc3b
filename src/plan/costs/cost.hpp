#pragma once

#include "graph/traverse.hpp"

namespace matfuse::plan {

/// The simple instructions that one node stands for, apart from its operands.
int own_cost(graph::Expr e);

/// An estimate, as a double, of the instructions that an expression or a region runs.
/// A count that depends on a symbol in `unknown` is taken to be moderate.
graph::Expr work_of(graph::Expr value, const graph::ExprSet& unknown = {});
graph::Expr work_of(graph::Pool& pool, graph::Region& region, const graph::ExprSet& unknown);

/// A map with no more points than this is not worth a launch.
inline constexpr double kMostOnHost = 256;
bool is_tiny(const graph::Map& map);

/// Of what varies from element to element.
int element_cost(const graph::Map& map);

/// An extent as a double, or a moderate guess if it depends on `unknown` symbols.
graph::Expr count_of(graph::Expr extent, const graph::ExprSet& unknown);

}  // namespace matfuse::plan
