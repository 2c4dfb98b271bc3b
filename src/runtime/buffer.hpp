#pragma once

#include <memory>
#include <vector>

#include <atomic>
#include "format/abi.hpp"
#include "runtime/cpu/memory.hpp"
#include "runtime/gpu/downloads.hpp"

namespace matfuse::runtime {

/// The bytes that an array spans, relative to element 0.
struct Span {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};
Span span_of(const mf_array& array);

/// The memory of an array, on the host, the device or both. A side is brought up to date only when it is used,
/// so data stays on the device between kernels, and host loops cost one transfer rather than one for each element.
class Buffer : public Pooled {
 public:
  Buffer(std::size_t bytes, Stream stream) : bytes_(bytes), stream_(stream) {}
  /// The caller's memory, with any strides. It is neither written to nor freed.
  Buffer(const mf_array& array, Stream stream);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  std::size_t bytes() const { return bytes_; }
  Stream stream() const { return stream_; }
  bool is_on_host() const { return is_host_current_; }
  bool is_on_device() const { return is_device_current_; }

  /// Whether one of its sides is this memory of the caller's.
  bool lies_at(const void* data) const { return data != nullptr && (host_ == data || device_ == data); }

  /// The address of element 0.
  void* host(abi::Access access);
  void* device(abi::Access access);
  /// Whether it is small and only on the device. Then `downloads` brings it, and must run before it is used.
  bool join(Downloads& downloads);
  /// Frees its side on the device, which must not be the only one that is up to date.
  void leave_device();

  /// Later work on it goes to `stream`, after all that is under way. It reaches another GPU by way of the host.
  void move_to(Stream stream);
  void move_to(Device device) { move_to(stream_on(device, stream_)); }
  /// The copy is on the device if this is, unless it is wanted on the host.
  std::unique_ptr<Buffer> copy(bool on_host = false);
  /// Lets the next copy be made by patching `earlier`, which equals the start of this buffer but for `changes`.
  /// Neither may be written to afterwards.
  void succeed(std::shared_ptr<Buffer> earlier, PooledVector<Span> changes);
  /// Adds zeros at the end, with room to spare, so that repeated growth takes linear time.
  void extend(std::size_t bytes);

 private:
  friend class BufferList;
  struct Predecessor : Pooled {
    std::shared_ptr<Buffer> buffer;
    PooledVector<Span> changes;
  };

  std::unique_ptr<Buffer> patch(const Predecessor& predecessor);
  void extend_on_device(std::size_t bytes);

  void* host_ = nullptr;  ///< Generated code reads this word.
  void* device_ = nullptr;
  std::size_t bytes_;
  std::size_t lead_ = 0;  ///< How many of the bytes lie before element 0, where strides are negative.
  Stream stream_;
  HostBlock own_host_;
  void* own_device_ = nullptr;
  std::size_t device_capacity_ = 0;
  bool is_host_current_ = false;
  bool is_device_current_ = false;
  std::unique_ptr<Predecessor> predecessor_;
  std::atomic<bool> has_predecessor_ = false;  ///< Tasks may copy a buffer at once, and only one can take it.
  Buffer* previous_ = nullptr;
  Buffer* next_ = nullptr;
};

/// Owns the buffers of a launch, so that a failure leaks none.
class BufferList {
 public:
  BufferList() = default;
  BufferList(const BufferList&) = delete;
  BufferList& operator=(const BufferList&) = delete;
  ~BufferList();

  Buffer* add(std::unique_ptr<Buffer> buffer);
  std::unique_ptr<Buffer> remove(Buffer* buffer);
  /// Lets the latest of those that hold a few numbers join `downloads`.
  void join(Downloads& downloads);

 private:
  Buffer* first_ = nullptr;
};

}  // namespace matfuse::runtime
