#pragma once

#include <optional>

#include "format/module.hpp"

namespace matfuse::python {

/// Where calls run. Pickles hold these numbers.
enum class Placement : std::uint8_t { Cpu, Cuda, WithArguments, Automatic, Vulkan };

constexpr Placement placement_on(Device device) {
  return device == Device::Vulkan ? Placement::Vulkan : static_cast<Placement>(device);
}
/// Nothing if it depends on the call.
constexpr std::optional<Device> device_of(Placement placement) {
  if (placement == Placement::Vulkan) return Device::Vulkan;
  return placement <= Placement::Cuda ? std::optional(static_cast<Device>(placement)) : std::nullopt;
}

}  // namespace matfuse::python
