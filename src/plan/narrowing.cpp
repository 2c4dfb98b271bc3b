// Floating-point arithmetic on logicals and short integers is exact while its values are small multiples of a power of
// two. Integers then give the same values in a fraction of the lanes' width, and of the memory.
#include <algorithm>
#include <cmath>

#include "graph/traverse.hpp"
#include "plan/passes.hpp"
#include "scalar/interval.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;
using scalar::Interval;

/// A float that equals `whole` times 2^-`shift`.
struct Exact {
  Expr whole;
  Interval range;  ///< Of `whole`.
  int shift = 0;
  bool may_be_minus_zero = false;
  int operations = 0;
  bool is_wide =
      false;  ///< It is computed in 32 bits, since a GPU would have to cut shorter ones down after each step.
};
using MaybeExact = std::optional<Exact>;

constexpr int kLargestShift = 20;

Element type_for(Interval range) {
  using enum Element;
  for (const Element type : {U8, I8, I16, U16}) {
    if (range.within(scalar::range_of(type))) return type;
  }
  return I32;
}

Element type_for(const Exact& x) { return x.is_wide ? Element::I32 : type_for(x.range); }

// Sums and products wrap, so their operands need not fit the type of the result.
Expr in_type(Element type, const Exact& x) {
  if (!x.whole.is(Kind::Constant)) return convert(type, x.whole);
  return x.whole.pool().constant(scalar::Constant::integer(type, x.whole.constant().as_integer()));
}

MaybeExact exact_constant(Expr e) {
  const double value = e.constant().as_real();
  for (int shift = 0; shift <= kLargestShift; ++shift) {
    const double whole = std::ldexp(value, shift);
    if (whole == std::floor(whole) && std::abs(whole) <= 0x1p24)
      return Exact{e.pool().real(Element::I32, whole), {whole, whole}, shift, value == 0 && std::signbit(value)};
  }
  return {};
}

Exact with_shift(Exact x, int shift) {
  const double factor = std::ldexp(1, shift - std::exchange(x.shift, shift));
  if (factor == 1) return x;
  x.range = {x.range.low * factor, x.range.high * factor};
  const Element type = type_for(x);
  x.whole = x.whole.is(Kind::Constant) ? x.whole.pool().real(Element::I32, x.whole.constant().as_real() * factor)
                                       : convert(type, x.whole) << std::log2(factor);
  return x;
}

bool fits(const Exact& x, Element type) {
  const double limit = type == Element::F32 ? 0x1p24 : 0x1p30;
  return x.range.within({-limit, limit}) && x.shift <= kLargestShift;
}

bool is_constant(const Exact& x, double value) { return x.range.within({value, value}) && x.whole.is(Kind::Constant); }

Exact product(const Exact& a, const Exact& b) {
  const auto corners = {a.range.low * b.range.low, a.range.low * b.range.high, a.range.high * b.range.low,
                        a.range.high * b.range.high};
  const bool is_square = a.whole == b.whole;
  const auto has_zero = [](const Exact& x) { return x.range.low <= 0 && x.range.high >= 0; };
  const auto has_sign = [](const Exact& x) { return x.range.low < 0 || x.may_be_minus_zero; };
  Exact result{{}, {is_square ? 0 : std::min(corners), std::max(corners)}, a.shift + b.shift};
  result.may_be_minus_zero = !is_square && (has_zero(a) || has_zero(b)) && (has_sign(a) || has_sign(b));
  result.is_wide = a.is_wide || b.is_wide;
  const Element type = type_for(result);
  result.whole = is_constant(a, 0) || is_constant(b, 1)   ? a.whole
                 : is_constant(b, 0) || is_constant(a, 1) ? b.whole
                                                          : in_type(type, a) * in_type(type, b);
  return result;
}

