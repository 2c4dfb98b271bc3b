#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// A total takes one kernel for its chunks and one to combine them. Where there is only one chunk, a single kernel
/// now does both, with the same result.
void join_single_chunks(graph::Function& function);

}  // namespace matfuse::plan
