#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// Puts an offset in place of each list of subscripts. A schedule does this for a kernel that has boxes.
void use_offsets(graph::Region& region);

}  // namespace matfuse::plan
