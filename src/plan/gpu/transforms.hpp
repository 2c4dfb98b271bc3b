#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// How much of the spectrum of real data determines the rest.
inline graph::Expr half_spectrum(graph::Expr length) { return min(length, quot(length, 2) + 1); }

}  // namespace matfuse::plan
