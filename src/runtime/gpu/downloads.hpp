#pragma once

#include <array>

#include "runtime/gpu/gpu.hpp"

namespace matfuse::runtime {

/// Several small copies from the device, for one wait. A copy to ordinary memory would wait by itself.
class Downloads {
 public:
  static constexpr std::size_t kLargest = 1024;
  static constexpr std::size_t kMost = 8;

  explicit Downloads(Stream stream) : stream_(stream) {}

  /// The last place is left for the record of failed checks.
  bool has_room() const { return count_ + 1 < pieces_.size(); }
  /// Of at most kLargest bytes.
  void add(void* host, const void* device, std::size_t bytes) { pieces_.at(count_++) = {host, device, bytes}; }
  /// Returns once all are there.
  void run() const {
    if (count_ > 0) Gpu::of(stream_).download(std::span(pieces_).first(count_), stream_);
  }

 private:
  Stream stream_;
  std::array<Gpu::Piece, kMost> pieces_{};
  std::size_t count_ = 0;
};

}  // namespace matfuse::runtime
