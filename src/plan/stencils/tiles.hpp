#pragma once

#include <array>

#include "plan/machine.hpp"
#include "plan/stencils/stencil_schedule.hpp"

namespace matfuse::plan {

/// Builds a GPU's kernel for a stencil. A block holds a tile of each array in its threads' registers for several steps,
/// after which all but a halo is still right. An item is one element, and gets its neighbours' values by Op::Shifted.
/// A vector has a tile for each warp.
class Tiles final : public StencilSchedule {
 public:
  Tiles(graph::Function& function, const Machine& machine, Stencil stencil, int site, Expr trips, Expr counter);

 private:
  struct Axis {
    Expr extent;
    Expr position;  ///< Of the item's element, which may lie outside the arrays.
    int side = 1;   ///< Of a tile.
    Expr widest{};  ///< The extent of all that is read too, which may be larger than the results.
    Expr halo{};
    Expr within{};                        ///< The item's place in its tile.
    Expr origin{};                        ///< Of the item's tile.
    std::array<Expr, 2> outer_origins{};  ///< Of the block's first and last tiles.
  };
  /// Where a stage's or an array's elements are for the item, and whether there is one.
  struct Place {
    Exprs indices;
    Expr exists;
  };

  void name_sizes(graph::Region& region) override;
  graph::Kernel begin_kernel() override;
  void add_step(graph::Kernel& kernel) override;
  void add_steps(graph::Kernel& kernel, const Exprs& sources, const Exprs& results) override;

  std::size_t tiled_axes() const { return std::min<std::size_t>(axes_.size(), 2); }
  int step_cost() const;
  int exchanged_bytes() const;
  void choose_shape(const Machine& machine);
  int best_steps() const;
  Expr halo_for(std::size_t axis, Expr steps) const;
  Expr columns_in_block() const;
  Place place_of(const std::function<Span(const Dependence&)>& span_along) const;
  Place place_in(Expr array) const;
  Expr with_neighbours(graph::Region& region, Expr value, std::size_t stage, const Place& place);
  Expr let(graph::Region& region, Expr value) const;
  void add_stage(graph::Region& region, std::size_t stage);
  void store(graph::Region& region, Expr result, Exprs at, Expr value, Expr exists);
  static Expr wrapped(const Axis& axis, Expr position);
  void place_items(graph::Kernel& kernel);

  std::vector<Axis> axes_;  ///< The fastest first.
  std::array<int, 2> held_{};
  Expr is_owned_;  ///< Whether the item's element is not in the halo.
  graph::ExprMap<Expr> elements_;
  graph::ExprMap<Expr> neighbours_;
};

}  // namespace matfuse::plan
