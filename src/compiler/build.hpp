#pragma once

#include "compiler/pipeline.hpp"

namespace matfuse::compiler {

/// The processor and the GPU that are present.
plan::Machine this_machine(Device device);

/// All that the names stand for, in the order that a module needs. "cpu", which is also the default, is every level of
/// this architecture; "cpu:avx2" and "cuda:sm_90" are one target each, and "cuda" is sm_75 with newer GPUs added.
std::vector<Target> parse_targets(const std::vector<std::string>& names);

/// A kernel for each entry, for any arguments of its types and for all that the kernels can leave in their global and
/// persistent variables.
format::Module build_module(const std::vector<Entry>& entries, const std::vector<Target>& targets);

}  // namespace matfuse::compiler
