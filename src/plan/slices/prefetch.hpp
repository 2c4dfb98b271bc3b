// An item that reads a slice and then works on it in cache leaves memory idle, and then waits for it.
// So its costliest map asks for the next slice meanwhile.
#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// Has `map` prefetch `read`, which moves by one element for each `lanes` of its own.
void add_prefetch(graph::Map& map, graph::Expr read, int lanes = 1);

/// For a kernel whose lanes are within an item.
void prefetch_next_item(graph::Kernel& kernel);

}  // namespace matfuse::plan
