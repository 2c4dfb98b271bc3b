#pragma once

#include "graph/ir.hpp"
#include "plan/machine.hpp"

namespace matfuse::plan {

/// An item takes `length` neighbouring slices along one axis of the batch, and keeps them as an axis.
struct Blocking {
  int position = std::numeric_limits<int>::max();
  graph::Expr length{};
};

/// A kernel whose items each compute one slice of a run of statements. The run must have a batch.
/// `results[i]` receives the run's array `arrays[i]`. The run's checks and scalar results are left to the host.
graph::Kernel slice(graph::Function& function, const Machine& machine, const graph::Region& run,
                    const graph::Exprs& arrays, const graph::Exprs& results, Blocking blocking = {});

}  // namespace matfuse::plan
