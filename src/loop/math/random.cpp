// Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). One block gives four singles or two doubles.
#include "loop/math/random.hpp"

#include <algorithm>
#include <numbers>

#include "loop/math/logarithm.hpp"

namespace matfuse::loop::math {
namespace {

using Words = std::array<Value, 4>;

Words philox(Value key, Value draw, Value block) {
  Builder& b = *block.builder;
  // Vector units multiply the low halves of 64-bit lanes, so words stay in those, with junk above.
  const Element word = block.lanes() > 1 && !b.machine().is_gpu() ? Element::U64 : Element::U32;
  const auto low = [&](Value x) { return convert(word, bitcast(Element::U64, x)); };
  const auto high = [&](Value x) { return convert(word, bitcast(Element::U64, x) >> 32); };
  const auto times = [&](Value x, double factor) {
    if (b.machine().device != Device::Cuda) return (convert(Element::U64, x) & 0xFFFFFFFF) * factor;
    // LLVM makes a product of 64 bits of it.
    return b.by_lanes(x.lanes(), [&](int k) {
      return b.assembly("mul.wide.u32 $0, $1, $2;", Type{Element::U64}, {b.lane(x, k), like(x, factor)});
    });
  };
  Words x{low(block), high(block), low(draw), high(draw)};
  std::array k{low(key), high(key)};
  for (int round = 0; round < 10; ++round) {
    const Value first = times(x[0], 0xD2511F53);
    const Value second = times(x[2], 0xCD9E8D57);
    x = {high(second) ^ x[1] ^ k[0], low(second), high(first) ^ x[3] ^ k[1], low(first)};
    k = {k[0] + 0x9E3779B9, k[1] + 0xBB67AE85};
  }
  for (Value& part : x) part = convert(Element::U32, part);
  return x;
}

// The midpoint of one of 2^23 or 2^52 equal steps, from the top bits.
Value unit_interval(Element type, Value bits) {
  const bool is_single = type == Element::F32;
  const Value one = bitcast(bits.element(), bits.builder->real(type, 1));
  return bitcast(type, (bits >> (is_single ? 9 : 12)) | one) - (is_single ? 1 - 0x1p-24 : 1 - 0x1p-53);
}

// x^first / first! - x^(first + 2) / (first + 2)! + ..., without the leading power.
Value alternating_series(Value square, int first, int terms) {
  std::vector<double> coefficients{1};
  for (int n = first; std::ssize(coefficients) < terms; n += 2)
    coefficients.push_back(-coefficients.back() / ((n + 1) * (n + 2)));
  Value sum = like(square, coefficients.back());
  for (int i = terms - 2; i >= 0; --i) sum = mul_add(sum, square, like(square, coefficients[i]));
  return sum;
}

// Box-Muller. The angle is within an eighth of a turn, and spare bits pick the quadrant.
std::array<Value, 2> normal_pair(Element type, Value radius_bits, Value angle_bits) {
  const bool is_single = type == Element::F32;
  // All 32 bits of a single's word go into the tail.
  const Value u = is_single ? mul_add(convert(type, radius_bits), radius_bits.builder->real(type, 0x1p-32),
                                      radius_bits.builder->real(type, 0x1p-33))
                            : unit_interval(type, radius_bits);
  const Value radius = apply(Op::Sqrt, {abs(-2 * log_of_normal(u))});
  const Value angle = (unit_interval(type, angle_bits) - 0.5) * (std::numbers::pi / 2);
  const Value square = angle * angle;
  const Value sine = angle * alternating_series(square, 1, is_single ? 5 : 9);
  const Value cosine = alternating_series(square, 0, is_single ? 5 : 9);
  const Value signed_radius =
      bitcast(type, bitcast(angle_bits.element(), radius) | (angle_bits << (is_single ? 31 : 63)));
  const Value is_turned = ne(angle_bits & 2, 0);
  return {signed_radius * select(is_turned, sine, cosine), signed_radius * select(is_turned, cosine, sine)};
}

Values bits_of_block(Element type, const Words& words) {
  if (type == Element::F32) return {words.begin(), words.end()};
  const auto join = [](Value low, Value high) {
    return convert(Element::U64, low) | (convert(Element::U64, high) << 32);
  };
  return {join(words[0], words[1]), join(words[2], words[3])};
}

Value interleave(const Values& parts) {
  if (parts.size() == 1) return parts[0];
  Values even;
  Values odd;
  for (std::size_t i = 0; i < parts.size(); ++i) (i % 2 == 0 ? even : odd).push_back(parts[i]);
  const Value a = interleave(even);
  const Value b = interleave(odd);
  if (a.lanes() == 1) {
    const Value pair = a.builder->splat(a, 2);
    return a.builder->emit(Opcode::Insert, pair.type(), {pair, a.builder->integer(1), b});
  }
  std::vector<int> order;
  for (int lane = 0; lane < a.lanes(); ++lane) order.insert(order.end(), {lane, lane + a.lanes()});
  return a.builder->shuffle(a, b, order);
}

// Consecutive lanes share a block, so all of it is used.
Value whole_blocks(Op op, Element type, Value key, Value draw, Value first_block, int blocks) {
  Builder& b = *key.builder;
  Values parts;
  b.with_lanes(blocks, {}, [&] {
    parts = bits_of_block(type, philox(key, draw, b.ramp(first_block, b.integer(1), blocks)));
    for (std::size_t i = 0; i < parts.size(); i += 2) {
      const std::array pair = op == Op::Normal
                                  ? normal_pair(type, parts[i], parts[i + 1])
                                  : std::array{unit_interval(type, parts[i]), unit_interval(type, parts[i + 1])};
      std::ranges::copy(pair, parts.begin() + static_cast<std::ptrdiff_t>(i));
    }
  });
  return interleave(parts);
}

Value lane_by_lane(Op op, Element type, Value key, Value draw, Value position, int shift) {
  Values bits = bits_of_block(type, philox(key, draw, position >> shift));
  if (bits.size() == 4) {
    const Value is_late = ne(position & 2, 0);
    bits = {select(is_late, bits[2], bits[0]), select(is_late, bits[3], bits[1])};
  }
  const Value is_odd = ne(position & 1, 0);
  if (op == Op::Uniform) return unit_interval(type, select(is_odd, bits[1], bits[0]));
  const std::array pair = normal_pair(type, bits[0], bits[1]);
  return select(is_odd, pair[1], pair[0]);
}

}  // namespace

Value random(Op op, Element type, Value key, Value draw, Value position, bool starts_block) {
  Builder& b = *position.builder;
  const int shift = type == Element::F32 ? 2 : 1;
  const Instruction& line = position.definition();
  const auto stride = line.opcode == Opcode::Ramp ? Value{&b, line.operands[1]}.constant() : std::nullopt;
  const auto general = [&] { return lane_by_lane(op, type, key, draw, position, shift); };
  if (!stride || stride->as_integer() != 1 || position.lanes() < 4 || key.lanes() > 1 || draw.lanes() > 1)
    return general();
  const Value base{&b, line.operands[0]};
  const Variable result = b.variable(b.real(type, 0), position.lanes());
  b.when(
      starts_block ? b.integer(1, Element::Bool) : eq(base & ((1 << shift) - 1), 0),
      [&] { result.set(whole_blocks(op, type, key, draw, base >> shift, position.lanes() >> shift)); },
      [&] { result.set(general()); });
  return result.get();
}

}  // namespace matfuse::loop::math
