#pragma once

#include <cstdint>

namespace matfuse::python {

/// Where calls run. The first two are as in Device, and pickles hold these numbers.
enum class Placement : std::uint8_t { Cpu, Cuda, WithArguments, Automatic };

}  // namespace matfuse::python
