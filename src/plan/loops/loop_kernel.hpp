#pragma once

#include "plan/loops/dependence.hpp"
#include "plan/machine.hpp"

namespace matfuse::plan {

/// The loops inside an independent one, outermost first, whose passes can all be items of the same kernel.
std::vector<graph::Loop*> nest_in(graph::Function& function, graph::Loop& loop, const Independence& independence,
                                  const Machine& machine);

/// The most passes that a loop of a nest makes, for any pass of those around it. Null if that is not known.
graph::Expr most_trips(graph::Loop& outermost, const graph::Loop& loop);

/// Whether the loop will become a kernel, where there are enough passes.
bool runs_on_gpu(graph::Function& function, graph::Loop& loop, const Machine& machine);

graph::Reducer reducer_of(graph::Op combiner);
/// What a scalar that is reduced from `initial` starts as, in a part of the passes.
graph::Expr start_of_part(graph::Op combiner, graph::Expr initial);

/// Statements that give `results` what the loop would, by a kernel with an item for each pass of the outer `depth`
/// loops of its nest. The loop must run at least once. `span` is that of lanes within an item, if it is known.
graph::Region kernel_for_loop(graph::Function& function, const graph::Statement& loop, const graph::Exprs& results,
                              graph::Lanes lanes, std::size_t depth, const Machine& machine, graph::Expr span = {});

}  // namespace matfuse::plan
