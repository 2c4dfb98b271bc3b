#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// Whether a statement of a program for a GPU had better run on the host altogether, since it would otherwise move
/// data back and forth in every pass. `becomes_kernel` tells which loops run on the device as a whole.
bool belongs_on_host(graph::Statement& statement, const std::function<bool(graph::Loop&)>& becomes_kernel);

/// Whether it holds a call, at any depth, that a GPU's libraries may take.
bool calls_device_library(graph::Statement& statement);

}  // namespace matfuse::plan
