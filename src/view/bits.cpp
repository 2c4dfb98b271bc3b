#include "view/bits.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace matfuse::view {
namespace {

using scalar::Kind;
using scalar::Op;

constexpr int kSingleDigits = 24;
constexpr int kHalfDigits = 11;
constexpr int kBfloatDigits = 8;

int width_of(Expr e) { return 8 * size_of(e.type()); }

Bits own_bits(Expr e, int first = 0) {
  Bits bits(width_of(e));
  for (int k = 0; k < width_of(e); ++k) bits[k] = {e, first + k};
  return bits;
}

Bits stream_bits(Expr e) {
  Expr first = e[1];
  while (first.is(Op::Add)) first = first[0];
  const std::int64_t constant = first.is(Kind::Constant) ? first.integer().value() : 0;
  return own_bits(read(e[0], {e[1] - e.pool().integer(constant)}), static_cast<int>(constant) * width_of(e));
}

// The bits of `from` moved up by `distance`. Those that a sign fills are left as they are in `bits`.
void move_bits(Expr operand, const Bits& from, int distance, Bits& bits) {
  for (int k = 0; k < std::ssize(bits); ++k) {
    const int place = k - distance;
    if (place >= 0 && place < std::ssize(from)) {
      bits[k] = from[place];
    } else if (place < 0 || !is_signed(operand.type()) || from.back().is_zero()) {
      bits[k] = {};
    }
  }
}

void combine_bits(Op op, const Bits& left, const Bits& right, Bits& bits) {
  for (std::size_t k = 0; k < bits.size(); ++k) {
    if (left[k].source && right[k].source) continue;
    const bool constant = (left[k].source ? right[k] : left[k]).is_flipped;
    bits[k] = left[k].source ? left[k] : right[k];
    if (op == Op::Xor) bits[k].is_flipped ^= constant;
    if (op != Op::Xor && constant == (op == Op::Or)) bits[k] = {.is_flipped = constant};
  }
}

int low_zeros(Expr word) {
  const Bits bits = bits_of(word);
  return static_cast<int>(std::ranges::find_if_not(bits, &Bit::is_zero) - bits.begin());
}

// Unbounded unless it is a whole number.
scalar::Interval whole_range(Expr e) {
  if (e.is(Op::Add) || e.is(Op::Sub)) {
    const scalar::Interval a = whole_range(e[0]);
    const scalar::Interval b = whole_range(e[1]);
    const scalar::Interval sum = e.is(Op::Add) ? scalar::Interval{a.low + b.low, a.high + b.high}
                                               : scalar::Interval{a.low - b.high, a.high - b.low};
    return a.hull(b).within({-0x1p22, 0x1p22}) ? sum : scalar::Interval{};
  }
  if (e.is(Op::Convert) && is_float(e.type()) && !is_float(e[0].type())) return whole_range(e[0]);
  if (e.is(Op::Xor) && e[0]->range.low >= 0 && e[1]->range.low >= 0) return {0, e[0]->range.high + e[1]->range.high};
  return e.integer() || !is_float(e.type()) ? e->range : scalar::Interval{};
}

// These two fold the entries of a table.
Expr pattern_of(Expr single) {
  if (!single.is(Kind::Constant)) return apply(Op::Bitcast, Element::I32, {single});
  return single.pool().real(Element::I32, std::bit_cast<std::int32_t>(static_cast<float>(single.constant().as_real())));
}

Expr single_of(Expr pattern) {
  if (!pattern.is(Kind::Constant)) return apply(Op::Bitcast, Element::F32, {pattern});
  return pattern.pool().real(Element::F32, std::bit_cast<float>(static_cast<std::int32_t>(pattern.integer().value())));
}

int count_digits(Expr e) {
  if (e.is(Kind::Constant))
    return kSingleDigits - std::countr_zero(pattern_of(e).constant().bits | 1U << (kSingleDigits - 1));
  if (is_small_whole(e)) return kBfloatDigits;
  if (e.is(Op::Select) || e.is(Kind::Pick) || e.is(Kind::Cond)) {
    int most = 0;
    for (const Expr choice : std::span(e->operands).subspan(1)) most = std::max(most, count_digits(choice));
    return most;
  }
  if (e.is(Op::Decoded) || e.is(Op::Neg) || e.is(Op::Abs)) return count_digits(e[0]);
  if (e.is(Op::Mul) && e[1].is(Kind::Constant) && count_digits(e[1]) == 1) return count_digits(e[0]);
  if (e.is(Op::FromHalf)) return kHalfDigits - low_zeros(e[0]);
  return e.is(Op::Bitcast) ? kSingleDigits - low_zeros(e[0]) : kSingleDigits;
}

}  // namespace

