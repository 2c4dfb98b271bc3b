#pragma once

#include "plan/machine.hpp"
#include "plan/stencils/stencil_schedule.hpp"

namespace matfuse::plan {

/// Builds the kernel of a stencil. Its item is a strip of columns, which a front crosses. At each position of the
/// front, each stage of each step computes one column. Strips recompute the halo that they share, so they are
/// independent.
class Wavefront final : public StencilSchedule {
 public:
  Wavefront(graph::Function& function, const Machine& machine, Stencil stencil, int site, Expr trips, Expr counter);

 private:
  /// How one axis is cut up.
  struct Cut {
    Expr extent;
    Expr width;
    Expr first;  ///< Of the current item.
  };
  /// Where and when a map runs.
  struct Place {
    Expr lag;
    Expr step;
    Expr halo;
    Expr band_halo;
  };

  void choose_sizes(const Machine& machine);
  Exprs ring_extents(const Field& field, Expr steps, Expr band) const;
  Expr ring_bytes(Expr steps, Expr band) const;
  Expr carried_depth(Expr steps) const;
  void name_sizes(graph::Region& region) override;
  graph::Kernel begin_kernel() override;
  void add_step(graph::Kernel& kernel) override;
  void add_steps(graph::Kernel& kernel, const Exprs& sources, const Exprs& results) override;
  void cross(graph::Kernel& kernel, const std::function<void(graph::Region&)>& at_front);
  Expr ring_element(Expr array, Exprs indices, Expr lag, Expr step);
  void add_column(graph::Region& region, graph::Map map, const Span& span, const Span& band_span, const Place& place);
  void prefetch(graph::Map& stage, Exprs streams, Expr step) const;
  void add_stages(graph::Region& region, Expr step, const Exprs& sources);
  void add_copy(graph::Region& region, Expr to, Expr value, Expr model, const Place& place);

  Expr work_;  ///< Of one step.
  Cut strips_;
  Cut bands_;
  Expr front_;
  Expr position_;                ///< How far the front has come.
  Exprs rings_;                  ///< For each field.
  graph::ExprMap<Expr> phases_;  ///< The position modulo each depth of ring.
};

}  // namespace matfuse::plan
