#pragma once

#include "loop/gpu/encoded_maps.hpp"
#include "loop/gpu/gpu_emitter.hpp"
#include "loop/gpu/stage_ring.hpp"
#include "plan/gpu/boxes.hpp"

namespace matfuse::loop {

/// Takes a block through the steps of a tile, with the boxes of the next steps already on their way to shared memory.
/// On Hopper, one thread copies them through tensor maps where the arrays allow that. Otherwise all threads copy.
class BoxPipeline {
 public:
  struct Stages {
    int count;
    std::int64_t bytes;  ///< Of each.
  };
  BoxPipeline(const Launcher& launcher, Value launch, GpuEmitter& emitter, std::vector<plan::Box> boxes, Stages stages,
              int threads);

  /// Runs `body` with the byte at which the step's stage starts, while `step` counts the steps.
  void run(Expr step, const std::function<void(Value stage)>& body);
  /// Once it has run, the stages' memory is free.
  Value memory() const;
  /// Of shared memory in all, if so many are then used.
  std::int64_t shared_bytes(std::int64_t used_later) const;
  /// What the launch passes last. Nothing may be captured afterwards.
  Values trailing_words() const;

 private:
  Value encode(const Launcher& launcher);
  void copy_in_bulk(Value barrier);

  GpuEmitter& emitter_;
  Builder& b_;
  std::vector<plan::Box> boxes_;
  Stages stages_;
  int threads_;
  std::optional<EncodedMaps> maps_;
  Value map_address_;
  Value uses_maps_;
  StageRing ring_;
};

}  // namespace matfuse::loop
