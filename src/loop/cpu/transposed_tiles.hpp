#pragma once

#include "loop/kernel_emitter.hpp"

namespace matfuse::loop {

/// The operands of a tiled CPU kernel that are contiguous along its second counter. Each tile of them is transposed
/// in registers into a buffer, so that the lanes, which run along the first counter, need not gather.
class TransposedTiles {
 public:
  TransposedTiles(KernelEmitter& emitter, graph::Kernel& kernel);

  int side() const { return side_; }

  /// Reads the tile that starts at these values of the first two counters.
  void fill(Value first_row, Value first_column);
  /// Makes the emitter take those operands from the buffers, for the counters as they are bound now.
  void bind_reads();

 private:
  void fill_block(Expr read, Value buffer, Value row, Value column, int lanes);
  /// A cache line more than a tile's side, so that its columns fall in different sets.
  int pitch(Expr read) const { return side_ + 64 / size_of(read.type()); }

  KernelEmitter& emitter_;
  const graph::Kernel& kernel_;
  std::vector<std::pair<Expr, Value>> buffers_;
  int side_ = 128;
  Value first_row_;
  Value first_column_;
};

}  // namespace matfuse::loop
