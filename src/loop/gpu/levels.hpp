#pragma once

#include "loop/gpu/shared_boxes.hpp"
#include "plan/products/product_tiles.hpp"

namespace matfuse::loop {

/// For each part of some numbers, the words that hold them as pairs of bfloat16.
using Pairs = std::vector<Values>;

/// The levels of a thread's terms of one group, in their order. `first` is the group's place in the tile.
Pairs levels_of(BoxReader& reader, const plan::ProductTiles& tiles, Expr row, Expr first, Expr thread);

/// Those terms' factors.
Pairs factors_of(BoxReader& reader, const plan::ProductTiles& tiles, Expr column, Expr first, Expr thread);

}  // namespace matfuse::loop
