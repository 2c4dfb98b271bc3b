#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// The maps that do what a nest of loops does, if each of its passes only stores one element of some arrays and uses
/// no other that the nest stores. Otherwise none.
graph::Region as_maps(const graph::Statement& nest);

}  // namespace matfuse::plan
