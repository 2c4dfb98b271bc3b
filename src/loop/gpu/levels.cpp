// Codes to pairs of bfloat16, in about one instruction for each weight.
#include "loop/gpu/levels.hpp"

#include "loop/gpu/nvidia.hpp"

namespace matfuse::loop {
namespace {

using plan::Coding;

// 128 in both halves. A code in its mantissa adds to it.
constexpr std::uint32_t kBias = 0x43004300;
constexpr std::uint32_t kSigns = 0x80008000;

Value word_of(Value model, std::uint32_t bits) { return model.builder->integer(bits, Element::U32); }

// With its sign bit in the exponent, the bias that is taken away again is 256.
Value signed_bytes(BoxReader& reader, const view::Bits& bits) {
  view::Bits low = bits;
  view::Bits signs(bits.size());
  for (const int sign : {7, 23}) std::swap(low[sign], signs[sign]);
  return nvidia::add_pairs(reader.gather(low, kBias), reader.gather(signs, kBias | kSigns));
}

// One byte of each of the four entries that the nibbles of `codes` choose. An instruction chooses among eight.
Value look_up_bytes(const std::vector<std::uint32_t>& entries, int byte, Value codes) {
  std::array<std::uint32_t, 4> words{};
  for (std::size_t k = 0; k < entries.size(); ++k) words[k / 4] |= (entries[k] >> 8 * byte & 0xFF) << 8 * (k % 4);
  const auto among = [&](int first) {
    return nvidia::permute_bytes(word_of(codes, words[first]), word_of(codes, words[first + 1]), codes & 0x7777);
  };
  if (entries.size() <= 8 || (words[0] == words[2] && words[1] == words[3])) return among(0);
  return nvidia::permute_bytes(among(0), among(2), nvidia::mask_and_flip(codes >> 1, 0x4444, 0x3210));
}

void look_up(const Exprs& table, Value codes, Pairs& pairs) {
  for (std::size_t part = 0; part < pairs.size(); ++part) {
    std::vector<std::uint32_t> entries;
    for (std::size_t code = 0; code < std::min<std::size_t>(table.size(), 16); ++code)
      entries.push_back(view::parts_of(table[code], static_cast<int>(pairs.size()))[part].constant().bits);
    const Value low = look_up_bytes(entries, 2, codes);
    const Value high = look_up_bytes(entries, 3, codes);
    for (const std::uint32_t half : {0x5140, 0x7362})
      pairs[part].push_back(nvidia::permute_bytes(low, high, word_of(codes, half)));
  }
}

// `at` gives the number for each place in the group.
Pairs in_parts(BoxReader& reader, const plan::ProductTiles& tiles, int count, Expr thread,
               const std::function<Expr(Expr)>& at) {
  Pairs pairs(count);
  for (std::size_t k = 0; k < tiles.order.size(); k += 2) {
    const Exprs low = view::parts_of(at(tiles.place_of(thread, tiles.order[k])), count);
    const Exprs high = view::parts_of(at(tiles.place_of(thread, tiles.order[k + 1])), count);
    for (int part = 0; part < count; ++part) pairs[part].push_back(reader.pair(low[part], high[part]));
  }
  return pairs;
}

}  // namespace

Pairs factors_of(BoxReader& reader, const plan::ProductTiles& tiles, Expr column, Expr first, Expr thread) {
  const Expr factor = tiles.factors.element;
  return in_parts(reader, tiles, view::count_parts(factor), thread, [&](Expr place) {
    return plan::separated(factor, {{tiles.columns.place, column}, {tiles.terms.place, first + place}});
  });
}

Pairs levels_of(BoxReader& reader, const plan::ProductTiles& tiles, Expr row, Expr first, Expr thread) {
  const Coding& coding = tiles.coding;
  const int count = view::count_parts(tiles.level);
  if (coding.kind == Coding::Kind::Single)
    return in_parts(reader, tiles, count, thread,
                    [&](Expr place) { return tiles.at(tiles.level, row, first + place); });
  Pairs pairs(count);
  const auto term = [&](std::size_t k) { return first + tiles.place_of(thread, tiles.order[k]); };
  for (std::size_t k = 0; k < tiles.order.size(); k += coding.together()) {
    std::vector<view::Bits> codes;
    codes.reserve(coding.together());
    for (int j = 0; j < coding.together(); ++j) codes.push_back(tiles.code_at(row, term(k + j)));
    const view::Bits bits = view::side_by_side(codes, coding.spacing());
    if (coding.kind == Coding::Kind::Table) {
      look_up(coding.table, reader.gather(bits), pairs);
    } else if (coding.kind == Coding::Kind::SignedByte) {
      pairs[0].push_back(signed_bytes(reader, bits));
    } else {
      const Expr bias = view::parts_of(-128 - tiles.at(coding.zero, row, first), 1)[0];
      pairs[0].push_back(nvidia::add_pairs(reader.gather(bits, kBias), reader.pair(bias, bias)));
    }
  }
  return pairs;
}

}  // namespace matfuse::loop
