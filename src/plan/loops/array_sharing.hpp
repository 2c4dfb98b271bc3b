#pragma once

#include "plan/loops/dependence.hpp"

namespace matfuse::plan {

/// How the passes of a loop share the array in one of its slots, if they can run in any order on one copy of it.
std::optional<Sharing> array_sharing(graph::Loop& loop, std::size_t slot);

}  // namespace matfuse::plan
