// Runs of kernels that come again are launched as CUDA graphs.
#pragma once

#include <list>
#include <mutex>

#include "runtime/cpu/memory.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/kernels.hpp"

namespace matfuse::runtime {

/// Kernels, each to run after the one before.
struct KernelRun {
  struct Step {
    DeviceKernels::Form* form;
    unsigned blocks;
    unsigned shared_bytes;
    std::size_t first_word;
    std::size_t word_count;
    bool operator==(const Step&) const = default;
  };
  PooledVector<Step> steps;
  PooledVector<std::uint64_t> words;  ///< One for each argument of each step.
};

/// The graphs of one piece of code. Any thread may use it.
class Replays {
 public:
  explicit Replays(DeviceKernels& kernels) : kernels_(kernels) {}

  DeviceKernels& kernels() const { return kernels_; }
  void launch(const KernelRun& run, Stream stream);
  void clear() noexcept;
  /// How many graphs the process has launched.
  static std::uint64_t count();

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

  DeviceKernels& kernels_;
  std::mutex mutex_;
  std::list<Replay> replays_;  ///< The latest first.
};

}  // namespace matfuse::runtime
