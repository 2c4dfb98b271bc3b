// Simple instructions, as `work_of` counts them, but as a number for one call and with shared values counted once.
#pragma once

#include "plan/costs/call_values.hpp"

namespace matfuse::plan {

/// These also tell `values` what the scalars are that they pass.
double instructions_in(const graph::Map& map, CallValues& values);
double instructions_in(graph::Region& item, CallValues& values);

}  // namespace matfuse::plan
