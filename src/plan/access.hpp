// How a kernel's loops move through memory.
#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

struct Access {
  graph::Expr array;
  graph::Expr offset;
  graph::Exprs loops;  ///< The indices of the maps and reductions around it.
};

/// The reads and writes of a region whose accesses are not flattened yet.
std::vector<Access> accesses_in(graph::Region& region);

enum class Stride : std::uint8_t { None, Unit, Other };
/// A stride that is 0 or 1 at run time, as implicit expansion gives, counts as Unit.
Stride stride_along(graph::Expr offset, graph::Expr variable);

/// Whether it is a copy that leaves every element at its offset.
bool is_reshape(const graph::Map& map);

/// Puts first the counter along which most accesses are contiguous, and decides whether to tile.
void order_counters(graph::Kernel& kernel, Layout order);

/// The extent of the inner loop that lanes should share, or null if they should run across items.
/// A GPU `takes_pairs`: the parts of complex numbers count as contiguous.
graph::Expr span_for_lanes(graph::Kernel& kernel, bool takes_pairs = false);

}  // namespace matfuse::plan
