// Which accesses of a scan's steps a GPU moves in tiles, through shared memory.
#pragma once

#include "loop/emitter.hpp"
#include "scalar/polynomial.hpp"

namespace matfuse::loop {

inline constexpr int kWordBytes = 4;
inline constexpr int kSmallestShare = 8;  ///< Of a tile, in elements for each thread.

/// What neighbouring threads run along as they move a tile.
enum class Along : std::uint8_t { Lines, Steps, CommonSteps };

/// An operand or a result that moves evenly with the steps.
struct Staged {
  Expr array;
  Expr offset;
  scalar::Affine course;
  Along along;
  Expr held{};                  ///< What its tile holds.
  Expr stored{};                ///< For a result, its element in terms of that.
  bool may_be_outside = false;  ///< A step makes the read only under a condition.
  Value tile{};
  Value bases{};  ///< Where each line starts.
  std::vector<Variable> fetched{};
};

struct Staging {
  std::vector<Staged> reads;
  std::vector<Staged> writes;
  graph::Map others;  ///< What else a step names or stores.
  Exprs invariant;    ///< Reads that are the same for all steps.
  int words = 0;      ///< The registers that the reads of a step take.
};

Staging stage_scan(graph::Kernel& kernel, graph::Loop& loop);

}  // namespace matfuse::loop
