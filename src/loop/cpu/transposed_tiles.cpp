#include "loop/cpu/transposed_tiles.hpp"

#include "loop/cpu/transpose.hpp"
#include "loop/lanes.hpp"
#include "plan/access.hpp"
#include "scalar/rewrite.hpp"

namespace matfuse::loop {

TransposedTiles::TransposedTiles(KernelEmitter& emitter, graph::Kernel& kernel) : emitter_(emitter), kernel_(kernel) {
  constexpr std::size_t kMostBuffers = 4;
  if (!kernel.is_tiled) return;
  graph::ExprSet seen;
  int bytes = 0;
  // A read on one side of a Cond may be out of range for other items of the tile.
  const auto find = [&](Expr e) {
    const bool is_plain_read = e.is(graph::Kind::Read) && e[1]->traits == 0 && e.type() != Element::Bool;
    if (is_plain_read && buffers_.size() < kMostBuffers &&
        plan::stride_along(e[1], kernel.counters[0]) == plan::Stride::Other &&
        plan::stride_along(e[1], kernel.counters[1]) == plan::Stride::Unit) {
      buffers_.emplace_back(e, Value());
      bytes += size_of(e.type());
    }
    return !e.is(graph::Kind::Cond) && !e.is(graph::Kind::Reduce);
  };
  for (const Expr value : values_in(kernel.body)) scalar::walk(value, seen, find);
  // Memory is quick only in runs of about a kilobyte, so the tiles are as large as a part of the second cache allows.
  constexpr int kMostBytes = 256 << 10;
  while (bytes > 0 && 4 * side_ * side_ * bytes <= kMostBytes) side_ *= 2;
  for (auto& [read, buffer] : buffers_) buffer = emitter.reserve_scratch(side_ * pitch(read) * size_of(read.type()));
}

void TransposedTiles::fill_block(Expr read, Value buffer, Value row, Value column, int lanes) {
  Builder& b = emitter_.builder();
  Values rows;
  on_vector(b, column, emitter_.emit(kernel_.extents[1]), lanes, [&](Value columns) {
    for (int k = 0; k < lanes; ++k) {
      emitter_.with(kernel_.counters[1], columns, [&] {
        emitter_.bind(kernel_.counters[0], min(row + k, emitter_.emit(kernel_.extents[0] - 1)));
        rows.push_back(b.splat(emitter_.emit(read), lanes));
      });
    }
  });
  transpose(rows);
  const Value corner = (column - first_column_) * pitch(read) + row - first_row_;
  for (int k = 0; k < lanes; ++k) b.store(buffer, b.ramp(corner + k * pitch(read), b.integer(1), lanes), rows[k]);
}

void TransposedTiles::fill(Value first_row, Value first_column) {
  Builder& b = emitter_.builder();
  first_row_ = first_row;
  first_column_ = first_column;
  const auto blocks = [&](Value first, Expr extent, int lanes, const std::function<void(Value)>& body) {
    b.for_range(first, min(first + side_, emitter_.emit(extent)), b.integer(lanes), body);
  };
  for (const std::pair<Expr, Value>& entry : buffers_) {
    const int lanes = b.machine().vector_bytes() / std::max(size_of(entry.first.type()), 4);
    blocks(first_row, kernel_.extents[0], lanes, [&](Value row) {
      emitter_.looking_ahead(kernel_.counters[0], lanes, [&] {
        blocks(first_column, kernel_.extents[1], lanes,
               [&](Value column) { fill_block(entry.first, entry.second, row, column, lanes); });
      });
    });
  }
}

void TransposedTiles::bind_reads() {
  for (const auto& [read, buffer] : buffers_) {
    const Value offset = (emitter_.emit(kernel_.counters[1]) - first_column_) * pitch(read) - first_row_ +
                         emitter_.emit(kernel_.counters[0]);
    emitter_.bind(read, emitter_.builder().load(read.type(), buffer, offset));
  }
}

}  // namespace matfuse::loop
