// On a GPU, atomic additions to a small array queue up behind each other. So each block adds to copies of its own, in
// shared memory, and adds those to the array at its end.
#pragma once

#include "graph/ir.hpp"
#include "plan/machine.hpp"

namespace matfuse::plan {

/// Versions of a kernel whose items may add to its results. Those with copies have `shares_rows`.
graph::Region with_private_sums(graph::Function& function, graph::Statement kernel, const Machine& machine);

inline bool is_addition(const graph::Output& output) { return output.accumulates && output.combiner == graph::Op::Add; }

/// Whether the output adds to copies of its home. They lie along one more axis, which is the fastest.
inline bool adds_to_copies(const graph::Output& output) {
  return output.accumulates &&
         graph::extents_of(output.result).size() > graph::extents_of(output.result.symbol().home).size();
}

}  // namespace matfuse::plan