MaybeExact combined(Op op, Exact a, Exact b, const std::function<Expr(Expr, Expr)>& choose = {}) {
  const int shift = std::max(a.shift, b.shift);
  a = with_shift(a, shift);
  b = with_shift(b, shift);
  if (!fits(a, Element::F64) || !fits(b, Element::F64)) return {};
  Exact result{{}, a.range.hull(b.range), shift, a.may_be_minus_zero || b.may_be_minus_zero};
  if (op == Op::Add) result = {{}, {a.range.low + b.range.low, a.range.high + b.range.high}, shift};
  if (op == Op::Sub) result = {{}, {a.range.low - b.range.high, a.range.high - b.range.low}, shift};
  if (op == Op::Add || op == Op::Sub)
    result.may_be_minus_zero = a.may_be_minus_zero && (op == Op::Sub || b.may_be_minus_zero);
  result.is_wide = a.is_wide || b.is_wide;
  const Element type = type_for(result);
  result.whole = choose                               ? choose(in_type(type, a), in_type(type, b))
                 : op <= Op::Sub && is_constant(b, 0) ? a.whole
                 : op == Op::Add && is_constant(a, 0) ? b.whole
                                                      : apply(op, {in_type(type, a), in_type(type, b)});
  return result;
}

class Narrower {
 public:
  Narrower(Function& function, const Machine& machine) : function_(function), is_wide_(machine.is_gpu()) {
    for (Statement& statement : function.body) whole_.merge(arrays_consumed(statement));
    for_each_statement(function.body, [&](Statement& statement) {
      if (const auto* call = statement.as<LibraryCall>()) whole_.insert(call->arrays.begin(), call->arrays.end());
    });
  }

  void run() {
    for_each_statement(function_.body, [&](Statement& statement) {
      auto* map = statement.as<Map>();
      if (map != nullptr) {
        for (Output& output : map->outputs) narrow_result(output);
      }
      for_each_operand(statement, [&](Expr& e) { e = rewritten(e); });
    });
  }

 private:
  void narrow_result(Output& output) {
    const Expr array = output.result;
    if (!array.is_array() || output.base || whole_.contains(array) || output.value->levels == 0) return;
    MaybeExact value = exact(output.value);
    if (!value || value->may_be_minus_zero) return;
    const Element type = type_for(value->range);
    if (size_of(type) >= size_of(array.type())) return;
    output.value = in_type(type, *value);
    output.result = value->whole = array.pool().symbol(type, extents_of(array), value->range);
    output.result.symbol().strides = array.symbol().strides;
    value->operations = 0;
    arrays_[array] = *value;
  }

  // `e`, with integers in each part where that saves work.
  Expr rewritten(Expr e) {
    if ((e->traits & scalar::kReads) == 0) return e;
    if (const auto known = done_.find(e); known != done_.end()) return known->second;
    const MaybeExact value = exact(e);
    const bool is_narrow_read = e.is(Kind::Read) && arrays_.contains(e[0]);
    if (value && !value->may_be_minus_zero && (is_narrow_read || (e->levels != 0 && value->operations > 1)))
      return done_[e] = convert(e.type(), value->whole) * std::ldexp(1, -value->shift);
    if (const Expr whole = e->levels != 0 && e.is(Kind::Apply) ? from_exact_operands(e) : Expr())
      return done_[e] = whole;
    Exprs operands;
    for (const Expr operand : e->operands) operands.push_back(rewritten(operand));
    return done_[e] = rebuild(e, operands);
  }

  Expr from_exact_operands(Expr e) {
    if (is_comparison(e->op)) {
      const MaybeExact a = exact(e[0]);
      const MaybeExact b = a ? exact(e[1]) : std::nullopt;
      const MaybeExact test = b ? combined(e->op, *a, *b) : std::nullopt;
      return test ? test->whole : Expr();
    }
    const MaybeExact x = e.is(Op::Saturate) && e[0].is(Op::Round) ? exact(e[0][0]) : std::nullopt;
    // Adding a half rounds negative halves the wrong way.
    if (!x || size_of(e.type()) > 2 || (x->shift > 0 && x->range.low < 0 && is_signed(e.type()))) return {};
    const double half = x->shift > 0 ? std::ldexp(1, x->shift - 1) : 0;
    const Element type = x->is_wide ? Element::I32 : type_for(Interval{x->range.low, x->range.high + half});
    const Expr rounded = x->shift > 0 ? (in_type(type, *x) + half) >> x->shift : in_type(type, *x);
    const Interval limits = scalar::range_of(e.type());
    return convert(e.type(), min(max(rounded, limits.low), limits.high));
  }

