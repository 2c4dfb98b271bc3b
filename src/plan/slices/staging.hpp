#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// With lanes across items, each lane's own slice of `span` elements would be gathered and scattered. This moves
/// such slices through local arrays, by transposing copies.
void stage_slices(graph::Kernel& kernel, graph::Expr span);

}  // namespace matfuse::plan
