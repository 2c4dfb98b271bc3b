#pragma once

#include "plan/costs/call_values.hpp"
#include "plan/machine.hpp"

namespace matfuse::plan {

/// What a call is likely to cost.
struct Estimate {
  double work_seconds = 0;
  double launches = 0;
  double launch_seconds = 0;  ///< With the waits.
  double moved_bytes = 0;     ///< Between host and device.
  double move_seconds = 0;

  double seconds() const { return work_seconds + launch_seconds + move_seconds; }
};

struct Circumstances {
  std::span<const mf_array> arguments;
  Device results;  ///< Where they are wanted.
  int threads;
};

/// For a function that has been planned for `machine`. It rests on fixed rates and measures nothing, so a call always
/// gets the same answer.
Estimate estimate(graph::Function& function, const Machine& machine, const Circumstances& call, CallValues& values);

}  // namespace matfuse::plan
