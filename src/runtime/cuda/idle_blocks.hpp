#pragma once

#include <array>
#include <mutex>

#include "runtime/cuda/driver.hpp"

namespace matfuse::runtime {

/// Small blocks of device memory that wait for their next use on the stream that freed them. To go through the
/// driver's pool costs as much as to launch a kernel. Any thread may use it.
class IdleBlocks {
 public:
  /// A block of this size, or null.
  void* take(std::size_t bytes, Stream stream);
  /// Keeps the block, or gives it to the pool. No kernel that uses it may still be held back.
  void give(void* address, std::size_t bytes, Stream stream) noexcept;

 private:
  struct Block {
    void* address;
    std::size_t bytes;
    Stream stream;
  };
  static constexpr std::size_t kMostBlocks = 128;

  bool may_keep(std::size_t bytes, Stream stream);
  void remove(Block* block);

  std::mutex mutex_;
  std::array<Block, kMostBlocks> blocks_{};  ///< The oldest first.
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
  std::atomic<bool> has_seen_capture_ = false;
};

}  // namespace matfuse::runtime
