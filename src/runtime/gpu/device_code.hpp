// A driver compiles a kernel only when it is first launched, and then with its fixed values as constants.
#pragma once

#include <list>
#include <mutex>
#include <vector>

#include "runtime/cpu/memory.hpp"
#include "runtime/gpu/gpu.hpp"

namespace matfuse::runtime {

/// A kernel for one size of block and one set of fixed values.
struct KernelForm {
  std::size_t source;
  unsigned threads;
  std::vector<std::uint64_t> fixed;
  void* function = nullptr;  ///< The driver's, once it is compiled.
  unsigned most_shared_bytes = 0;
};

/// Kernels, each to run after the one before.
struct KernelRun {
  struct Step {
    KernelForm* form;
    unsigned blocks;
    unsigned shared_bytes;
    std::size_t first_word;
    std::size_t word_count;
    bool operator==(const Step&) const = default;
  };
  PooledVector<Step> steps;
  PooledVector<std::uint64_t> words;  ///< One for each argument of each step.
};

/// The kernels of one variant. Any thread may use it.
class DeviceCode {
 public:
  DeviceCode() = default;
  DeviceCode(const DeviceCode&) = delete;
  DeviceCode& operator=(const DeviceCode&) = delete;
  virtual ~DeviceCode() = default;

  KernelForm& form(std::size_t kernel, unsigned threads, std::span<const std::uint64_t> arguments);
  virtual void launch(const KernelRun& run, Stream stream) = 0;

 protected:
  struct Source {
    std::string_view text;
    std::vector<std::size_t> fixed_arguments{};
    std::list<KernelForm> forms{};
  };

  std::vector<Source> sources_;
  std::vector<std::size_t> source_of_;  ///< Equal kernels have one.
  std::mutex mutex_;                    ///< Of the forms.
};

}  // namespace matfuse::runtime
