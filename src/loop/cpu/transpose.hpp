#pragma once

#include "loop/builder.hpp"

namespace matfuse::loop {

/// Of as many vectors as each has lanes.
void transpose(Values& rows);

}  // namespace matfuse::loop
