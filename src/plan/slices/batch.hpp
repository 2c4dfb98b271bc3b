// Which axes of a run of statements are independent: each slice along them uses only the same slice of every
// array that the run defines.
#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

struct Batch {
  graph::Exprs extents;
  /// For each axis of an array or a map: the position of its extent in `extents`, or -1.
  graph::ExprMap<std::vector<int>> array_axes;
  std::unordered_map<const graph::Map*, std::vector<int>> map_axes;
};

/// Has no extents where there is no such axis, or the statements cannot run inside a kernel.
Batch find_batch(graph::Region& run);

}  // namespace matfuse::plan
