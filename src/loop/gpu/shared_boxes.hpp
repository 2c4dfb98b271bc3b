// Copies of a matrix's boxes to shared memory, and the expressions that read them there.
#pragma once

#include "loop/gpu/gpu_emitter.hpp"
#include "plan/gpu/boxes.hpp"
#include "view/bits.hpp"

namespace matfuse::loop {

/// In bytes.
Expr stride_of(const plan::Box& box, const plan::Box::Axis& axis);
/// The elements from the origin to the end of the array.
Expr room_along(const plan::Box& box, const plan::Box::Axis& axis);

/// A number that is a multiple of the bytes that the box can be copied in at once. That holds for all steps of a tile.
Value alignment_of(GpuEmitter& emitter, const plan::Box& box);

/// Has a block's `threads` start to copy the box, at its origin as that is bound now, to the stage at this byte of
/// shared memory. The copies are asynchronous where the array is aligned. What lies outside the array stays as it is.
void start_copy(GpuEmitter& emitter, const plan::Box& box, Value alignment, Value stage, int threads);

/// Loads whole words, each once, and takes bits from them. It must not outlive the emitter's current scope.
class BoxReader {
 public:
  BoxReader(Emitter& emitter, const plan::BoxedMatrix& matrix, Value stage, int widest_load);

  Value emit(Expr e);
  /// A U32 of these bits, with `flips` flipped.
  Value gather(const view::Bits& bits, std::uint32_t flips = 0);
  /// The upper halves of two I32 in one word.
  Value pair(Expr first, Expr second);

 private:
  void bind_reads(Expr e);
  Value shifted(const view::Run& run);
  std::pair<Value, int> upper_half(Expr e);
  Value unit(Expr source, int bytes, int number);
  Value word(Expr source, int alignment, int number);

  Emitter& emitter_;
  Builder& b_;
  const plan::BoxedMatrix& matrix_;
  graph::ExprSet copies_;
  Value memory_;
  int widest_load_;  ///< In bytes.
  graph::ExprSet seen_;
  std::map<std::tuple<std::uint32_t, int, int>, Value> units_;
};

}  // namespace matfuse::loop
