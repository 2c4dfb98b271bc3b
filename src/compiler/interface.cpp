#include "compiler/interface.hpp"

#include <algorithm>

#include "graph/passes.hpp"

namespace matfuse::compiler {
namespace {

void add_new(std::vector<std::string>& all, const std::vector<std::string>& more) {
  for (const std::string& item : more) {
    if (std::ranges::count(all, item) == 0) all.push_back(item);
  }
}

// Which output a result such as "s.a" is part of.
std::ptrdiff_t output_of(const format::Kernel& kernel, const std::string& name) {
  return std::ranges::find(kernel.outputs, name.substr(0, name.find_first_of(".({"))) - kernel.outputs.begin();
}

}  // namespace

lang::Lowered lower_entry(const Entry& entry) {
  lang::Lowered function = lang::lower(entry.library, entry.function, entry.inputs, entry.nargout);
  graph::remove_dead_code(function);
  graph::verify(function, "lowering");
  return function;
}

format::Kernel begin_kernel(const Entry& entry) {
  format::Kernel kernel{.name = entry.function.name, .help = entry.function.help};
  kernel.inputs = entry.inputs;
  std::erase_if(kernel.inputs, std::mem_fn(&ValueType::is_shared));
  lang::name_inputs(kernel.inputs, entry.function);
  std::erase_if(kernel.inputs, std::mem_fn(&ValueType::is_embedded));
  kernel.embedded = entry.embedded;
  kernel.is_graph = entry.function.is_script;
  for_each_array(kernel.inputs, [&](const ValueType& part) { kernel.parameters.push_back({part.name, part.array}); });
  kernel.outputs = lang::output_names(entry.function, entry.nargout);
  return kernel;
}

void include_results(format::Kernel& kernel, const lang::Lowered& function) {
  std::vector<format::Argument>& results = kernel.results;
  for_each_array(function.outputs, [&](const ValueType& part) {
    const auto known = std::ranges::find(results, part.name, &format::Argument::name);
    if (known != results.end()) return widen(known->type, part.array);
    const auto output = [&](const format::Argument& result) { return output_of(kernel, result.name); };
    results.insert(std::ranges::upper_bound(results, output_of(kernel, part.name), {}, output),
                   {part.name, part.array});
  });
}

void add_variant(format::Kernel& kernel, lang::Lowered& function, const Target& target) {
  // Callers still say how many results they want of a kernel that never returns.
  while (!function.returns && kernel.results.size() < kernel.outputs.size())
    kernel.results.push_back({kernel.outputs[kernel.results.size()], {}});
  add_new(kernel.libraries, libraries_used(function, target.machine));
  add_new(kernel.warnings, function.warnings);
  format::Variant& variant = kernel.variants.emplace_back(generate_code(function, target));
  variant.outputs = function.outputs;
  variant.shared_before = function.shared_before;
  variant.shared_after = function.shared_after;
  for_each_array(variant.outputs, [&](ValueType& part) {
    part.slot = static_cast<std::int32_t>(std::ranges::find(kernel.results, part.name, &format::Argument::name) -
                                          kernel.results.begin());
  });
}

}  // namespace matfuse::compiler
