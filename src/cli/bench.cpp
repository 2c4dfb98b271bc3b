#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <deque>

#include "cli/callee.hpp"
#include "cli/commands.hpp"

namespace matfuse::cli {
namespace {

constexpr double kBudgetSeconds = 0.5;
constexpr std::size_t kFewestRuns = 5;
constexpr std::size_t kMostRuns = 100'000;

struct Measurement {
  std::optional<double> compile_seconds;
  double first_run_seconds = 0;
  std::vector<double> run_seconds;  // In rising order.
  std::int64_t bytes = 0;

  double median() const {
    return (run_seconds[(run_seconds.size() - 1) / 2] + run_seconds[run_seconds.size() / 2]) / 2;
  }
  double gigabytes_per_second() const { return static_cast<double>(bytes) / median() / 1e9; }
};

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// A run may leave global or persistent variables with types that need other code, which `prepare` provides.
template <class Prepare, class Work>
std::vector<double> time_runs(std::optional<int> runs, Prepare prepare, Work work) {
  std::vector<double> times;
  double total = 0;
  const auto wants_more = [&] {
    if (runs) return std::ssize(times) < *runs;
    return times.size() < kFewestRuns || (total < kBudgetSeconds && times.size() < kMostRuns);
  };
  while (wants_more()) {
    prepare();
    total += times.emplace_back(seconds_of(work));
  }
  std::ranges::sort(times);
  return times;
}

std::int64_t bytes_in(const std::vector<io::Array>& arrays) {
  std::int64_t bytes = 0;
  for (const io::Array& array : arrays) bytes += element_count(array.view) * element_size(array.view);
  return bytes;
}

// Scalars and constants stay, since it is the host program that reads them.
void move_to_device(std::vector<mf_array>& arguments, const format::Kernel& kernel, Device device,
                    std::deque<runtime::Buffer>& memory) {
  for (std::size_t i = 0; i < std::min(arguments.size(), kernel.parameters.size()); ++i) {
    if (element_count(arguments[i]) <= 1 || kernel.parameters[i].type.constant) continue;
    arguments[i].data = memory.emplace_back(arguments[i], runtime::stream_on(device)).device(abi::Access::Read);
    arguments[i].device = static_cast<mf_device>(device);
  }
}

std::string duration(double seconds) {
  if (seconds >= 1) return fmt::format("{:.3f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.3f} ms", seconds * 1e3) : fmt::format("{:.3f} us", seconds * 1e6);
}

void print_text(const Measurement& m) {
  if (m.compile_seconds) fmt::print("compile    {}\n", duration(*m.compile_seconds));
  fmt::print("first run  {}\n", duration(m.first_run_seconds));
  fmt::print("run        {} (median of {}, fastest {})\n", duration(m.median()), m.run_seconds.size(),
             duration(m.run_seconds.front()));
  fmt::print("bandwidth  {:.2f} GB/s ({} bytes of arguments and results)\n", m.gigabytes_per_second(), m.bytes);
}

void print_json(const Measurement& m) {
  fmt::print(
      "{{\"compile_seconds\": {}, \"first_run_seconds\": {}, \"median_seconds\": {}, \"fastest_seconds\": {}, "
      "\"runs\": {}, \"bytes\": {}, \"gb_per_second\": {}}}\n",
      m.compile_seconds ? fmt::format("{}", *m.compile_seconds) : "null", m.first_run_seconds, m.median(),
      m.run_seconds.front(), m.run_seconds.size(), m.bytes, m.gigabytes_per_second());
}

}  // namespace

void bench(const Options& options) {
  Callee callee(options, true);
  runtime::Gpu* gpu = callee.device() != Device::Cpu ? &runtime::Gpu::of(callee.device()) : nullptr;
  runtime::Instance instance;
  instance.seed(options.seed);
  const Arguments given = callee.read_arguments(instance);
  const std::vector<mf_array> on_host = views_of(given.arrays);
  std::vector<mf_array> arguments = on_host;

  // A hit in the disk cache would pass for a quick compiler.
  setenv("MATFUSE_CACHE_DIR", "/dev/null", 1);  // NOLINT(concurrency-mt-unsafe): the other threads are idle
  Measurement measurement;
  const runtime::Kernel* kernel = nullptr;
  const auto prepare = [&] { kernel = &callee.kernel_for(given.structure, on_host, instance); };
  const double compile_seconds = seconds_of(prepare);
  if (callee.is_source()) measurement.compile_seconds = compile_seconds;

  std::deque<runtime::Buffer> device_memory;
  if (gpu != nullptr) move_to_device(arguments, kernel->description(), callee.device(), device_memory);
  const auto run_once = [&] {
    std::vector<io::Value> results = launch(*kernel, instance, arguments, callee.nargout(), callee.device());
    if (gpu != nullptr) gpu->wait(runtime::stream_on(callee.device()));
    return results;
  };
  measurement.bytes = bytes_in(given.arrays);
  measurement.first_run_seconds = seconds_of([&] {
    for (const io::Value& result : run_once()) measurement.bytes += bytes_in(result.arrays);
  });
  measurement.run_seconds = time_runs(options.runs, prepare, run_once);
  options.as_json ? print_json(measurement) : print_text(measurement);
}

}  // namespace matfuse::cli
