#pragma once

#include "plan/stencils/stencil.hpp"

namespace matfuse::plan {

/// What the CPU's and the GPU's kernels for a stencil share: each pass over memory makes several steps.
class StencilSchedule {
 public:
  virtual ~StencilSchedule() = default;
  StencilSchedule(const StencilSchedule&) = delete;
  StencilSchedule& operator=(const StencilSchedule&) = delete;

  /// Whether the sizes allow it.
  graph::Expr applies() const { return applies_; }

  /// One pass, which defines `results` in place of the stages' outputs `arrays`.
  graph::Region once(const graph::Exprs& arrays, const graph::Exprs& results);
  /// The loop over passes, from the `initial` values of what is carried to its `results`.
  graph::Region repeatedly(const graph::Exprs& initial, const graph::Exprs& results);

 protected:
  using Expr = graph::Expr;
  using Exprs = graph::Exprs;
  static constexpr auto kLargest = static_cast<double>(abi::kMaxExtent);

  /// `trips`: how many steps there are in all, if the stages are the body of a loop with this `counter`.
  StencilSchedule(graph::Function& function, Stencil stencil, int site, Expr trips, Expr counter);

  virtual void name_sizes(graph::Region& region) = 0;
  virtual graph::Kernel begin_kernel() = 0;
  /// Has the kernel make one step, and write `results_`.
  virtual void add_step(graph::Kernel& kernel) = 0;
  /// Has it make `steps_` steps. `sources` are the elements that it starts from, in terms of their own axes.
  virtual void add_steps(graph::Kernel& kernel, const Exprs& sources, const Exprs& results) = 0;

  Expr largest_extent(const Dependence& dependence) const;
  void assume_for(const Dependence& dependence, Expr extent);
  Expr named(graph::Region& region, Expr value, double least = 1) const;
  void add(graph::Region& region, graph::Statement::Node node) const;
  /// Allocates an array and leaves it unwritten.
  static graph::Map blank(Expr array);

  graph::Function& function_;
  graph::Pool& pool_;
  Stencil stencil_;
  int site_;
  Expr trips_;
  Expr counter_;
  Expr applies_;
  Expr most_steps_;
  Expr steps_;
  Expr first_step_;
  graph::ExprMap<Expr> results_;  ///< What a single pass defines in place of a stage's output.
};

}  // namespace matfuse::plan
