// Sorting on a GPU. In each pass every element finds its own place: in the first by counting within a short run, and in
// the others by a search in the run that its own merges with.
#pragma once

#include "graph/ir.hpp"
#include "plan/machine.hpp"

namespace matfuse::plan {

/// Kernels that do what a call of Routine::Sort does.
graph::Region kernels_for_sort(graph::Function& function, const graph::LibraryCall& call, int site,
                               const Machine& machine);
/// Likewise for Routine::Select.
graph::Region kernels_for_select(graph::Function& function, const graph::LibraryCall& call, int site,
                                 const Machine& machine);

}  // namespace matfuse::plan
