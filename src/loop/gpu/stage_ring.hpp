#pragma once

#include "loop/builder.hpp"

namespace matfuse::loop {

/// Stages of shared memory that a block fills some steps before it uses them. Each has a barrier for bulk copies.
class StageRing {
 public:
  /// A stage has `bytes`, which is a multiple of `alignment`.
  StageRing(int stages, Value bytes, int alignment);

  /// How much shared memory it needs besides the stages.
  static int overhead(int alignment) { return alignment + kBarrierRoom; }
  /// The bytes of shared memory at which the first stage starts, and the one that is being used or filled.
  Value first() const { return first_; }
  Value current() const { return first_ + stage_.get() * bytes_; }

  /// `fill` is also run for steps past the last, which do not `exist`.
  void run(Value steps, const std::function<void(Value step)>& use,
           const std::function<void(Value step, Value exists)>& fill);
  /// In `fill`: has one thread start copies that report so many bytes to the barrier.
  void fill_in_bulk(Value step, Value exists, Value bytes, const std::function<void(Value barrier)>& copy);
  /// In `use`.
  void wait_for_bulk();

 private:
  static constexpr int kBarrierRoom = 64;
  Value barrier() const;

  Builder& b_;
  int stages_;
  Value bytes_;
  Value first_;
  Variable stage_;
  Variable parity_;
};

}  // namespace matfuse::loop
