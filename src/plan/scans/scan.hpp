// A recurrence along one axis, for each of any number of independent lines: a map whose points also have a state.
// Running sums, filters and many of users' loops have this form, in which producers and consumers fuse by substitution.
#pragma once

#include <optional>

#include "graph/traverse.hpp"
#include "plan/machine.hpp"

namespace matfuse::plan {

struct Scan {
  /// A scalar that each line carries. Its symbol is the value before a step; in a final, that after the last.
  struct State {
    graph::Expr symbol;
    graph::Expr initial;
    graph::Expr next;
  };

  graph::Exprs lines;  ///< Counters.
  graph::Expr step;    ///< A counter too.
  std::vector<State> states;
  std::vector<graph::Output> stores;  ///< Made at each step. Each fills a new array.
  std::vector<graph::Output> finals;  ///< Made at the end of a line. They fill new arrays, or name scalars.
  std::int64_t lead = 0;              ///< So many steps at the start only pass on elements that were there before.

  graph::Expr steps() const { return step.symbol().bound; }
  graph::Expr line_count() const;
  /// The symbol of a new state, whose next value `next` makes from it.
  graph::Expr add_state(graph::Expr initial, const std::function<graph::Expr(graph::Expr)>& next);
  void for_each_value(const graph::ExprVisitor& visit);
};

/// What a nest of loops computes, if that is a scan. Results that are not in `used` may be left out.
std::optional<Scan> as_scan(graph::Function& function, graph::Loop& nest, const graph::ExprSet& used);

/// A counted loop that carries only scalars as a single line, whose states are those scalars in their order.
std::optional<Scan> as_steps(graph::Function& function, graph::Loop& loop);

/// Statements that define the scan's results.
graph::Region kernel_for_scan(graph::Function& function, const Scan& scan, int site, const Machine& machine);

inline constexpr std::int64_t kStepsAhead = 32;
/// One GPU kernel with a thread for each line, which fetches so many steps ahead, or none. The lines may differ in
/// length.
graph::Region kernel_across_lines(graph::Function& function, Scan scan, int site, std::int64_t steps_ahead);

/// Whether lanes run across the lines of a scan. The body is then a loop of maps with perhaps a map after it, and
/// `span` is how many neighbouring lines advance together on a CPU, or how many steps are fetched ahead on a GPU.
inline bool is_scan(const graph::Kernel& kernel) {
  return kernel.lanes == graph::Lanes::AcrossItems && kernel.span && !kernel.shares_rows;
}

}  // namespace matfuse::plan
