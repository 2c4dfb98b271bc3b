#include "loop/math/gpu_division.hpp"

#include "loop/math/floats.hpp"

namespace matfuse::loop::math {
namespace {

// Below this, a remainder may underflow.
double least_safe(Value x) { return by_precision(x, 0x1p-100, 0x1p-900); }

Value fails_anywhere(Value is_right) {
  Builder& b = *is_right.builder;
  return b.any(b.mask() ? b.mask() & ~is_right : ~is_right);
}

// `quick`, unless it fails both tests in some lane. Then all lanes take the operation as it is written.
Value checked(Value quick, Op op, const Values& operands, Value is_right,
              const std::function<Value()>& is_right_anyway = {}) {
  Builder& b = *quick.builder;
  const Variable result = b.variable(quick);
  const auto redo = [&] {
    Instruction instruction{.opcode = Opcode::Apply, .type = quick.type(), .op = op};
    for (const Value operand : operands) instruction.operands.push_back(b.splat(operand, quick.lanes()).id);
    result.set(b.emit(std::move(instruction)));
  };
  b.rarely(fails_anywhere(is_right),
           [&] { is_right_anyway ? b.rarely(fails_anywhere(is_right_anyway()), redo) : redo(); });
  return result.get();
}

// As in division.cpp. An overflow makes it NaN.
Value corrected_product(Value x, Value y, Value reciprocal) {
  const Value rough = x * reciprocal;
  return mul_add(-mul_add(rough, y, -x), reciprocal, rough);
}

Value divide_by_common(Value x, Value y) {
  const Value size = abs(y);
  const double limit = by_precision(x, 0x1p60, 0x1p100);
  const Value is_moderate = (size > 1 / limit) & (size < limit);
  const Value reciprocal = select(is_moderate, 1 / y, like(y, NAN));
  const Value quotient = corrected_product(x, y, reciprocal);
  const Value least = select(size < 1, abs(reciprocal), like(y, 1)) * least_safe(x);
  // Zeros are common, and keep their signs if the divisor is positive.
  return checked(quotient, Op::Div, {x, y}, size_in_single(quotient) >= size_in_single(least),
                 [&] { return (abs(quotient) > least) | (eq(x, 0) & (is_moderate & (y > 0))); });
}

// The lowest bit of the estimate decides the one case that the steps would round the wrong way.
Value divide_doubles(Value x, Value y) {
  Builder& b = *x.builder;
  const Value estimate = b.by_lanes(
      y.lanes(), [&](int k) { return b.assembly("rcp.approx.ftz.f64 $0, $1;", Type{Element::F64}, {b.lane(y, k)}); });
  const Value rough = bitcast(Element::F64, bits_of(estimate) | 1);
  const Value error = mul_add(-y, rough, like(y, 1));
  const Value near = mul_add(rough, mul_add(error, error, error), rough);
  const Value quotient = corrected_product(x, y, mul_add(near, mul_add(-y, near, like(y, 1)), near));
  const Value least = size_in_single(like(x, least_safe(x)));
  return checked(quotient, Op::Div, {x, y},
                 (size_in_single(quotient) >= least) & (size_in_single(x) >= least) & (size_in_single(y) < INFINITY));
}

}  // namespace

Value divide_on_gpu(Value x, Value y) {
  const bool is_steady = y.constant() || y.definition().opcode == Opcode::Parameter;
  if (y.lanes() == 1 && (x.lanes() > 1 || (is_steady && !x.constant()))) return divide_by_common(x, y);
  if (x.builder->machine().device != Device::Cuda) return {};
  if (!is_single(x)) return divide_doubles(x, y);
  if (y.lanes() == 1) return {};
  const Value rough = estimate_reciprocal(y);
  const Value quotient = corrected_product(x, y, mul_add(mul_add(-y, rough, like(y, 1)), rough, rough));
  const Value least = like(x, least_safe(x));
  // A common dividend takes one test for all lanes, since nothing is as large as NaN.
  return checked(quotient, Op::Div, {x, y},
                 x.lanes() > 1 ? (abs(quotient) >= least) & (abs(x) >= least)
                               : abs(quotient) >= select(abs(x) >= least, least, like(x, NAN)));
}

Value root_on_gpu(Value x) {
  if (!has_estimates(x) || x.lanes() == 1) return {};
  const Value reciprocal = estimate_reciprocal_root(x);
  const Value rough = x * reciprocal;
  const Value root = mul_add(mul_add(-rough, rough, x), abs(reciprocal) * 0.5, rough);
  return checked(root, Op::Sqrt, {x}, root >= std::sqrt(least_safe(x)));
}

}  // namespace matfuse::loop::math
