// How a loop's iterations are dealt to vector lanes.
#pragma once

#include "graph/ir.hpp"
#include "loop/builder.hpp"

namespace matfuse::loop {

inline constexpr int kMostLanes = 64;

struct Width {
  int narrow = 1;         ///< One register of the widest element.
  int wide = 1;           ///< Several registers, to keep the pipelines full.
  bool is_heavy = false;  ///< The body is too large to be worth a second copy without masks.
};

/// For a loop whose body evaluates `values`.
Width choose_width(const plan::Machine& machine, const graph::Exprs& values);

/// Whether a map is so short that it is written out, as where a vector goes from registers to memory.
bool is_unrolled(const graph::Map& map);

/// Where whole vectors should start: at a multiple of `elements` after `-offset`.
struct Alignment {
  graph::Expr offset{};
  int elements = 1;
};
/// So that the first store of a map fills cache lines, if it runs along `variable`.
Alignment alignment_for(const graph::Map& map, graph::Expr variable);

/// Runs `body` once, on the indices from `first` on, with the lanes past `end` masked.
void on_vector(Builder& b, Value first, Value end, int lanes, const std::function<void(Value)>& body);
/// How many steps of a GPU thread's loop to write out, so that their loads overlap.
int steps_in_flight(const graph::Exprs& values, int lanes);
/// Runs `body` for each index in [begin, end), `steps` at a time while they fit.
void for_unrolled(Builder& b, Value begin, Value end, int steps, const std::function<void(Value)>& body);
/// Runs `body` on whole vectors from `next` on, as long as they fit before `end`.
void for_whole_vectors(Builder& b, const Variable& next, Value end, int lanes, const std::function<void(Value)>& body);
/// Runs `body` on vectors from `next` up to `end`, with the lanes past it masked.
void for_masked_vectors(Builder& b, const Variable& next, Value end, int lanes, const std::function<void(Value)>& body);

}  // namespace matfuse::loop
