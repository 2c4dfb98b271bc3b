#pragma once

#include <vector>

#include "taichi/handles.hpp"

namespace matfuse::taichi {

/// What a TiKernel or a TiComputeGraph stands for.
struct EntryPoint {
  TiRuntime runtime;
  std::shared_ptr<mf_module_t> module;
  const mf_entry& entry;
  mf_kernel kernel = nullptr;
  mf_graph graph = nullptr;
  /// For each result, which argument takes it: the parameter of its name, or else one of those after the parameters.
  std::vector<std::size_t> homes{};
  std::size_t argument_count = entry.parameter_count;
};

}  // namespace matfuse::taichi
