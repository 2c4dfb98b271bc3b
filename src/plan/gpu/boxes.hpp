// The parts of its arrays that one tile of a matrix reads, as boxes in a GPU block's shared memory.
#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// Cuts an index into a count of tiles and a place within one.
struct TileAxis {
  graph::Expr index;
  graph::Expr tile;
  graph::Expr place;  ///< A counter, whose bound is a constant.

  int length() const { return static_cast<int>(place.symbol().bound.integer().value()); }
};

struct Box {
  /// Of a bulk copy's place in shared memory, and of the lines that it can take, in bytes.
  static constexpr std::int64_t kAlignment = 128;
  static constexpr std::int64_t kLongestPiece = 2048;

  /// Its `extent` elements lie `step` apart along this axis of the array.
  struct Axis {
    std::size_t axis;
    std::int64_t step;
    std::int64_t extent;
    graph::Expr tile;  ///< The count of tiles that moves it.
  };
  graph::Expr array;
  graph::Exprs origin;  ///< The subscripts of its first element, which may depend on the tile.
  Axis places;          ///< Along a line, which is contiguous if the array is dense.
  Axis lines;
  bool runs_down;        ///< Whether a line holds a column of the tile.
  std::int64_t granule;  ///< Up to 16: the bytes of which every line is a multiple, and by which tiles move along it.
  std::int64_t offset;   ///< In shared memory, in bytes.
  std::int64_t pitch;    ///< From line to line there.
  std::int64_t pieces;   ///< How many bulk copies it takes. Only a box of one line may take several.
  graph::Expr copy;      ///< Stands for that memory, with one subscript.
};

struct BoxedMatrix {
  std::vector<Box> boxes;
  /// Reads the boxes' copies, and other arrays by their offsets, within their bounds. It is safe to compute at
  /// any place of a tile that exists, but has no meaning past the matrix's end.
  graph::Expr element;
  std::int64_t end;

  graph::ExprSet copies() const;
};

/// Whether no read is left out for some elements, as those of a concatenation are. Only then are boxes safe.
bool reads_always(graph::Expr element);

/// The boxes lie from `offset` on. Threads that read `access_bytes` each, from 8 rows at once, meet in no bank.
BoxedMatrix in_boxes(graph::Expr element, const TileAxis& row, const TileAxis& column, std::int64_t offset = 0,
                     int access_bytes = 4);

/// `e` with values for symbols or indices, and with all that is a multiple of a divisor taken out of its quotient.
graph::Expr separated(graph::Expr e, std::initializer_list<std::pair<graph::Expr, graph::Expr>> replacements);

}  // namespace matfuse::plan