  MaybeExact exact(Expr e) {
    if (!is_float(e.type())) return {};
    if (const auto known = exact_.find(e); known != exact_.end()) return known->second;
    MaybeExact value = compute(e);
    if (value) value->is_wide = is_wide_;
    return exact_[e] = value && fits(*value, e.type()) ? value : std::nullopt;
  }

  MaybeExact compute(Expr e) {
    if (e.is(Kind::Constant)) return exact_constant(e);
    if (e.is(Kind::Read) && arrays_.contains(e[0])) {
      Exact element = arrays_[e[0]];
      Exprs indices;
      for (const Expr index : std::span(e->operands).subspan(1)) indices.push_back(rewritten(index));
      element.whole = read(element.whole, indices);
      return element;
    }
    if (e.is(Op::Convert) && is_float(e[0].type())) return exact(e[0]);
    if (e.is(Op::Convert) && size_of(e[0].type()) <= 2)
      return Exact{convert(type_for(e[0]->range), rewritten(e[0])), e[0]->range};
    const bool is_choice = e.is(Kind::Cond) || e.is(Op::Select);
    if (!is_choice && !(e.is(Kind::Apply) && (e->op <= Op::Max || e.is(Op::MulAdd)))) return {};
    std::vector<Exact> x;
    int operations = 0;
    for (const Expr operand : std::span(e->operands).subspan(is_choice ? 1 : 0)) {
      const bool is_divisor = e.is(Op::Div) && !x.empty();
      const MaybeExact value = is_divisor ? reciprocal(operand) : exact(operand);
      if (!value) return {};
      operations += x.emplace_back(*value).operations;
    }
    const auto choose = [&](Expr a, Expr b) {
      return e.is(Kind::Cond) ? cond(rewritten(e[0]), a, b) : select(rewritten(e[0]), a, b);
    };
    MaybeExact result = is_choice ? combined(Op::Select, x[0], x[1], choose) : arithmetic(e, x);
    if (result) result->operations = std::min(operations + 1, 2);
    return result;
  }

  static MaybeExact reciprocal(Expr divisor) {
    int exponent = 0;
    if (!divisor.is(Kind::Constant) || std::frexp(divisor.constant().as_real(), &exponent) != 0.5) return {};
    return exact_constant(like(divisor, std::ldexp(1, 1 - exponent)));
  }

  static MaybeExact arithmetic(Expr e, const std::vector<Exact>& x) {
    const auto negated = [&] { return product(x[0], *exact_constant(like(e, -1))); };
    switch (e->op) {
      case Op::Mul:
      case Op::Div: return product(x[0], x[1]);
      case Op::MulAdd: {
        const Exact term = product(x[0], x[1]);
        return fits(term, e.type()) ? combined(Op::Add, term, x[2]) : std::nullopt;
      }
      case Op::Neg: return negated();
      case Op::Abs: {
        MaybeExact size = combined(Op::Max, x[0], negated());
        if (size) size = Exact{size->whole, {0, size->range.high}, size->shift};
        return size;
      }
      default: return combined(e->op, x[0], x[1]);
    }
  }

  Function& function_;
  bool is_wide_;
  ExprSet whole_;
  ExprMap<Exact> arrays_;  ///< For each that is narrowed; `whole` is the new array.
  ExprMap<MaybeExact> exact_;
  ExprMap<Expr> done_;
};

}  // namespace

void narrow_exact_arithmetic(Function& function, const Machine& machine) { Narrower(function, machine).run(); }

}  // namespace matfuse::plan