bool is_word(Expr e) { return is_integer(e.type()) && e.type() != Element::Bool && width_of(e) <= 32; }

bool is_stream_read(Expr e, const ExprSet& streams) { return e.is(Kind::Read) && streams.contains(e[0]); }

Bits bits_of(Expr e, const ExprSet& streams) {
  if (is_stream_read(e, streams)) return stream_bits(e);
  if ((e.is(Op::Bitcast) && width_of(e) == 32) || e.is(Op::Decoded)) return bits_of(e[0], streams);
  Bits bits = own_bits(e);
  if (e.is(Kind::Constant) && is_word(e)) {
    for (int k = 0; k < width_of(e); ++k) bits[k] = {.is_flipped = (e.constant().bits >> k & 1) != 0};
  } else if (e.is(Op::Convert) && is_word(e[0])) {
    move_bits(e[0], bits_of(e[0], streams), 0, bits);
  } else if ((e.is(Op::Shl) || e.is(Op::Shr)) && e[1].is(Kind::Constant)) {
    const auto distance = static_cast<int>(e[1].constant().as_integer());
    move_bits(e[0], bits_of(e[0], streams), e.is(Op::Shl) ? distance : -distance, bits);
  } else if (e.is(Op::And) || e.is(Op::Or) || e.is(Op::Xor)) {
    combine_bits(e->op, bits_of(e[0], streams), bits_of(e[1], streams), bits);
  }
  return bits;
}

std::vector<Run> runs_of(const Bits& bits) {
  std::vector<Run> runs;
  for (int k = 0; k < std::ssize(bits); ++k) {
    if (!bits[k].source) continue;
    const int distance = bits[k].place - k;
    const auto run = std::ranges::find_if(
        runs, [&](const Run& each) { return each.source == bits[k].source && each.distance == distance; });
    (run != runs.end() ? *run : runs.emplace_back(Run{bits[k].source, distance, 0})).mask |= 1U << k;
  }
  return runs;
}

std::uint32_t flips_of(const Bits& bits) {
  std::uint32_t flips = 0;
  for (std::size_t k = 0; k < bits.size(); ++k) flips |= bits[k].is_flipped ? 1U << k : 0;
  return flips;
}

Bits side_by_side(std::span<const Bits> codes, int spacing) {
  Bits word(32);
  for (int k = 0; k < std::ssize(codes); ++k) std::ranges::copy(codes[k], word.begin() + std::ptrdiff_t{k} * spacing);
  return word;
}

bool is_small_whole(Expr e) {
  constexpr double kLargest = 1 << kBfloatDigits;
  return whole_range(e).within({-kLargest, kLargest});
}

int count_parts(Expr e) { return std::max(count_digits(e) + kBfloatDigits - 1, kBfloatDigits) / kBfloatDigits; }

Exprs parts_of(Expr e, int count) {
  Exprs parts{pattern_of(e)};
  while (std::ssize(parts) < count) {
    e = (e - single_of(parts.back() & -0x10000)) * kPartScale;
    parts.push_back(pattern_of(e));
  }
  return parts;
}

}  // namespace matfuse::view
