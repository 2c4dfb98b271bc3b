#pragma once

#include <atomic>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "taichi/backend.hpp"
#include "taichi/handles.hpp"

namespace matfuse::taichi {

class Runtime {
 public:
  explicit Runtime(const Backend& backend);
  ~Runtime();

  /// Makes later launches go to the stream of its memory space.
  void follow_stream();

 private:
  std::unique_ptr<mf_runtime_t, decltype(&mf_runtime_destroy)> owned_;
  std::atomic<void*> stream_ = nullptr;

 public:
  mf_runtime get() const { return owned_.get(); }

  const mf_device device;
  MemorySpace& space;

  std::mutex mutex;  ///< For what follows, and for the mappings of its memory.
  std::unordered_set<TiMemory> memories;
  std::vector<TiCapabilityLevelInfo> capabilities;
};

inline Held<Runtime> hold(TiRuntime runtime) { return {runtime, HandleKind::Runtime, "runtime"}; }

}  // namespace matfuse::taichi
