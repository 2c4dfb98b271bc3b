// A chain of maps that read each other only near their own position along one axis, whose slices we call columns.
// A front crosses the columns, and each map follows it at a fixed distance.
#pragma once

#include "graph/ir.hpp"
#include "plan/stencils/shifts.hpp"

namespace matfuse::plan {

/// How the stages depend on each other along one axis.
struct Dependence {
  struct Read {
    graph::Expr array;
    Shift shift;
    graph::Expr reader;  ///< The result that it goes into.
  };

  std::size_t axis = 0;
  std::vector<Span> spans{};  ///< For each stage.
  std::vector<std::vector<Read>> reads{};
  std::vector<std::int64_t> reaches{};  ///< How far beyond what a step gives each stage must compute.
  std::int64_t reach = 0;               ///< The same for what the step is given.
  bool wraps = false;
};

/// An array and the versions that updates make of it, of which only recent columns are kept.
struct Field {
  graph::Expr array;
  std::int64_t lag = 0;       ///< How far behind the front a column is made,
  std::int64_t last_lag = 0;  ///< and how far when it is last used.
  int slot = -1;              ///< The loop's, if it carries this or gets it as the next value.
  bool is_next = false;
};

struct Stencil {
  std::vector<graph::Map> stages{};
  graph::Exprs carried{};
  graph::Exprs next{};    ///< The value that a step gives for each that is carried.
  graph::ExprSet kept{};  ///< The arrays that are read or carried. Other outputs go straight to memory.

  // What `analyze` finds.
  graph::Exprs assumed{};  ///< Of the sizes.
  Dependence along{};
  std::optional<Dependence> across{};  ///< Along the next faster axis, where columns can be cut into bands.
  std::vector<std::int64_t> lags{};    ///< For each stage.
  std::int64_t step_lag = 1;           ///< How far each step trails the one before.
  std::vector<Field> fields{};
  graph::ExprMap<std::size_t> field_of{};

  // What `analyze_tiles` finds, besides `assumed` and the arrays of `fields`.
  std::vector<Dependence> axes{};  ///< The fastest first.
  std::size_t inputs = 0;          ///< So many stages at the start only copy an array from outside.
};

/// Whether the stages form a stencil along `axis`, with some shift.
bool analyze(Stencil& stencil, std::size_t axis, Layout order);

/// Whether the stages form a stencil along the two fastest axes, or their only one, and have no shift along any other.
bool analyze_tiles(Stencil& stencil, Layout order);

/// Whether a stage reads `arrays` only near its own position along `axis`.
bool reads_nearby(const graph::Map& stage, std::size_t axis, const graph::ExprSet& arrays);

}  // namespace matfuse::plan
