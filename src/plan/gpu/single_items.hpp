// Kernels of one item that only evaluates expressions. They cost nothing but their launch, so there should be few.
#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// An array of one element, through which a kernel can give a value like `model`.
graph::Expr cell_for(graph::Expr model);

/// The body of such a kernel, and null for any other statement.
graph::Map* single_item(graph::Statement& statement);

/// Appends a kernel to the host's statements. A single item joins the last kernel, if that is one too.
void append_kernel(graph::Region& region, graph::Statement kernel);

/// Removes the results of single items that nothing uses.
void prune_single_items(graph::Function& function);

}  // namespace matfuse::plan
