#include "runtime/gpu/gpu.hpp"

#include "runtime/cuda/driver.hpp"
#include "runtime/gpu/batch.hpp"
#include "runtime/vulkan/device.hpp"

namespace matfuse::runtime {

Gpu& Gpu::of(Device device) {
  if (device == Device::Vulkan) return Vulkan::get();
  return Cuda::get();
}

void* Gpu::allocate(std::size_t bytes, Stream stream) {
  void* address = Batch::reuse(bytes, stream);
  return address != nullptr ? address : take_memory(bytes, stream);
}

void Gpu::release(void* address, std::size_t bytes, Stream stream) noexcept {
  if (!Batch::keep(address, bytes, stream)) recycle(address, bytes, stream);
}

void Gpu::upload(void* device, const void* host, std::size_t bytes, Stream stream) {
  Batch::flush();
  start_upload(device, host, bytes, stream);
  bytes_transferred_ += bytes;
}

void Gpu::download(void* host, const void* device, std::size_t bytes, Stream stream) {
  Batch::flush();
  ++waits_;
  read({host, device, bytes}, stream);
  bytes_transferred_ += bytes;
}

void Gpu::download(std::span<const Piece> pieces, Stream stream) {
  Batch::flush();
  ++waits_;
  read_small(pieces, stream);
  for (const Piece& piece : pieces) bytes_transferred_ += piece.bytes;
}

void Gpu::copy(void* to, const void* from, std::size_t bytes, Stream stream) {
  Batch::flush();
  start_copy(to, from, bytes, stream);
}

void Gpu::clear(void* device, std::size_t bytes, Stream stream) {
  Batch::flush();
  start_clearing(device, bytes, stream);
}

void Gpu::wait(Stream stream) {
  Batch::flush();
  ++waits_;
  finish(stream);
}

}  // namespace matfuse::runtime
