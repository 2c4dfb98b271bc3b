#pragma once

#include <span>

#include "runtime/gpu/device_code.hpp"

namespace matfuse::runtime {

/// While one lasts, this thread's kernels are held back until something else needs the stream, so that they can go as
/// one. Memory that is freed meanwhile stays with it, since those kernels may use it.
class Batch {
 public:
  Batch(DeviceCode& code, Stream stream);
  /// Drops what has not been flushed.
  ~Batch();
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  /// `failure` is the kernel's first argument, and each of `captures` another.
  static void add(std::size_t kernel, std::int64_t blocks, std::int64_t threads, std::int64_t shared_bytes,
                  void* failure, std::span<const std::uint64_t> captures);

  /// These do nothing on a thread without a batch.
  static void flush();
  /// Whether it takes the memory.
  static bool keep(void* address, std::size_t bytes, Stream stream) noexcept;
  /// Memory of this size that it has kept, or null.
  static void* reuse(std::size_t bytes, Stream stream);

 private:
  struct Block {
    void* address;
    std::size_t bytes;
  };
  void release_blocks() noexcept;

  DeviceCode& code_;
  Stream stream_;
  Batch* outer_;
  KernelRun run_;
  PooledVector<Block> freed_;
};

}  // namespace matfuse::runtime
