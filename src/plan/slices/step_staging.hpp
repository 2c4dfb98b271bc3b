#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// With lanes across items, a loop that steps along the contiguous axis of an operand would gather at each step.
/// This runs such loops in blocks of steps, and transposes each block's elements into a local array first.
void stage_steps(graph::Function& function, graph::Kernel& kernel);

}  // namespace matfuse::plan
