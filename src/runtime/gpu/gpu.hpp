// What the runtime needs of a GPU, whichever API reaches it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "format/module.hpp"

namespace matfuse::runtime {

/// Where work is put in order, which also tells whose it is. It is either Vulkan's one queue or a CUstream, of which
/// null is the legacy default.
using Stream = void*;

/// Its address is the Stream of Vulkan's queue.
inline char vulkan_queue;

inline Device device_of(Stream stream) { return stream == &vulkan_queue ? Device::Vulkan : Device::Cuda; }
/// `stream` if it is one of that device's, and else the device's default. Any stream will do for the CPU.
inline Stream stream_on(Device device, Stream stream = nullptr) {
  if (device == Device::Cpu || device == device_of(stream)) return stream;
  return device == Device::Vulkan ? &vulkan_queue : nullptr;
}

/// Memory has plain addresses, and all work comes after the kernels that a Batch holds back. Failures throw Error.
class Gpu {
 public:
  /// These open the driver on first use.
  static Gpu& of(Device device);
  static Gpu& of(Stream stream) { return of(device_of(stream)); }

  /// Pooled, and ordered on the stream. Throws std::bad_alloc if the device is full.
  void* allocate(std::size_t bytes, Stream stream);
  void release(void* address, std::size_t bytes, Stream stream) noexcept;
  /// As `release`, for memory that no kernel which is held back uses.
  virtual void recycle(void* address, std::size_t bytes, Stream stream) noexcept = 0;

  struct Piece {
    void* host;
    const void* device;
    std::size_t bytes;
  };
  void upload(void* device, const void* host, std::size_t bytes, Stream stream);
  /// These return once the bytes are there. The second is for Downloads.
  void download(void* host, const void* device, std::size_t bytes, Stream stream);
  void download(std::span<const Piece> pieces, Stream stream);
  void copy(void* to, const void* from, std::size_t bytes, Stream stream);
  void clear(void* device, std::size_t bytes, Stream stream);
  void wait(Stream stream);

  /// Null if the variant has no kernels. It must outlive the result.
  virtual std::unique_ptr<class DeviceCode> load(const format::Variant& variant) = 0;
  /// Why a variant for this kind of device cannot run on this one, or nothing.
  virtual std::string objection_to(const format::Variant& variant) const = 0;

  /// Bytes moved between host and device since the process began.
  std::uint64_t bytes_transferred() const { return bytes_transferred_; }
  /// How often the host has waited for the device since then.
  std::uint64_t waits() const { return waits_; }
  /// How many runs of kernels have gone as a recording made earlier: a CUDA graph, or a command buffer.
  std::uint64_t replays() const { return replays_; }
  void count_replay() { ++replays_; }

 protected:
  Gpu() = default;
  ~Gpu() = default;  // Never run: results may be released while the process exits.

 private:
  virtual void* take_memory(std::size_t bytes, Stream stream) = 0;
  virtual void start_upload(void* device, const void* host, std::size_t bytes, Stream stream) = 0;
  virtual void read(const Piece& piece, Stream stream) = 0;
  virtual void read_small(std::span<const Piece> pieces, Stream stream) = 0;
  virtual void start_copy(void* to, const void* from, std::size_t bytes, Stream stream) = 0;
  virtual void start_clearing(void* device, std::size_t bytes, Stream stream) = 0;
  virtual void finish(Stream stream) = 0;

  std::atomic<std::uint64_t> bytes_transferred_ = 0;
  std::atomic<std::uint64_t> waits_ = 0;
  std::atomic<std::uint64_t> replays_ = 0;
};

}  // namespace matfuse::runtime
