// NVIDIA's compiler for Hopper and Blackwell joins max(max(a, -b), c) of signed integers into one instruction, and
// loses the minus. It does not see a negation in ~b + 1.
#pragma once

#include <string>
#include <string_view>

namespace matfuse::target {

/// Rewrites each negation, and each difference that goes into a min or max, since its first term may turn out to be 0.
std::string with_negations_hidden(std::string_view ptx);

}  // namespace matfuse::target
