#include "compiler/device_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "compiler/pipeline.hpp"
#include "plan/costs/estimate.hpp"
#include "runtime/cpu/isa.hpp"
#include "runtime/cpu/threads.hpp"
#include "runtime/gpu/gpu.hpp"

namespace matfuse::compiler {
namespace {

plan::Machine machine_for(Device device) { return {device, runtime::host_isa()}; }

std::string duration(double seconds) {
  if (seconds >= 1) return fmt::format("{:.3g} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.3g} us", seconds * 1e6);
}

std::string as_text(const plan::Estimate& estimate, const std::string& worker, double start_seconds) {
  std::string text = fmt::format("about {}: {} of work on {}", duration(estimate.seconds() + start_seconds),
                                 duration(estimate.work_seconds), worker);
  if (estimate.launch_seconds > 0)
    text += fmt::format(", {} to launch {:.0f} kernel{} and wait", duration(estimate.launch_seconds), estimate.launches,
                        estimate.launches == 1 ? "" : "s");
  if (estimate.move_seconds > 0)
    text += fmt::format(", {} to move {:.3g} MB", duration(estimate.move_seconds), estimate.moved_bytes / 1e6);
  return start_seconds > 0 ? fmt::format("{}, {} to start", text, duration(start_seconds)) : text;
}

nlohmann::ordered_json as_object(const plan::Estimate& estimate, double start_seconds) {
  return {{"seconds", estimate.seconds() + start_seconds},
          {"work_seconds", estimate.work_seconds},
          {"launches", estimate.launches},
          {"moved_bytes", estimate.moved_bytes}};
}

}  // namespace

bool has_gpu(Device device) {
  const auto opens = [device] {
    try {
      return runtime::Gpu::of(device), true;
    } catch (const Error&) {
      return false;
    }
  };
  if (device == Device::Vulkan) return opens();
  static const bool kOpens = opens();
  return kOpens;
}

/// For one kind of arguments.
struct DeviceChooser::Plans {
  bool fit(const Request& request) const {
    const auto accepted = [](const mf_array& array, const graph::Parameter& parameter) {
      return accepts(parameter.type, array);
    };
    return nargout == request.nargout && argument_count == request.arrays.size() &&
           std::equal(request.arrays.begin(), request.arrays.end(), cpu.parameters.begin(), accepted) &&
           std::ranges::equal(structure, request.structure, have_same_structure);
  }

  /// Of all that the estimates depend on.
  std::uint64_t hash(const Request& request) const {
    std::uint64_t state = runtime::thread_count();
    const auto mix = [&](std::uint64_t word) { state = std::rotl((state ^ word) * 0x9E3779B97F4A7C15, 29); };
    for (const mf_array& array : request.arrays) {
      mix(2 * array.rank + array.device);
      for (int axis = 0; axis < array.rank; ++axis) mix(array.extents[axis]);
    }
    for (const std::size_t i : arguments_read) {
      const mf_array& array = request.arrays[i];
      if (array.device == MF_CPU && element_count(array) == 1 && array.data != nullptr)
        mix(scalar::Constant::from_memory(element_of(static_cast<Class>(array.type)), array.data).bits);
    }
    return state;
  }

  ValueTypes structure;
  int nargout;
  std::size_t argument_count;
  graph::Function cpu;
  graph::Function gpu;
  std::set<std::size_t> arguments_read{};
  std::unordered_map<std::uint64_t, Device> choices{};
};

struct DeviceChooser::Verdict {
  plan::Estimate cpu;
  plan::Estimate gpu;
  bool favours_gpu;

  Device device() const { return favours_gpu && has_gpu() ? Device::Cuda : Device::Cpu; }
};

DeviceChooser::DeviceChooser(JitFunction& function, double start_seconds)
    : function_(function), start_seconds_(start_seconds) {}

DeviceChooser::~DeviceChooser() = default;

DeviceChooser::Plans& DeviceChooser::plans_for(const Request& request) {
  for (const std::unique_ptr<Plans>& plans : plans_) {
    if (plans->fit(request)) return *plans;
  }
  const auto planned = [&](Device device) {
    graph::Function function = function_.graph_for(request);
    plan_kernels(function, machine_for(device));
    return function;
  };
  return *plans_.emplace_back(std::make_unique<Plans>(
      Plans{request.structure, request.nargout, request.arrays.size(), planned(Device::Cpu), planned(Device::Cuda)}));
}

DeviceChooser::Verdict DeviceChooser::weigh(Plans& plans, const Request& request) const {
  for (std::size_t i = 0; i < request.arrays.size(); ++i) runtime::validate(request.arrays[i], "argument", i + 1);
  const plan::Circumstances call{request.arrays, request.device, runtime::thread_count()};
  const auto estimate = [&](graph::Function& function, Device device) {
    plan::CallValues values(function, call.arguments, call.threads);
    const plan::Estimate result = plan::estimate(function, machine_for(device), call, values);
    plans.arguments_read.insert(values.arguments_read().begin(), values.arguments_read().end());
    return result;
  };
  const plan::Estimate cpu = estimate(plans.cpu, Device::Cpu);
  const plan::Estimate gpu = estimate(plans.gpu, Device::Cuda);
  return {cpu, gpu, gpu.seconds() + start_seconds_ < cpu.seconds()};
}

Device DeviceChooser::choose(const Request& request) {
  constexpr std::size_t kMostRemembered = 4096;
  const std::lock_guard lock(mutex_);
  Plans& plans = plans_for(request);
  if (const auto found = plans.choices.find(plans.hash(request)); found != plans.choices.end()) return found->second;
  const Device device = weigh(plans, request).device();
  if (plans.choices.size() == kMostRemembered) plans.choices.clear();
  return plans.choices[plans.hash(request)] = device;
}

std::string DeviceChooser::explain(const Request& request, bool as_json) {
  const std::lock_guard lock(mutex_);
  const Verdict verdict = weigh(plans_for(request), request);
  const Device device = verdict.device();
  const char* reason = verdict.favours_gpu && device == Device::Cpu ? "there is no GPU" : "it should be faster there";
  if (as_json) {
    const nlohmann::ordered_json report{{"device", name_of(device)},
                                        {"reason", reason},
                                        {"cpu", as_object(verdict.cpu, 0)},
                                        {"cuda", as_object(verdict.gpu, start_seconds_)}};
    return report.dump(2) + "\n";
  }
  const int threads = runtime::thread_count();
  return fmt::format("{} runs on {}, since {}\n  cpu   {}\n  cuda  {}\n", function_.definition().name, name_of(device),
                     reason, as_text(verdict.cpu, fmt::format("{} thread{}", threads, threads == 1 ? "" : "s"), 0),
                     as_text(verdict.gpu, "the GPU", start_seconds_));
}

}  // namespace matfuse::compiler
