// Where each bit of a decoded integer comes from. That lets one shift and one mask extract several codes at once.
#pragma once

#include <span>

#include "scalar/expr.hpp"

namespace matfuse::view {

using scalar::Expr;
using scalar::Exprs;
using scalar::ExprSet;

/// The bit `place` of `source`, or 0 if that is null; inverted if `is_flipped`.
struct Bit {
  Expr source{};
  int place = 0;
  bool is_flipped = false;

  bool is_zero() const { return !source && !is_flipped; }
};
/// The lowest first.
using Bits = std::vector<Bit>;

/// Of a number of up to 32 bits. A stream is an array with one subscript, which counts
/// as a string of bits: the source is then a read whose subscript has no constant term, and the place may lie past its
/// end. A bit that is no mere copy has the expression that computes it as its source.
Bits bits_of(Expr e, const ExprSet& streams = {});
/// Whether it is an integer of up to 32 bits.
bool is_word(Expr e);
bool is_stream_read(Expr e, const ExprSet& streams);

/// The bits of `mask` in a word, each of which is the bit of `source` that lies `distance` places higher.
struct Run {
  Expr source;
  int distance;
  std::uint32_t mask;
};
/// Up to 32 bits are the union of their runs, with some of them flipped.
std::vector<Run> runs_of(const Bits& bits);
std::uint32_t flips_of(const Bits& bits);

/// The codes in one word, each `spacing` bits above the one before.
Bits side_by_side(std::span<const Bits> codes, int spacing);

/// Whether a single provably holds a whole number that a bfloat16 holds too.
bool is_small_whole(Expr e);
/// How many bfloat16 it takes to hold a single exactly: 1 to 3.
int count_parts(Expr e);
/// Each part is so much larger than its share of the sum, compared with the one before, so that none underflows.
inline constexpr double kPartScale = 128;
/// Each is the upper half of an I32. They add up to `e`, but for the two lowest bits that a subnormal single has.
/// If it is not finite, only the first has a meaning.
Exprs parts_of(Expr e, int count);

}  // namespace matfuse::view
