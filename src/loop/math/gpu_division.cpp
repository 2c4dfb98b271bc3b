#include "loop/math/gpu_division.hpp"

#include "loop/math/floats.hpp"

namespace matfuse::loop::math {
namespace {

// Below this, a remainder may underflow.
double least_safe(Value x) { return by_precision(x, 0x1p-100, 0x1p-900); }

// A double's size shows in its upper half, read as a single, and that leaves the slow units free. NaN stays NaN.
Value size_in_single(Value x) {
  return abs(is_single(x) ? x : bitcast(Element::F32, convert(Element::U32, bits_of(x) >> 32)));
}

Value as_written(Op op, const Values& operands, int lanes) {
  Builder& b = *operands[0].builder;
  Instruction instruction{.opcode = Opcode::Apply, .type = {operands[0].element(), lanes}, .op = op};
  for (const Value operand : operands) instruction.operands.push_back(b.splat(operand, lanes).id);
  return b.emit(std::move(instruction));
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
  const Value is_zero = is_single(x) ? eq(x, 0) : eq(bits_of(x), 0);
  const Value is_right = (size_in_single(quotient) >= size_in_single(least)) | (is_zero & (is_moderate & (y > 0)));
  return unless_rarely(quotient, ~is_right, [&] { return as_written(Op::Div, {x, y}, x.lanes()); });
}

}  // namespace

Value divide_on_gpu(Value x, Value y) {
  const bool is_steady = y.constant() || y.definition().opcode == Opcode::Parameter;
  if (y.lanes() == 1 && (x.lanes() > 1 || (is_steady && !x.constant()))) return divide_by_common(x, y);
  if (!has_estimates(x) || y.lanes() == 1) return {};
  const Value rough = estimate_reciprocal(y);
  const Value quotient = corrected_product(x, y, mul_add(mul_add(-y, rough, like(y, 1)), rough, rough));
  const Value is_right = (abs(quotient) >= least_safe(x)) & (abs(x) >= least_safe(x));
  return unless_rarely(quotient, ~is_right, [&] { return as_written(Op::Div, {x, y}, y.lanes()); });
}

Value root_on_gpu(Value x) {
  if (!has_estimates(x) || x.lanes() == 1) return {};
  const Value reciprocal = estimate_reciprocal_root(x);
  const Value rough = x * reciprocal;
  const Value root = mul_add(mul_add(-rough, rough, x), reciprocal * 0.5, rough);
  return unless_rarely(root, ~(root >= std::sqrt(least_safe(x))), [&] { return as_written(Op::Sqrt, {x}, x.lanes()); });
}

}  // namespace matfuse::loop::math
