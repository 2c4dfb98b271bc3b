// The positions of a mask's true elements, on a GPU: each one's place in the list is a running count.
#pragma once

#include "graph/ir.hpp"
#include "plan/machine.hpp"

namespace matfuse::plan {

/// Kernels that do what a call of Routine::Find does.
graph::Region kernels_for_find(graph::Function& function, const graph::LibraryCall& call, int site,
                               const Machine& machine);

}  // namespace matfuse::plan
