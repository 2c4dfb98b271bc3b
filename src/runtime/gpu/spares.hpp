#pragma once

#include <array>
#include <atomic>

namespace matfuse::runtime {

/// Blocks of one kind that are costly to make and that nothing uses. Any thread may take one.
class Spares {
 public:
  /// Null if there is none.
  void* take() {
    for (std::atomic<void*>& place : places_) {
      if (void* block = place.load(std::memory_order_relaxed) != nullptr ? place.exchange(nullptr) : nullptr)
        return block;
    }
    return nullptr;
  }

  /// Whether there was room for it.
  bool give(void* block) {
    for (std::atomic<void*>& place : places_) {
      if (void* empty = nullptr; place.compare_exchange_strong(empty, block)) return true;
    }
    return false;
  }

 private:
  std::array<std::atomic<void*>, 32> places_{};
};

}  // namespace matfuse::runtime
