#pragma once

#include "loop/math/pair.hpp"

namespace matfuse::loop::math {

Value exp(Value x);
Value expm1(Value x);

/// exp(x + low) for x up to `exp_limit`, where the target has tables. With a low part, it errs by little over half an
/// ULP.
Value tabled_exp(Value x, Value low = {});

/// 2^x where the target has estimates. `rough` is near x, and `rest_above` gives x - n for a whole number n.
Value exp2_by_estimate(Value rough, const std::function<Value(Value n)>& rest_above);

/// An argument as n log(2) + r, with |r| <= log(2) / 2. `n` is ready for `scale`.
struct ExpArgument {
  Whole n;
  Pair r;
};

ExpArgument reduce_for_exp(Value x);
/// (exp(r) - 1) / r, for a reduced argument.
Value exp_slope(Value r);
/// exp(r) for a reduced argument, to a fraction of an ULP.
Pair precise_exp(const Pair& r);
/// 2^-n for a whole number `n` that is not far below 0. Where that is negligible beside 1, so is the result.
Value negative_power_of_two(Value n);
/// The exponential of anything larger in size is 0 or infinite, by a wide margin.
inline double exp_limit(Value x) { return by_precision(x, 170, 1400); }

}  // namespace matfuse::loop::math
