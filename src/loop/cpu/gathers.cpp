// Quicker ways than a gather of single elements, which costs a CPU more than a cycle for each.
#include <algorithm>

#include "graph/traverse.hpp"
#include "loop/emitter.hpp"
#include "loop/indexed_access.hpp"
#include "view/layout.hpp"

namespace matfuse::loop {
namespace {

constexpr int kRegisterBytes = 64;

Element unsigned_of(int bytes) {
  return bytes == 1 ? Element::U8 : bytes == 2 ? Element::U16 : bytes == 4 ? Element::U32 : Element::U64;
}

// A permutation chooses among the lanes of two registers, of which it takes none narrower than 16 bits.
int entries_in_pair(Element type) { return 2 * kRegisterBytes / std::max(size_of(type), 2); }

Value from_registers(Element type, Value table, Value count, int most, Value offset, std::uint8_t hints) {
  Builder& b = *table.builder;
  const int pair = entries_in_pair(type);
  const Element entry = unsigned_of(2 * kRegisterBytes / pair);
  const Value index = convert(entry, offset);
  const auto part = [&](int first) {
    const Value places = b.ramp(b.integer(first), b.integer(1), pair / 2);
    const bool is_whole = count.constant() && count.constant()->as_integer() >= first + pair / 2;
    const Value start = b.address(table, b.integer(first), size_of(type));
    const Type row{unsigned_of(size_of(type)), pair / 2};
    return convert(entry, b.emit(Opcode::Load, row, is_whole ? Values{start} : Values{start, places < count}, hints));
  };
  Values found;
  for (int first = 0; first < std::max(most, 1); first += pair)
    found.push_back(b.emit(Opcode::Permute, index.type(), {index, part(first), part(first + pair / 2)}));
  for (int bit = pair; found.size() > 1; bit *= 2) {
    const Value is_upper = ne(index & bit, 0);
    Values fewer;
    for (std::size_t k = 0; k < found.size(); k += 2)
      fewer.push_back(k + 1 < found.size() ? select(is_upper, found[k + 1], found[k]) : found[k]);
    found = std::move(fewer);
  }
  return convert(unsigned_of(size_of(type)), found[0]);
}

// Each lane's element in the low bits of a word, and above it those that follow it in the array.
Value words_at(Element word, int size, Value array, Value count, Value offset, std::uint8_t hints) {
  Builder& b = *array.builder;
  const int per_word = size_of(word) / size;
  const auto gathered = [&](Value index) {
    const Value start = min(index, convert(index.element(), count - per_word));
    const Value pointers = b.address(array, start, size);
    const Value words =
        b.emit(Opcode::Load, {word, index.lanes()}, b.mask() ? Values{pointers, b.mask()} : Values{pointers}, hints);
    return words >> convert(word, index - start) * (8 * size);
  };
  if (word == Element::U64) return gathered(offset);
  // Narrow indices make a gather quicker.
  const Variable result = b.variable(b.integer(0, word), offset.lanes());
  const auto one_by_one = [&] {
    const Value offsets = aligned_stack(b, offset.lanes() * size_of(offset.element()));
    const Value words = aligned_stack(b, offset.lanes() * size_of(word));
    b.effect(Opcode::Store, {offsets, b.mask() ? select(b.mask(), offset, like(offset, 0)) : offset});
    b.for_range(b.integer(0), b.integer(offset.lanes()), b.integer(1), [&](Value lane) {
      Value all = b.integer(0, word);
      for (int k = 0; k < per_word; ++k) {
        const Value at = min(b.load(Element::I64, offsets, lane) + k, count - 1);
        all = all | convert(word, b.load(unsigned_of(size), array, at)) << (8 * size * k);
      }
      b.store(words, lane, all);
    });
    result.set(b.emit(Opcode::Load, {word, offset.lanes()}, {words}));
  };
  b.when((count >= per_word) & (count < 0x1p31), [&] { result.set(gathered(convert(Element::I32, offset))); },
         one_by_one);
  return result.get();
}

}  // namespace

Value Emitter::gather(Expr e, const Memory& source, Value offset) {
  const Expr array = e[0];
  if (!b_.machine().has_cheap_masks() || b_.machine().is_gpu() || source.hints == 0 || offset.lanes() == 1 ||
      offset.definition().opcode == Opcode::Ramp ||
      !(view::is_dense(array, Layout::ColumnMajor) || view::is_dense(array, Layout::RowMajor)))
    return {};
  const int size = size_of(e.type());
  const auto as_element = [&](Value bits) {
    bits = convert(unsigned_of(size), bits);
    return e.type() == Element::Bool ? ne(bits, 0) : bitcast(e.type(), bits);
  };
  const Expr count = graph::element_count(array);
  const auto looked_up = [&](int most) {
    return as_element(from_registers(e.type(), source.pointer, emit(count), most, offset, source.hints));
  };
  constexpr int kMostPairs = 8;
  if (count->range.high <= kMostPairs * entries_in_pair(e.type()))
    return looked_up(static_cast<int>(count->range.high));

  // Neighbours are often wanted too: the next pixel, or the other part of a complex number.
  const Exprs& extents = graph::extents_of(array);
  const bool has_pairs = size == 4 && extents[0].is(2) && array.symbol().strides[0].is(1);
  const Element word = has_pairs ? Element::U64 : Element::U32;
  const auto word_at = [&](Expr at) { return e.pool().make(graph::Kind::Read, word, {array, at}); };
  const bool is_packed = size < size_of(word) && !may_be_run(offset);
  const auto from_memory = [&] {
    if (!is_packed) return b_.load(e.type(), source.pointer, offset, source.hints);
    for (int k = 1; k * size < size_of(word); ++k) {
      if (const Value known = lookup(word_at(e[1] - k))) return as_element(known >> (8 * size * k));
    }
    const Value words = words_at(word, size, source.pointer, emit(count), offset, source.hints);
    bind(word_at(e[1]), words);
    return as_element(words);
  };
  // A table whose length is not known often has an entry for each value of a byte.
  constexpr int kByteValues = 256;
  if (extents.size() > 1 || size > 2 || may_be_run(offset)) return from_memory();
  const Variable result = b_.variable(b_.real(e.type(), 0), offset.lanes());
  b_.when(
      emit(count) <= kByteValues, [&] { result.set(looked_up(kByteValues)); },
      [&] { scoped([&] { result.set(from_memory()); }); });
  return result.get();
}

}  // namespace matfuse::loop
