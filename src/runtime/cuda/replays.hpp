// Runs of kernels that come again are launched as CUDA graphs.
#pragma once

#include <list>
#include <mutex>

#include "runtime/cuda/driver.hpp"
#include "runtime/gpu/device_code.hpp"

namespace matfuse::runtime {

/// The graphs of one piece of code. Any thread may use it.
class Replays {
 public:
  /// Of forms that are compiled.
  void launch(const KernelRun& run, Stream stream);
  void clear() noexcept;

 private:
  struct Replay {
    std::vector<KernelRun::Step> steps;
    std::vector<std::uint64_t> last_words;
    std::vector<std::uint64_t> words{};  ///< Those in the graph.
    std::vector<void*> nodes{};
    void* graph = nullptr;
    void* executable = nullptr;
  };

  bool try_graph(const KernelRun& run, Stream stream);
  static void build(Replay& replay, const KernelRun& run);
  static void destroy(Replay& replay) noexcept;

  std::mutex mutex_;
  std::list<Replay> replays_;  ///< The latest first.
};

}  // namespace matfuse::runtime
