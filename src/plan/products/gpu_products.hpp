#pragma once

#include "graph/ir.hpp"
#include "plan/machine.hpp"

namespace matfuse::plan {

/// Makes kernels for the tensor cores of the products with views, and of what follows them element by element.
void tile_gpu_products(graph::Function& function, const Machine& machine);

}  // namespace matfuse::plan
