#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/cuda/driver.hpp"

namespace matfuse::python {

struct HeldStream {
  runtime::Stream stream = nullptr;
  std::shared_ptr<void> owner{};  ///< Keeps it alive, where its library would destroy it.
};

/// Picks the CUDA stream of a call, and keeps it in order with the streams on which its arguments are used and freed.
class Streams {
 public:
  /// The stream of the first argument on the GPU, or else the default stream.
  runtime::Stream chosen() const { return chosen_.stream; }
  const HeldStream& held() const { return chosen_; }

  void join(const HeldStream& home) {
    if (!std::exchange(has_chosen_, true)) chosen_ = home;
    if (home.stream == chosen() || std::ranges::count(others_, home.stream) > 0) return;
    runtime::Cuda::get().order(home.stream, chosen());
    others_.push_back(home.stream);
  }

  /// For memory whose library tells us no stream, and may reuse it as soon as the call returns.
  void join_unknown() {
    has_chosen_ = true;
    must_wait_ = true;
  }

  /// Call it once all work is queued.
  void leave() const {
    for (const runtime::Stream home : others_) runtime::Cuda::get().order(chosen(), home);
    if (must_wait_) runtime::Cuda::get().wait(chosen());
  }

 private:
  HeldStream chosen_;
  bool has_chosen_ = false;
  std::vector<runtime::Stream> others_;
  bool must_wait_ = false;
};

}  // namespace matfuse::python
