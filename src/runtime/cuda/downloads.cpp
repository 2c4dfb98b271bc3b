#include "runtime/cuda/downloads.hpp"

#include <cstring>

#include "runtime/cuda/api.hpp"
#include "runtime/cuda/spares.hpp"

namespace matfuse::runtime {

void Downloads::run() const {
  static Spares pinned;
  if (count_ == 0) return;
  Cuda& cuda = Cuda::get();
  void* staging = pinned.take();
  if (staging == nullptr) cuda.api().allocate_pinned(&staging, pieces_.size() * kLargest, 0);
  const auto place = [&](std::size_t i) { return static_cast<char*>(staging) + i * kLargest; };
  for (std::size_t i = 0; i < count_; ++i) cuda.start_download(place(i), pieces_[i].device, pieces_[i].bytes, stream_);
  cuda.wait(stream_);
  for (std::size_t i = 0; i < count_; ++i) std::memcpy(pieces_[i].host, place(i), pieces_[i].bytes);
  if (!pinned.give(staging)) cuda.api().release_pinned(staging);
}

}  // namespace matfuse::runtime
