#pragma once

#include "loop/builder.hpp"

namespace matfuse::loop::math {

/// A GPU's own quotients and roots each test for hard cases and branch. These give the same bits with one branch for
/// all lanes, and share the reciprocal of a common divisor. They are null where they would gain nothing.
Value divide_on_gpu(Value x, Value y);
Value root_on_gpu(Value x);

}  // namespace matfuse::loop::math
