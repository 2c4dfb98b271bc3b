#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// What an I64 expression never exceeds, whatever values the `varying` symbols take, in terms of the others. Or null.
graph::Expr upper_bound(graph::Expr value, const graph::ExprSet& varying);

}  // namespace matfuse::plan
