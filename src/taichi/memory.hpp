#pragma once

#include <atomic>
#include <cstddef>

#include "taichi/handles.hpp"

namespace matfuse::taichi {

struct Memory {
  TiRuntime runtime;
  std::shared_ptr<void> data;  ///< It owns nothing if it was imported.
  std::size_t size;
  /// While device memory is mapped, the copy that the host sees.
  std::shared_ptr<void> staging{};
  std::atomic<bool> is_staged = false;
};

/// For work on the device, which a staged copy would undo when it is unmapped.
Held<Memory> hold_unmapped(TiRuntime runtime, TiMemory memory);

}  // namespace matfuse::taichi
