#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace matfuse::runtime {

/// A CUstream. Null is the legacy default stream.
using Stream = void*;

/// The first GPU, through the driver's API, in the primary context that other libraries use too. Failures throw Error.
class Cuda {
 public:
  /// Opens the driver on first use, and makes the context current on this thread.
  static Cuda& get();

  /// Pooled, and ordered on the stream. Throws std::bad_alloc if the device is full.
  void* allocate(std::size_t bytes, Stream stream);
  void release(void* address, std::size_t bytes, Stream stream) noexcept;
  /// As `release`, for memory that no kernel which is held back uses.
  void recycle(void* address, std::size_t bytes, Stream stream) noexcept;
  void upload(void* device, const void* host, std::size_t bytes, Stream stream);
  /// Returns once the bytes are there.
  void download(void* host, const void* device, std::size_t bytes, Stream stream);
  /// `kernel`, if given, does the copying, with a thread for each byte.
  void start_download(void* host, const void* device, std::size_t bytes, Stream stream, void* kernel = nullptr);
  void copy(void* to, const void* from, std::size_t bytes, Stream stream);
  void clear(void* device, std::size_t bytes, Stream stream);
  void wait(Stream stream);
  /// Makes later work on `later` wait for all that is now on `earlier`.
  void order(Stream earlier, Stream later);

  struct Code {
    std::shared_ptr<class DeviceKernels> module{};
    std::shared_ptr<class Replays> replays{};
  };
  Code load(const std::string& ptx, const std::vector<std::string>& kernel_names);
  void unload(const Code& code) noexcept;

  /// The compute capability, times ten.
  int sm() const { return sm_; }

  struct Api;
  const Api& api() const { return *api_; }

  /// Bytes moved between host and device since the process began.
  std::uint64_t bytes_transferred() const { return bytes_transferred_; }
  /// How often the host has waited for the device since then.
  std::uint64_t waits() const { return waits_; }

 private:
  Cuda();
  const Api* api_;
  void* context_ = nullptr;
  void* pool_ = nullptr;
  int sm_ = 0;
  std::atomic<bool> is_exhausted_ = false;  ///< The pool refused the last request.
  std::atomic<std::uint64_t> bytes_transferred_ = 0;
  std::atomic<std::uint64_t> waits_ = 0;
  class IdleBlocks* idle_blocks_;
};

}  // namespace matfuse::runtime
