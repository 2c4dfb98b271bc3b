#include "runtime/buffer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "format/argument_type.hpp"
#include "runtime/cpu/threads.hpp"
#include "runtime/cuda/driver.hpp"

namespace matfuse::runtime {
namespace {

char* shifted(void* address, std::size_t bytes) { return static_cast<char*>(address) + bytes; }
char* start_of(void* origin, std::size_t lead) { return static_cast<char*>(origin) - lead; }

// The caller's memory may be pinned, and is then read only when the stream gets there. The driver copies ours at once.
void upload(void* device, const void* host, std::size_t bytes, Stream stream, bool is_own) {
  constexpr std::size_t kLargestStaged = 64 << 10;
  if (!is_own && bytes <= kLargestStaged) {
    const PooledVector<char> staged(static_cast<const char*>(host), static_cast<const char*>(host) + bytes);
    return Gpu::of(stream).upload(device, staged.data(), bytes, stream);
  }
  Gpu::of(stream).upload(device, host, bytes, stream);
  if (!is_own) Gpu::of(stream).wait(stream);
}

}  // namespace

Span span_of(const mf_array& array) {
  std::int64_t first = 0;
  std::int64_t last = 0;
  for (int axis = 0; axis < array.rank; ++axis) {
    if (array.extents[axis] == 0) return {};
    const std::int64_t reach = (array.extents[axis] - 1) * array.strides[axis];
    first += std::min<std::int64_t>(reach, 0);
    last += std::max<std::int64_t>(reach, 0);
  }
  return {first * element_size(array), (last + 1) * element_size(array)};
}

Buffer::Buffer(const mf_array& array, Stream stream) : stream_(stream_on(static_cast<Device>(array.device), stream)) {
  const Span span = span_of(array);
  bytes_ = span.end - span.begin;
  lead_ = -span.begin;
  (array.device == MF_CPU ? host_ : device_) = array.data;
  (array.device == MF_CPU ? is_host_current_ : is_device_current_) = true;
}

Buffer::~Buffer() {
  if (own_host_.data != nullptr) release_host(own_host_);
  if (own_device_ != nullptr) Gpu::of(stream_).release(own_device_, device_capacity_, stream_);
}

// To read a side that is current changes nothing, so threads may do it at once.
void* Buffer::host(abi::Access access) {
  if (access == abi::Access::Read && is_host_current_ && host_ != nullptr) return host_;
  if (host_ == nullptr) {
    new (&own_host_) HostBlock(allocate_array(bytes_));  // Copying what was just written would stall.
    host_ = shifted(own_host_.data, lead_);
  }
  if (!is_host_current_ && is_device_current_ && access != abi::Access::Overwrite && bytes_ > 0) {
    Gpu::of(stream_).download(start_of(host_, lead_), start_of(device_, lead_), bytes_, stream_);
  }
  is_host_current_ = true;
  is_device_current_ &= access == abi::Access::Read;
  return host_;
}

void* Buffer::device(abi::Access access) {
  if (access == abi::Access::Read && is_device_current_ && device_ != nullptr) return device_;
  if (device_ == nullptr) {
    own_device_ = Gpu::of(stream_).allocate(bytes_, stream_);
    device_capacity_ = bytes_;
    device_ = shifted(own_device_, lead_);
  }
  if (!is_device_current_ && is_host_current_ && access != abi::Access::Overwrite && bytes_ > 0) {
    upload(start_of(device_, lead_), start_of(host_, lead_), bytes_, stream_, own_host_.data != nullptr);
  }
  is_device_current_ = true;
  is_host_current_ &= access == abi::Access::Read;
  return device_;
}

bool Buffer::join(Downloads& downloads) {
  if (is_host_current_ || !is_device_current_ || bytes_ == 0 || bytes_ > Downloads::kLargest) return false;
  void* origin = host(abi::Access::Overwrite);
  is_device_current_ = true;
  downloads.add(start_of(origin, lead_), start_of(device_, lead_), bytes_);
  return true;
}

void Buffer::leave_device() {
  if (own_device_ == nullptr) return;
  Gpu::of(stream_).release(std::exchange(own_device_, device_ = nullptr), device_capacity_, stream_);
  is_device_current_ = false;
}

void Buffer::move_to(Stream stream) {
  if (stream == stream_) return;
  if (device_ != nullptr && device_of(stream) == device_of(stream_)) {
    Cuda::get().order(stream_, stream);
  } else if (device_ != nullptr) {
    host(abi::Access::Modify);
    leave_device();
    device_ = nullptr;
  }
  stream_ = stream;
}

void Buffer::succeed(std::shared_ptr<Buffer> earlier, PooledVector<Span> changes) {
  earlier->has_predecessor_ = false;
  earlier->predecessor_.reset();
  if (device_ != nullptr || earlier->device_ != nullptr || earlier->own_host_.data == nullptr) return;
  predecessor_ = std::make_unique<Predecessor>(Predecessor{{}, std::move(earlier), std::move(changes)});
  has_predecessor_ = true;
}

std::unique_ptr<Buffer> Buffer::patch(const Predecessor& predecessor) {
  Buffer& earlier = *predecessor.buffer;
  const Span growth{static_cast<std::int64_t>(earlier.bytes_), static_cast<std::int64_t>(bytes_)};
  earlier.extend(bytes_);
  auto twin = std::make_unique<Buffer>(bytes_, stream_);
  twin->own_host_ = std::exchange(earlier.own_host_, {});
  twin->host_ = twin->own_host_.data;
  twin->is_host_current_ = true;
  const auto update = [&](Span span) {
    std::memcpy(shifted(twin->host_, span.begin), shifted(host_, span.begin), span.end - span.begin);
  };
  update(growth);
  std::ranges::for_each(predecessor.changes, update);
  return twin;
}

std::unique_ptr<Buffer> Buffer::copy(bool on_host) {
  const std::unique_ptr<Predecessor> predecessor =
      has_predecessor_ && has_predecessor_.exchange(false) ? std::move(predecessor_) : nullptr;
  if (predecessor && predecessor->buffer.use_count() == 1 && device_ == nullptr) return patch(*predecessor);
  auto twin = std::make_unique<Buffer>(bytes_, stream_);
  const bool on_device = is_device_current_ && !on_host;
  void* target = on_device ? twin->device(abi::Access::Overwrite) : twin->host(abi::Access::Overwrite);
  if (bytes_ == 0) return twin;
  on_device ? Gpu::of(stream_).copy(target, device_, bytes_, stream_)
            : copy_bytes(target, host(abi::Access::Read), bytes_);
  return twin;
}

void Buffer::extend_on_device(std::size_t bytes) {
  Gpu& gpu = Gpu::of(stream_);
  if (own_host_.data != nullptr) release_host(std::exchange(own_host_, {}));
  host_ = nullptr;
  if (bytes > device_capacity_) {
    const std::size_t capacity = std::max(bytes, 2 * bytes_);
    void* larger = gpu.allocate(capacity, stream_);
    gpu.copy(larger, device_, bytes_, stream_);
    gpu.release(std::exchange(own_device_, device_ = larger), device_capacity_, stream_);
    device_capacity_ = capacity;
  }
  if (bytes > bytes_) gpu.clear(shifted(device_, bytes_), bytes - bytes_, stream_);
  bytes_ = bytes;
}

void Buffer::extend(std::size_t bytes) {
  if (is_device_current_ && !is_host_current_ && bytes_ > 0) return extend_on_device(bytes);
  host(abi::Access::Modify);
  leave_device();
  if (bytes > own_host_.capacity) {
    const HostBlock larger = allocate_array(std::max(bytes, 2 * bytes_));
    std::memcpy(larger.data, host_, bytes_);
    release_host(std::exchange(own_host_, larger));
    host_ = larger.data;
  }
  std::memset(shifted(host_, bytes_), 0, bytes - bytes_);
  bytes_ = bytes;
}

BufferList::~BufferList() {
  while (first_ != nullptr) remove(first_);
}

Buffer* BufferList::add(std::unique_ptr<Buffer> buffer) {
  buffer->previous_ = nullptr;
  buffer->next_ = first_;
  if (first_ != nullptr) first_->previous_ = buffer.get();
  return first_ = buffer.release();
}

void BufferList::join(Downloads& downloads) {
  constexpr std::size_t kFewBytes = 128;
  constexpr int kLatest = 32;
  Buffer* buffer = first_;
  for (int age = 0; buffer != nullptr && age < kLatest && downloads.has_room(); ++age, buffer = buffer->next_) {
    if (buffer->bytes() <= kFewBytes) buffer->join(downloads);
  }
}

std::unique_ptr<Buffer> BufferList::remove(Buffer* buffer) {
  (buffer->previous_ != nullptr ? buffer->previous_->next_ : first_) = buffer->next_;
  if (buffer->next_ != nullptr) buffer->next_->previous_ = buffer->previous_;
  return std::unique_ptr<Buffer>(buffer);
}

}  // namespace matfuse::runtime
