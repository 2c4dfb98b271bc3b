// What a kernel with lanes within an item may ask of the GPU threads that share one.
#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

inline constexpr int kLargestTeam = 1024;

/// Where a kernel interleaves its teams, neighbouring threads take neighbouring items, and a block has at least so
/// many.
inline constexpr int kFewestSideBySide = 4;

/// Whether all items reach each exchange and barrier together, so that their teams can share a warp.
bool keeps_in_step(graph::Kernel& kernel);

/// The local arrays of a kernel with lanes within an item that are as long as its span, if the thread that writes an
/// element is the only one to read it. A GPU keeps those in registers.
graph::ExprSet slices_in_registers(graph::Kernel& kernel);

/// Where several loops along the span read the same elements of an array from outside, makes them read a local copy.
void copy_repeated_slices(graph::Kernel& kernel);

}  // namespace matfuse::plan
