#pragma once

#include <functional>

#include "graph/ir.hpp"
#include "plan/machine.hpp"

namespace matfuse::plan {

/// The outermost reductions that a map always evaluates.
graph::Exprs outer_reductions(const graph::Map& map);

/// Whether a value holds a reduction, at any depth, whose extent passes the test.
bool has_reduction(graph::Expr value, const std::function<bool(graph::Expr)>& test);

/// Appends kernels that reduce chunks in parallel, and changes `map` to combine their partial results.
/// The chunks depend on sizes alone, so the number of threads never changes a result.
void reduce_in_chunks(graph::Function& function, const Machine& machine, graph::Map& map, graph::Lanes lanes, int site,
                      graph::Region& kernels);

/// A reduction inside another, such as the maximum in sum(exp(x - max(x))), would be repeated in each chunk. Returns a
/// map of those, which `map` then reads. It has no outputs if there are none.
graph::Map take_inner_reductions(graph::Function& function, graph::Map& map);

}  // namespace matfuse::plan
