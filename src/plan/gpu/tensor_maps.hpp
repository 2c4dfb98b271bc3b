// Arguments that a kernel reads through Hopper's tensor maps. A block takes a tile of items, and one bulk copy brings
// the box that they read to shared memory, with any halo.
#pragma once

#include "graph/ir.hpp"
#include "plan/machine.hpp"

namespace matfuse::plan {

/// The host can compute all of it, but for the origin.
struct TensorBox {
  graph::Expr array;
  std::vector<std::size_t> axes{};  ///< Of the array, the contiguous one first. The two lists below have that order.
  graph::Exprs origin{};            ///< Where the counters are those of a tile's first item.
  graph::Exprs extents{};
  /// For im2col, how many places of the window a tile has. The extents are then the channels and the window, and each
  /// element of the window takes a copy of its own.
  std::int64_t pixels = 0;
  graph::Expr swizzle_bytes{};
  graph::Expr copies{};
  graph::Expr copy_bytes{};
  graph::Expr copy_pitch{};
  graph::Expr offset{};  ///< In a stage of shared memory.
  graph::Expr shared{};  ///< Stands for that memory, with one subscript.
};

struct TensorTiles {
  /// A swizzle repeats after so many bytes.
  static constexpr int kAlignment = 1024;
  /// How many tiles are in shared memory, or on their way there.
  static constexpr int kStages = 2;

  graph::Exprs places;  ///< For each counter, a counter of its place in the tile.
  std::vector<TensorBox> boxes;
  graph::Region body;  ///< The kernel's, with reads of the boxes.
  graph::Expr stage_bytes;
  graph::Expr fits;  ///< Whether the boxes are small enough.
};

/// By the kernel's Boxing.
TensorTiles tensor_tiles_of(const graph::Kernel& kernel);

/// Gives a version with boxes to the maps outside loops that read an argument whose view is a tensor map, before
/// another schedule takes them. A box of one element asks for ordinary loads.
void map_tensors_as_asked(graph::Function& function, const Machine& machine);
/// The same for loops and the kernels that they have become, and for maps that are known to gain although nobody asked.
void map_other_tensors(graph::Function& function, const Machine& machine);

}  // namespace matfuse::plan
