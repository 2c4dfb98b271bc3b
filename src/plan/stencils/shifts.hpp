// How far from its own position a map reads, along one axis.
#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// The positions that a map covers along an axis: `offset` and the `count - 1` after it.
struct Span {
  graph::Expr index;  ///< The map's axis that runs over them, or null if there is one position.
  graph::Expr offset;
  graph::Expr count;

  graph::Expr position() const { return index ? index + offset : offset; }
};

struct Shift {
  graph::Expr distance;  ///< As if the axis went on past its ends.
  std::int64_t least;
  std::int64_t most;
  bool wraps;  ///< Near an end of the axis, it reads from the other.
};

/// Gives what takes the place of a read, from its shift, which is missing if it has no small bound.
using ShiftVisitor = std::function<graph::Expr(graph::Expr read, const std::optional<Shift>&)>;

/// Rebuilds `value` with `visit` applied to each read of `arrays`.
graph::Expr with_shifts(graph::Expr value, const Span& span, std::size_t axis, const graph::ExprSet& arrays,
                        const ShiftVisitor& visit);

}  // namespace matfuse::plan
