#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

inline constexpr int kLargestTeam = 1024;

/// The local arrays of a kernel with lanes within an item that are as long as its span, if the thread that writes an
/// element is the only one to read it. A GPU keeps those in registers.
graph::ExprSet slices_in_registers(graph::Kernel& kernel);

}  // namespace matfuse::plan
