// In y(k) = v, the last of the points that write to one place wins. On a GPU, the points first agree on which that is.
#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// Whether it is an ordered map whose array is too large to fetch for it.
bool is_large_ordered_store(const graph::Map& map);

/// Kernels that do what such a map does.
graph::Region kernels_for_ordered_store(graph::Function& function, const graph::Map& map, int site);

}  // namespace matfuse::plan
