#include "loop/math/hyperbolic.hpp"

#include <cmath>
#include <numbers>

#include "loop/math/coefficients.hpp"
#include "loop/math/exponential.hpp"
#include "loop/math/logarithm.hpp"

namespace matfuse::loop::math {
namespace {

// (exp(size) + sign exp(-size)) / 2, as 2^n (exp(r) + sign 2^-2n exp(-r)) / 2.
Value mean_of_exponentials(Value size, double sign) {
  const auto [n, r] = reduce_for_exp(at_most(size, exp_limit(size)));
  const Pair rising = precise_exp(r);
  const Pair falling = precise_exp({-r.high, -r.low});
  const Value weight = negative_power_of_two(n.value + n.value) * sign;
  const Pair sum = exact_ordered_sum(rising.high, falling.high * weight);
  return scale((sum.high + (mul_add(falling.low, weight, rising.low) + sum.low)) * 0.5, n);
}

// log(size + sqrt(size^2 + addend))
Value log_with_root(Value size, double addend) {
  const Pair square = exact_product(size, size);
  const Pair shifted = exact_sum(square.high, like(size, addend));
  const Pair root = square_root(exact_ordered_sum(shifted.high, shifted.low + square.low));
  const Pair sum = exact_sum(size, root.high);
  const Value is_large = size > 0x1p28;  // The sum is then twice the size, and the square might overflow.
  const Value zero = like(size, 0);
  return log({select(is_large, size, sum.high), select(is_large, zero, sum.low + root.low)},
             select(is_large, like(size, 1), zero));
}

// 1 - 2 / (exp(2 size) + 1). The larger n is, the less r matters, so log(2) needs no second part.
Value tanh_far_out(Value size) {
  if (has_estimates(size))
    return mul_add(estimate_reciprocal(estimate_exp2(size * (2 * std::numbers::log2e)) + 1), like(size, -2),
                   like(size, 1));
  const Value twice = size + size;
  const Whole n = nearest_whole(twice, kLog2OfE.at(size, 0), exponent_bias(size));
  const Value r = fused(n.value, like(size, -std::numbers::ln2), twice);
  const Value power = power_of_two(n);
  return 1 - 2 / mul_add(exp_slope(r), r * power, power + 1);
}

// For functions that are x + O(x^3).
Value odd_from_size(Value x, Value of_size) {
  return select(abs(x) < by_precision(x, 0x1p-13, 0x1p-28), x, copy_sign(of_size, x));
}

}  // namespace

Value sinh(Value x) { return odd_from_size(x, mean_of_exponentials(abs(x), -1)); }

Value cosh(Value x) { return mean_of_exponentials(abs(x), 1); }

Value tanh(Value x) {
  const Value size = has_estimates(x) ? abs(x) : at_most(abs(x), 20);
  const Value square = size * size;
  const Value near_zero = mul_add(square * size, polynomial(square, kTanh), size);
  return copy_sign(select(size < 0.625, near_zero, tanh_far_out(size)), x);
}

Value asinh(Value x) { return odd_from_size(x, log_with_root(abs(x), 1)); }

Value acosh(Value x) { return select(x < 1, like(x, NAN), log_with_root(x, -1)); }

// log((1 + x) / (1 - x)) / 2
Value atanh(Value x) {
  const Value one = like(x, 1);
  const Pair ratio = exact_ordered_sum(one, abs(x)) / exact_ordered_sum(one, -abs(x));
  return odd_from_size(x, log(ratio, like(x, 0)) * 0.5);
}

}  // namespace matfuse::loop::math
