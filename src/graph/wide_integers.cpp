#include "graph/wide_integers.hpp"

#include "graph/arithmetic.hpp"
#include "graph/elementwise.hpp"
#include "graph/shaping.hpp"

namespace matfuse::graph {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Expr abs(Expr x) { return apply(Op::Abs, {x}); }
Expr floor(Expr x) { return apply(Op::Floor, {x}); }
Expr magnitude(Expr x) { return is_signed(x.type()) ? apply(Op::Bitcast, Element::U64, {abs(x)}) : x; }
Expr finite_or_zero(Expr x) { return select(abs(x) < kInfinity, x, like(x, 0)); }

Expr with_sign(Element type, Expr size, Expr is_negative) {
  if (!is_signed(type)) return select(is_negative, like(size, 0), size);
  return select(is_negative, apply(Op::Bitcast, type, {0 - min(size, like(size, 0x1p63))}), cast(type, size));
}

/// A number as the nearest double and what that leaves.
struct Pair {
  Expr high;
  Expr low;
};

Pair exact_sum(Expr x, Expr y) {
  const Expr sum = x + y;
  const Expr from_y = sum - x;
  return {sum, (x - (sum - from_y)) + (y - from_y)};
}

// Dekker's method, since not every target has an FMA.
Pair exact_product(Expr x, Expr y) {
  const auto halves = [](Expr whole) {
    const Expr scaled = whole * (0x1p27 + 1);
    const Expr high = scaled - (scaled - whole);
    return Pair{high, whole - high};
  };
  const Pair a = halves(x);
  const Pair b = halves(y);
  return {x * y, (a.high * b.high - x * y) + a.high * b.low + a.low * b.high + a.low * b.low};
}

Pair pair_of(Expr x) {
  if (is_float(x.type())) return {convert(Element::F64, x), like(convert(Element::F64, x), 0)};
  const Expr last_bits = x & 2047;
  return exact_sum(convert(Element::F64, apply(Op::Xor, {x, last_bits})), convert(Element::F64, last_bits));
}

// A correction overflows only where the estimate is 0 or far out of range.
Pair corrected(Expr estimate, Expr correction) { return exact_sum(estimate, finite_or_zero(correction)); }

Pair combine(PrimitiveOp op, Pair x, Pair y) {
  if (op == PrimitiveOp::Sub) return combine(PrimitiveOp::Add, x, {-y.high, -y.low});
  if (op == PrimitiveOp::Add) {
    const Pair sum = exact_sum(x.high, y.high);
    return corrected(sum.high, sum.low + (x.low + y.low));
  }
  if (op == PrimitiveOp::ElemMul) {
    const Pair product = exact_product(x.high, y.high);
    return corrected(product.high, product.low + (x.high * y.low + x.low * y.high));
  }
  const Expr quotient = x.high / y.high;
  const Pair back = exact_product(quotient, y.high);
  return corrected(quotient, ((x.high - back.high) - back.low + x.low - quotient * y.low) / y.high);
}

Expr rounded(Element type, Pair x) {
  constexpr double kLargestWhole = 0x1p64 - 0x1p11;
  const Expr size = abs(x.high);
  const Expr low = finite_or_zero(select(x.high < 0, -x.low, x.low));
  const Expr whole = select(size > kLargestWhole, like(size, kLargestWhole), floor(size));
  const Expr step = floor(size - whole - 0.5 + low) + 1;
  const Expr raised = apply(Op::AddSat, {cast(Element::U64, whole), cast(Element::U64, step)});
  return with_sign(type, apply(Op::SubSat, {raised, cast(Element::U64, -step)}), x.high < 0);
}

}  // namespace

Expr rounded_quotient(Expr x, Expr y) {
  const Expr n = magnitude(x);
  const Expr d = max(magnitude(y), 1);
  const Expr whole = n / d;
  const Expr rest = n - whole * d;
  const Expr size =
      select(eq(y, 0), select(eq(x, 0), n, like(n, kInfinity)), whole + convert(Element::U64, rest >= d - rest));
  return with_sign(x.type(), size, apply(Op::Xor, {x < 0, y < 0}));
}

Expr extended_arithmetic(PrimitiveOp op, Element type, Expr x, Expr y) {
  return rounded(type, combine(op, pair_of(x), pair_of(y)));
}

Tensor wide_range(Builder& b, Class type, Expr first, Expr step, Expr last) {
  const Element element = element_of(type);
  const auto bits_as = [](Element to, Expr x) { return x.type() == to ? x : apply(Op::Bitcast, to, {x}); };
  for (const Expr x : {first, step}) {
    if (is_float(x.type())) b.check(eq(floor(x), x), Message("a range of integers needs whole numbers, not ") << x);
  }
  const Expr falls = step < 0;
  const Expr stride = is_float(step.type()) ? cast(Element::U64, abs(step)) : magnitude(step);
  const Expr end = is_float(last.type()) ? select(falls, apply(Op::Ceil, {last}), floor(last)) : last;
  const Expr from = bits_as(Element::U64, cast(element, first));
  const Expr to = bits_as(Element::U64, cast(element, end));
  const Expr is_empty =
      eq(stride, 0) | select(falls, compare_mixed(Op::Lt, first, last), compare_mixed(Op::Lt, last, first));
  const Expr count = convert(Element::F64, select(falls, from - to, to - from) / max(stride, 1)) + 1;
  const Shape shape{b.pool().integer(1), to_extent(b, b.let(select(is_empty, like(count, 0), count)))};
  const Expr change = b.let(select(falls, 0 - stride, stride));
  return b.tabulate(type, shape, [&, start = b.let(from)](const Exprs& i) {
    return Number{bits_as(element, start + bits_as(Element::U64, i[1]) * change)};
  });
}

}  // namespace matfuse::graph
