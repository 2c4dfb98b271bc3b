// Fourier transforms as a GPU's library takes them: complex numbers are pairs, and real data has half a spectrum.
#pragma once

#include <array>

#include "runtime/libraries/routines.hpp"

namespace matfuse::runtime {

/// The numbers of a call to abi::Routine::Transform.
struct Transform {
  explicit Transform(const RoutineCall& call);
  bool operator==(const Transform&) const = default;

  std::int64_t points() const { return lengths[0] * lengths[1] * lengths[2]; }
  /// How much of the first axis the complex side holds.
  std::int64_t kept() const;

  bool is_single;
  abi::Direction direction;
  bool is_batch_first;
  std::int64_t batch;
  int rank;
  std::array<std::int64_t, abi::kMostTransformedAxes> lengths{1, 1, 1};
};

void transform_on_host(const RoutineCall& call);

}  // namespace matfuse::runtime
