#pragma once

#include "graph/ir.hpp"
#include "plan/machine.hpp"

namespace matfuse::plan {

/// To read a number that a GPU has computed, the host must wait for it. This leaves such numbers there, in arrays of
/// one element, unless the host needs them; those that it does need, it reads as late as it can, and so together.
void keep_scalars_on_device(graph::Function& function, const Machine& machine);

}  // namespace matfuse::plan
