#include "loop/gpu/stage_ring.hpp"

#include "loop/gpu/nvidia.hpp"

namespace matfuse::loop {

StageRing::StageRing(int stages, Value bytes, int alignment)
    : b_(*bytes.builder),
      stages_(stages),
      bytes_(bytes),
      first_(convert(Element::I64, -(nvidia::shared_address(b_) + kBarrierRoom) & (alignment - 1)) + kBarrierRoom),
      stage_(b_.variable(b_.integer(0))),
      parity_(b_.variable(b_.integer(1, Element::U32))) {}

Value StageRing::barrier() const {
  return nvidia::shared_address(b_) + convert(Element::U32, stage_.get() * nvidia::kBarrierBytes);
}

// The first passes only fill. A stage is filled again as soon as it has been used.
void StageRing::run(Value steps, const std::function<void(Value)>& use, const std::function<void(Value, Value)>& fill) {
  b_.for_range(b_.integer(-stages_), steps, b_.integer(1), [&](Value step) {
    b_.when(step >= 0, [&] {
      use(step);
      b_.effect(Opcode::Barrier);
    });
    fill(step + stages_, step + stages_ < steps);
    const Value wraps = eq(stage_.get(), stages_ - 1);
    parity_.set(parity_.get() ^ convert(Element::U32, wraps));
    stage_.set(select(wraps, b_.integer(0), stage_.get() + 1));
  });
}

void StageRing::fill_in_bulk(Value step, Value exists, Value bytes, const std::function<void(Value)>& copy) {
  b_.when(eq(b_.emit(Opcode::ThreadIndex, {Element::I64}), 0) & exists, [&] {
    b_.when(step < stages_, [&] { nvidia::init_barrier(barrier()); });
    nvidia::expect_bytes(barrier(), convert(Element::U32, bytes));
    copy(barrier());
  });
  // Nobody may wait at a barrier that does not exist yet.
  b_.when(eq(step, stages_ - 1), [&] { b_.effect(Opcode::Barrier); });
}

void StageRing::wait_for_bulk() { nvidia::wait_for_phase(barrier(), parity_.get()); }

}  // namespace matfuse::loop
