#pragma once

#include "loop/math/pair.hpp"

namespace matfuse::loop::math {

Value log(Value x);
Value log1p(Value x);
Value log2(Value x);
Value log10(Value x);

/// For a positive normal number. It uses no table, and so has the same bits on AVX2 and AVX-512.
Value log_of_normal(Value x);
/// To about ten more bits than the type has, where the target has tables. The low part of an infinite result is NaN.
Pair precise_tabled_log(Value x);

/// log(x * 2^doublings). A low part that is not finite is ignored.
Value log(const Pair& x, Value doublings);

/// An argument as 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
/// If its logarithm is infinite or NaN, that is `k`, and `f` is still finite.
struct LogArgument {
  Value k;
  Value f;
};

/// Does not branch.
LogArgument reduce_for_log(Value x);

}  // namespace matfuse::loop::math
