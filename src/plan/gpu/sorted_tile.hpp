#pragma once

#include <functional>

#include "graph/sorting.hpp"

namespace matfuse::plan {

/// Two sorted runs, one after the other. Of equal elements, those of the first go first.
struct Runs {
  using Expr = graph::Expr;
  Expr first;
  Expr middle;
  Expr end;

  /// How many of the first `merged` elements come from the first run is searched for from this count on,
  Expr fewest_of_first(Expr merged) const { return max(merged - (end - middle), 0); }
  /// by halving steps. `at` must take any position.
  Expr advance(Expr merged, Expr taken, Expr step, const std::function<Expr(Expr)>& at, graph::SortOrder order) const;
};

/// What a team does to a tile of elements in shared memory, a group of them to each thread. Its arrays are the values
/// and then perhaps the places that they were loaded to. Places are I32.
class SortedTile {
 public:
  using Expr = graph::Expr;
  using Exprs = graph::Exprs;
  /// An odd number spreads the threads over the banks.
  static constexpr int kGroup = 9;

  /// Only the first `count` places hold elements.
  SortedTile(Expr groups, Expr count, graph::SortOrder order) : groups_(groups), count_(count), order_(order) {}

  Exprs new_arrays(Element type, bool keeps_places) const;
  /// A map over the places that hold elements. It may visit the last one again.
  graph::Map for_each_place(const std::function<std::vector<graph::Output>(Expr place)>& outputs) const;
  graph::Map load(Expr values, const std::function<Expr(Expr place)>& element) const;
  graph::Map sort_groups(Expr values, const Exprs& results) const;
  /// `runs_at` gives the runs that a group's place is in.
  graph::Map merge(const Exprs& arrays, const Exprs& results, const std::function<Runs(Expr group)>& runs_at) const;

 private:
  Expr at(Expr array, Expr place) const;

  Expr groups_;
  Expr count_;
  graph::SortOrder order_;
};

}  // namespace matfuse::plan
