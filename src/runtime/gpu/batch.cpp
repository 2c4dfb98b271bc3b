#include "runtime/gpu/batch.hpp"

#include <algorithm>
#include <utility>

#include <limits>
#include "format/abi.hpp"

namespace matfuse::runtime {
namespace {

// Divisible by the periods in which loops are likely to rotate their arrays.
constexpr std::size_t kMostSteps = 120;
constexpr std::size_t kMostIdleBytes = 64 << 20;
constexpr std::size_t kMostIdleBlocks = 64;

thread_local Batch* current = nullptr;

}  // namespace

// A printing callback may launch again.
Batch::Batch(DeviceCode& code, Stream stream) : code_(code), stream_(stream), outer_(current) {
  flush();
  current = this;
}

Batch::~Batch() {
  current = outer_;
  release_blocks();
}

void Batch::release_blocks() noexcept {
  for (const Block& block : freed_) Gpu::of(stream_).recycle(block.address, block.bytes, stream_);
  freed_.clear();
}

void Batch::add(std::size_t kernel, std::int64_t blocks, std::int64_t threads, std::int64_t shared_bytes, void* failure,
                std::span<const std::uint64_t> captures) {
  const bool is_cut = blocks > std::numeric_limits<std::int32_t>::max();
  for (std::int64_t done = 0, part = is_cut ? abi::kGridPart : blocks; done < blocks; done += part) {
    KernelRun& run = current->run_;
    const std::size_t first = run.words.size();
    run.words.push_back(reinterpret_cast<std::uint64_t>(failure));
    run.words.insert(run.words.end(), captures.begin(), captures.end());
    if (is_cut) run.words[first + 1] = done;
    KernelForm& form = current->code_.form(kernel, threads, std::span(run.words).subspan(first));
    run.steps.push_back({&form, static_cast<unsigned>(std::min(part, blocks - done)),
                         static_cast<unsigned>(shared_bytes), first, captures.size() + 1});
    if (run.steps.size() == kMostSteps) flush();
  }
}

void Batch::flush() {
  if (current != nullptr && !current->run_.steps.empty())
    current->code_.launch(std::exchange(current->run_, {}), current->stream_);
}

bool Batch::keep(void* address, std::size_t bytes, Stream stream) noexcept {
  // Memory of another stream is none that the held kernels use.
  if (current == nullptr || stream != current->stream_) return false;
  try {
    current->freed_.push_back({address, bytes});
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): to lose it is safer than to free it early
  }
  return true;
}

void* Batch::reuse(std::size_t bytes, Stream stream) {
  if (current == nullptr || stream != current->stream_) return nullptr;
  PooledVector<Block>& freed = current->freed_;
  if (const auto found = std::ranges::find(freed, bytes, &Block::bytes); found != freed.end()) {
    void* address = found->address;
    freed.erase(found);
    return address;
  }
  std::size_t idle_bytes = 0;
  for (const Block& block : freed) idle_bytes += block.bytes;
  if (idle_bytes > kMostIdleBytes || freed.size() > kMostIdleBlocks) flush(), current->release_blocks();
  return nullptr;
}

}  // namespace matfuse::runtime
