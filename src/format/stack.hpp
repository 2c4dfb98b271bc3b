#pragma once

#include <pthread.h>

#include <algorithm>
#include <cstdint>

namespace matfuse {

/// An address that this thread's stack may grow down to, with room left for calls that do not check it.
inline std::uintptr_t stack_limit() {
  thread_local const std::uintptr_t limit = [] {
    pthread_attr_t attributes;
    void* lowest = nullptr;
    std::size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return UINTPTR_MAX;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    // An unlimited stack would let runaway recursion take all the memory.
    constexpr std::size_t kLargestUsed = 256 << 20;
    return reinterpret_cast<std::uintptr_t>(lowest) + size - std::min(size - size / 8, kLargestUsed);
  }();
  return limit;
}

}  // namespace matfuse
