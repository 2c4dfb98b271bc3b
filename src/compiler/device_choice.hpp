#pragma once

#include <mutex>

#include "compiler/jit.hpp"

namespace matfuse::compiler {

/// Whether the driver opens. It is tried once.
bool has_gpu(Device device = Device::Cuda);

/// Picks the device for each call of a function, from the plans for both and without machine code for either.
/// In a request, `device` is where the results are wanted. Any thread may use it.
class DeviceChooser {
 public:
  /// `start_seconds` is charged to the GPU, for a process that would open it for this call alone.
  explicit DeviceChooser(JitFunction& function, double start_seconds = 0);
  ~DeviceChooser();
  DeviceChooser(const DeviceChooser&) = delete;
  DeviceChooser& operator=(const DeviceChooser&) = delete;

  /// It opens the GPU only if that would be faster.
  Device choose(const Request& request);
  /// The choice, and the estimates behind it.
  std::string explain(const Request& request, bool as_json);

 private:
  struct Plans;
  struct Verdict;
  Plans& plans_for(const Request& request);
  Verdict weigh(Plans& plans, const Request& request) const;

  JitFunction& function_;
  double start_seconds_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Plans>> plans_;
};

}  // namespace matfuse::compiler
