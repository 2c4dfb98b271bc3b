// Which of a launch's arguments are inputs, and which take results.
#include <algorithm>
#include <cstring>

#include "taichi/arguments.hpp"
#include "taichi/module.hpp"
#include "taichi/runtime.hpp"

namespace matfuse::taichi {
namespace {

bool all_fit(std::span<const mf_array> arrays, const mf_parameter* parameters) {
  return std::equal(arrays.begin(), arrays.end(), parameters, fits);
}

// The runtime checks each argument and says what is wrong, so only the code is left to find.
[[noreturn]] void refuse_launch(bool arguments_fit) {
  throw runtime_failure(arguments_fit ? TI_ERROR_INVALID_STATE : TI_ERROR_INVALID_ARGUMENT);
}

[[noreturn]] void refuse_count(const EntryPoint& point, std::size_t given) {
  const mf_entry& entry = point.entry;
  std::string names;
  const auto add = [&](const mf_parameter& parameter) {
    names.append(names.empty() ? "" : ", ").append(parameter.name);
  };
  std::for_each_n(entry.parameters, entry.parameter_count, add);
  for (std::size_t i = 0; i < entry.result_count; ++i) {
    if (point.homes[i] >= entry.parameter_count) add(entry.results[i]);
  }
  throw Failure(given < point.argument_count ? TI_ERROR_ARGUMENT_NOT_FOUND : TI_ERROR_INVALID_ARGUMENT,
                std::string(entry.name) + " takes (" + names + "), but is given " + std::to_string(given) +
                    (given == 1 ? " argument" : " arguments"));
}

void launch_kernel(const EntryPoint& point, mf_device device, std::span<const TiArgument> given) {
  const mf_entry& entry = point.entry;
  if (given.size() != point.argument_count) refuse_count(point, given.size());
  Arguments arguments(point.runtime, device, entry);
  auto inputs = arguments.list<mf_array>(entry.parameter_count);
  auto results = arguments.list<mf_array>(entry.result_count);
  for (std::size_t i = 0; i < entry.parameter_count; ++i)
    inputs.push_back(arguments.input(given[i], entry.parameters[i]));
  for (std::size_t i = 0; i < entry.result_count; ++i)
    results.push_back(arguments.output(given[point.homes[i]], entry.results[i]));
  if (mf_launch(point.kernel, inputs.data(), inputs.size(), results.data(), results.size()) != MF_OK)
    refuse_launch(all_fit(inputs, entry.parameters) && all_fit(results, entry.results));
}

// As in Taichi, names that the graph does not have are ignored.
void launch_graph(const EntryPoint& point, mf_device device, std::span<const TiNamedArgument> given) {
  const mf_entry& entry = point.entry;
  for (const TiNamedArgument& named : given) required(named.name, "the name of an argument");
  Arguments arguments(point.runtime, device, entry);
  auto variables = arguments.list<mf_variable>(entry.parameter_count);
  for (std::size_t i = 0; i < entry.parameter_count; ++i) {
    const mf_parameter& parameter = entry.parameters[i];
    const auto named = std::ranges::find_if(
        given, [&](const TiNamedArgument& one) { return std::strcmp(one.name, parameter.name) == 0; });
    if (named == given.end())
      throw Failure(TI_ERROR_ARGUMENT_NOT_FOUND,
                    std::string("'") + parameter.name + "' of " + entry.name + " is not given");
    const bool is_updated = std::ranges::count(point.homes, i) > 0;
    variables.push_back({parameter.name, is_updated ? arguments.output(named->argument, parameter)
                                                    : arguments.input(named->argument, parameter)});
  }
  if (mf_graph_launch(point.graph, variables.data(), variables.size()) != MF_OK)
    refuse_launch(
        std::ranges::equal(variables, std::span(entry.parameters, entry.parameter_count), fits, &mf_variable::array));
}

}  // namespace
}  // namespace matfuse::taichi

using namespace matfuse::taichi;  // NOLINT(google-build-using-namespace)

void ti_launch_kernel(TiRuntime runtime, TiKernel kernel, uint32_t count, const TiArgument* arguments) {
  guarded([&] {
    const Held<Runtime> owner = hold(runtime);
    const auto point = hold_from<EntryPoint>(runtime, kernel, HandleKind::Kernel, "kernel");
    owner->follow_stream();
    launch_kernel(*point, owner->device, required(arguments, count, "args"));
  });
}

void ti_launch_compute_graph(TiRuntime runtime, TiComputeGraph graph, uint32_t count,
                             const TiNamedArgument* arguments) {
  guarded([&] {
    const Held<Runtime> owner = hold(runtime);
    const auto point = hold_from<EntryPoint>(runtime, graph, HandleKind::Graph, "compute_graph");
    owner->follow_stream();
    launch_graph(*point, owner->device, required(arguments, count, "args"));
  });
}
