#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// Reorders the passes of an independent loop over x(:) to visit the elements as they lie, if that spares it divisions.
void pass_in_memory_order(graph::Function& function, graph::Loop& loop);

}  // namespace matfuse::plan
