#include "loop/math/logarithm.hpp"

#include <cmath>
#include <numbers>

#include "loop/math/coefficients.hpp"

namespace matfuse::loop::math {
namespace {

LogArgument reduce_normal(Value x) {
  const int shift = fraction_bits(x);
  const Value lowest = bits_of(like(x, std::numbers::sqrt2 / 2));
  const Value above = bits_of(x) - lowest;
  const Value f = bitcast(x.element(), (above & (std::ldexp(1, shift) - 1)) + lowest) - 1;
  if (is_single(x)) return {convert(Element::F32, bitcast(Element::I32, above) >> shift), f};
  // Only AVX-512 converts 64-bit integers, so the exponent goes into the low bits of 2^52.
  const Value biased = (above + bits_of(like(x, 1))) >> shift;
  return {bitcast(Element::F64, biased | bits_of(like(x, 0x1p52))) - (0x1p52 + exponent_bias(x)), f};
}

// Gives the same as `reduce_normal`, for any argument.
LogArgument reduce_by_parts(Value x) {
  const Value mantissa = mantissa_of(x);
  const Value k = exponent_of(x);
  const Value is_high = mantissa >= std::numbers::sqrt2;
  return {select(is_high, k + 1, k), select(is_high, mantissa * 0.5, mantissa) - 1};
}

// An argument as 2^k c (1 + r), with c from a table. Both `r` and the high part of log(2^k c) are exact.
struct TabledArgument {
  Pair logarithm;
  Value r;
};

TabledArgument reduce_by_table(Value x) {
  const Value mantissa = mantissa_of(x);
  const Value k = exponent_of(x);
  // With one step fewer than entries, both 1 and 2 are in the table, so that nothing cancels on either side of x = 1.
  const Value index = nearest_whole(mantissa, like(x, table_size(x) - 1), 1).bits;
  return {{mul_add(k, kLogOf2.at(x, 0), lookup(kLogsOfCentres, index)),
           mul_add(k, kLogOf2.at(x, 1), lookup(kLogsOfCentresRest, index))},
          mul_add(mantissa, lookup(kInversesOfCentres, index), like(x, -1))};
}

LogArgument reduce_mostly_normal(Value x) {
  if (has_float_parts(x)) return reduce_by_parts(x);
  Builder& b = *x.builder;
  const LogArgument usual = reduce_normal(x);
  const Variable k = b.variable(usual.k);
  const Variable f = b.variable(usual.f);
  const Value first = bits_of(like(x, smallest_normal(x)));
  b.rarely(bits_of(x) - first >= bits_of(like(x, INFINITY)) - first, [&] {
    const LogArgument general = reduce_for_log(x);
    k.set(general.k);
    f.set(general.f);
  });
  return {k.get(), f.get()};
}

// k log(2) + log(1 + f) + addend, which is small and may be absent.
Value natural_log(Value k, Value f, Value addend = {}) {
  const Value square = f * f;
  const Value curve = polynomial(f, kLog);
  if (is_single(f) && !addend) {  // log(2) happens to lie very near a single.
    return fused(k, like(f, std::numbers::ln2), mul_add(square, curve, f));
  }
  const Value small = addend ? mul_add(k, kLogOf2.at(f, 1), addend) : k * kLogOf2.at(f, 1);
  return mul_add(k, kLogOf2.at(f, 0), f) + mul_add(square, curve, small);
}

// whole + log(1 + f) * factor + small, where `whole` is 0 or the largest.
Value scaled_log(Value whole, Value f, const Numbers& factor, Value small) {
  const Value curve = polynomial(f, kLog) * f;
  const Value rest = mul_add(f, mul_add(curve, factor.at(f, 0), factor.at(f, 1)), small);
  return whole + fused(f, factor.at(f, 0), rest);
}

// log(1 + r) - r and the low part of the rest.
Value small_terms(const TabledArgument& x) { return mul_add(x.r * x.r, polynomial(x.r, kTabledLog), x.logarithm.low); }

Value scaled_tabled_log(Value x, const Numbers& factor) {
  const TabledArgument reduced = reduce_by_table(x);
  const Pair sum = exact_ordered_sum(reduced.logarithm.high, reduced.r);
  const Value low = select(eq(sum.low, sum.low), sum.low, like(x, 0)) + small_terms(reduced);
  return mul_add(sum.high, factor.at(x, 0), mul_add(low, factor.at(x, 0), sum.high * factor.at(x, 1)));
}

}  // namespace

LogArgument reduce_for_log(Value x) {
  if (has_float_parts(x)) return reduce_by_parts(x);
  const Value is_subnormal = x < smallest_normal(x);
  const Value normal = select(is_subnormal, x * 0x1p54, x);
  const auto [k, f] = reduce_normal(normal);
  if (const Value rough = has_estimates(x) ? estimate_log2(normal) : Value())
    return {select(abs(rough) < INFINITY, select(is_subnormal, k - 54, k), rough), f};
  const Value positive = select(x < INFINITY, select(is_subnormal, k - 54, k), x);
  return {select(eq(x, 0), like(x, -INFINITY), select(x < 0, like(x, NAN), positive)), f};
}

Value log_of_normal(Value x) {
  const auto [k, f] = has_float_parts(x) ? reduce_by_parts(x) : reduce_normal(x);
  return natural_log(k, f);
}

Value log(Value x) {
  if (!prefers_table(x)) {
    const auto [k, f] = reduce_mostly_normal(x);
    return natural_log(k, f);
  }
  const TabledArgument reduced = reduce_by_table(x);
  return (reduced.logarithm.high + reduced.r) + small_terms(reduced);
}

Pair precise_tabled_log(Value x) {
  const auto [known, r] = reduce_by_table(x);
  const Pair linear = exact_ordered_sum(known.high, r);
  const Value half = r * -0.5;
  const Value quadratic = mul_add(half, r, linear.high);
  const Value lost = mul_add(half, r, linear.high - quadratic);
  const Pair sum = exact_ordered_sum(quadratic, mul_add(r * r * r, polynomial(r, kPowTabledLog), known.low));
  return {sum.high, sum.low + (linear.low + lost)};
}

Value log(const Pair& x, Value doublings) {
  const auto [k, f] = reduce_mostly_normal(x.high);
  const Value ratio = x.low / x.high;
  return natural_log(k + doublings, f, select(abs(ratio) < 1, ratio, like(f, 0)));
}

Value log1p(Value x) { return copy_sign(log(exact_sum(like(x, 1), x), like(x, 0)), x); }

Value log2(Value x) {
  if (prefers_table(x)) return scaled_tabled_log(x, kLog2OfE);
  const auto [k, f] = reduce_mostly_normal(x);
  return scaled_log(k, f, kLog2OfE, like(x, -0.0));
}

Value log10(Value x) {
  if (prefers_table(x)) return scaled_tabled_log(x, kLog10OfE);
  const auto [k, f] = reduce_mostly_normal(x);
  return scaled_log(k * kLog10Of2.at(x, 0), f, kLog10OfE, k * kLog10Of2.at(x, 1));
}

}  // namespace matfuse::loop::math
