#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// A GPU needs more threads than most outer loops have passes. This writes the loops in a body that only combine terms
/// as reductions, which a team of threads can share. It gives the extent of a long one, or null if there is none or
/// another loop is left, which every thread of the team would repeat.
graph::Expr write_loops_as_reductions(graph::Function& function, graph::Region& body);

}  // namespace matfuse::plan
