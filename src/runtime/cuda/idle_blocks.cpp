#include "runtime/cuda/idle_blocks.hpp"

#include <algorithm>
#include <span>

#include "runtime/cuda/api.hpp"

namespace matfuse::runtime {
namespace {

constexpr std::size_t kLargestBlock = 8 << 20;
constexpr std::size_t kMostBytes = 64 << 20;
/// CU_STREAM_PER_THREAD, which names another stream on each thread.
constexpr std::uintptr_t kPerThreadStream = 2;

}  // namespace

bool IdleBlocks::may_keep(std::size_t bytes, Stream stream) {
  if (bytes > kLargestBlock || reinterpret_cast<std::uintptr_t>(stream) == kPerThreadStream) return false;
  // A caller's graph owns what is allocated while it is captured, and we could not tell those blocks from others.
  int is_capturing = 0;
  if (stream != nullptr && (Cuda::get().api().is_capturing.unchecked(stream, &is_capturing) != 0 || is_capturing != 0))
    has_seen_capture_ = true;
  return !has_seen_capture_;
}

void IdleBlocks::remove(Block* block) {
  bytes_ -= block->bytes;
  std::copy(block + 1, blocks_.data() + count_--, block);
}

// The lowest address, so that a call which comes again gets the same memory, and can replay its graph.
void* IdleBlocks::take(std::size_t bytes, Stream stream) {
  if (!may_keep(bytes, stream)) return nullptr;
  const std::lock_guard lock(mutex_);
  Block* best = nullptr;
  for (Block& block : std::span(blocks_).first(count_)) {
    if (block.bytes == bytes && block.stream == stream && (best == nullptr || block.address < best->address))
      best = &block;
  }
  if (best == nullptr) return nullptr;
  void* address = best->address;
  remove(best);
  return address;
}

void IdleBlocks::give(void* address, std::size_t bytes, Stream stream) noexcept {
  const auto release = [&](void* block) { Cuda::get().api().release.unchecked(block, stream); };
  if (!may_keep(bytes, stream)) return release(address);
  const std::lock_guard lock(mutex_);
  while (count_ == kMostBlocks || bytes_ + bytes > kMostBytes) {
    // Another block's stream may have been destroyed since.
    Block* end = blocks_.data() + count_;
    Block* oldest = std::ranges::find(blocks_.data(), end, stream, &Block::stream);
    if (oldest == end) return release(address);
    release(oldest->address);
    remove(oldest);
  }
  blocks_[count_++] = {address, bytes, stream};
  bytes_ += bytes;
}

}  // namespace matfuse::runtime
