// The schedules for kernels that have a graph::Boxing. Each emits the kernel and the host's call, which gives 0 on
// success.
#pragma once

#include "loop/kernel_emitter.hpp"

namespace matfuse::loop {

Value launch_product(const Launcher& launcher, Value launch, graph::Kernel& kernel, const plan::Machine& machine);
/// Where an array's alignment rules a tensor map out, it launches the kernel with ordinary loads.
Value launch_with_tensor_maps(const Launcher& launcher, Value launch, graph::Kernel& kernel,
                              const plan::Machine& machine);

}  // namespace matfuse::loop
