#pragma once

#include "loop/ir.hpp"

namespace matfuse::loop {

/// A GPU's compiler moves no load across a branch, so a thread would wait for each of them in turn wherever a routine
/// has a rare case. This moves loads up past such branches.
void overlap_loads(Function& kernel);

}  // namespace matfuse::loop
