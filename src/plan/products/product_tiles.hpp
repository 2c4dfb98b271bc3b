// How a GPU's tensor cores multiply by a view. All of it follows from the expression for a weight.
//
// A block takes a tile of rows, and goes along the sum in steps. It copies the bytes of a step to shared memory as they
// lie, and each warp takes a share of them. Weights that have one scale form a group, whose levels are multiplied as
// bfloat16, which hold them exactly. The group's sums are then scaled, and added up in single.
#pragma once

#include "plan/gpu/boxes.hpp"
#include "plan/products/product.hpp"
#include "view/bits.hpp"

namespace matfuse::plan {

/// The shape of a warp's product instruction. Each row, and each column, is spread over a quad of threads.
inline constexpr int kFragmentRows = 16;
inline constexpr int kFragmentColumns = 8;
inline constexpr int kQuad = 4;

/// How a thread turns codes into pairs of bfloat16.
struct Coding {
  enum class Kind : std::uint8_t {
    Whole,       ///< level = code - zero, with a code of up to 7 bits.
    SignedByte,  ///< level = code
    Table,       ///< level = table[code], with a code of up to 4 bits.
    Single,      ///< It computes each level, and cuts that into parts.
  };
  Kind kind = Kind::Single;
  graph::Expr code{};  ///< An integer. For Single, the first one that the level comes from, if any.
  int width = 0;       ///< How many of its bits count.
  graph::Expr zero{};
  graph::Exprs table{};

  /// How many codes are decoded together, from one word.
  int together() const { return kind == Kind::Table ? 4 : 2; }
  int spacing() const { return kind == Kind::Table ? 4 : 16; }
};

struct ProductTiles {
  TileAxis rows;
  TileAxis columns;
  TileAxis terms;
  int row_warps;   ///< How many warps share a block's rows,
  int term_warps;  ///< and how many the terms of a step.
  BoxedMatrix weights{};
  BoxedMatrix factors{};
  int stages = 0;  ///< How many steps are in shared memory, or on their way there.

  /// A weight is scale * level + offset. The last may be null.
  graph::Expr scale{};
  graph::Expr level{};
  graph::Expr offset{};
  Coding coding{};
  int group = 0;  ///< 16 or 32 weights.

  /// The threads of a quad take the terms of a group in turn, so many at a time.
  int run = 0;
  /// A thread's own terms in the order in which it multiplies them, which makes the codes cheapest to extract.
  std::vector<int> order{};

  int threads() const { return row_warps * term_warps * kQuad * kFragmentColumns; }
  int rows_per_warp() const { return rows.length() / row_warps; }
  int groups_per_warp() const { return terms.length() / term_warps / group; }
  std::int64_t stage_bytes() const { return factors.end; }
  /// Where in its group a thread's own term lies.
  graph::Expr place_of(graph::Expr thread, int term) const {
    const int turn = term / run;
    return (thread + turn * kQuad) * run + term % run;
  }
  /// At a place of the tile.
  graph::Expr at(graph::Expr e, graph::Expr row, graph::Expr term) const {
    return separated(e, {{rows.place, row}, {terms.place, term}});
  }
  view::Bits code_at(graph::Expr row, graph::Expr term) const;
};

/// Null if the weights' blocks do not lie along the sum, or their bytes in no boxes.
std::optional<ProductTiles> tiles_for(const Product& product, int row_warps);

/// A kernel whose Boxing is Product has a counter for the rows and, unless there is only one, for the columns. It first
/// names the sum over all whole groups. The Boxing's tile holds `row_warps`.
Product product_in(const graph::Kernel& kernel);

}  // namespace matfuse::plan
