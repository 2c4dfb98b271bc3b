#include "graph/shaping.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "graph/elementwise.hpp"
#include "graph/indexing.hpp"
#include "graph/integers.hpp"
#include "graph/wide_integers.hpp"
#include "scalar/interval.hpp"
#include "view/layout.hpp"

namespace matfuse::graph {
namespace {

constexpr auto kLargest = static_cast<double>(abi::kMaxExtent);

Class concatenated_class(const std::vector<Tensor>& pieces) {
  const auto precedence = [](Class c) {
    return c == Class::Char ? 4 : is_integer(c) ? 3 : c == Class::Single ? 2 : c == Class::Double ? 1 : 0;
  };
  return std::ranges::max(pieces, {}, [&](const Tensor& x) { return precedence(x.type); }).type;
}

// An empty piece whose other extents do not fit is left out, as [] always is.
Shape joined_shape(Builder& b, int axis, const std::vector<Tensor>& pieces, Exprs& lengths) {
  int rank = axis + 1;
  for (const Tensor& piece : pieces) rank = std::max(rank, piece.rank());
  const auto is_empty = [](const Tensor& x) { return eq(x.numel(), 0); };
  const auto is_brackets = [](const Tensor& x) { return eq(x.extent(0), 0) & eq(x.extent(1), 0); };
  const auto solid = std::ranges::find_if(pieces, [&](const Tensor& x) { return is_empty(x).is(0); });
  Shape shape;
  for (int other = 0; other < rank; ++other) {
    Expr extent = pieces.back().extent(other);
    for (const Tensor& x : pieces) extent = select(is_brackets(x), extent, x.extent(other));
    for (const Tensor& x : pieces) extent = select(is_empty(x), extent, x.extent(other));
    shape.push_back(solid == pieces.end() ? extent : solid->extent(other));
  }
  Expr total = b.pool().integer(0);
  for (const Tensor& piece : pieces) {
    const Tensor& model = solid == pieces.end() ? pieces[0] : *solid;
    const Message mismatch = Message("sizes ")
                             << model.shape << " and " << piece.shape << " cannot be concatenated along dimension "
                             << std::to_string(axis + 1);
    Expr fits = b.pool().boolean(true);
    for (int other = 0; other < rank; ++other) {
      if (other != axis) fits = fits & eq(b.canonical(piece.extent(other)), b.canonical(shape[other]));
    }
    b.check(fits | is_empty(piece), mismatch);
    lengths.push_back(select(fits | ~is_empty(piece), piece.extent(axis), b.pool().integer(0)));
    total = total + lengths.back();
  }
  shape[axis] = total;
  return shape;
}

Number element_among(const std::vector<Tensor>& pieces, const Exprs& starts, int axis, Exprs indices, std::size_t first,
                     std::size_t end) {
  if (end - first == 1) {
    indices[axis] = indices[axis] - starts[first];
    return pieces[first].at(indices);
  }
  const std::size_t middle = (first + end) / 2;
  const Expr is_early = indices[axis] < starts[middle];
  if (is_early.is(Kind::Constant)) {
    return element_among(pieces, starts, axis, indices, is_early.is(1) ? first : middle, is_early.is(1) ? middle : end);
  }
  const Number early = element_among(pieces, starts, axis, indices, first, middle);
  const Number late = element_among(pieces, starts, axis, indices, middle, end);
  return {cond(is_early, early.re, late.re),
          early.im || late.im ? cond(is_early, early.imaginary(), late.imaginary()) : Expr()};
}

// Whether the elements are to be listed. A long list must be written out in the source, and not come from doubling.
bool is_table(const Shape& shape, const std::vector<Tensor>& pieces) {
  constexpr std::int64_t kLongestTable = 1 << 16;
  constexpr std::int64_t kManyPieces = 64;
  constexpr std::int64_t kLongestRow = 4096;
  const bool has_many = std::ssize(pieces) > kManyPieces;
  const auto is_listed = [&](const Tensor& x) {
    // A row of a literal is a formula if its numbers are equal or evenly spaced.
    const bool is_formula = has_many && x.element.re->newest == 0 && x.element.re->traits == 0;
    return x.numel().integer() && (fits_registers(x.shape) || x.element.re.is(Kind::Pick) || is_formula);
  };
  const std::optional<std::int64_t> count = numel_of(shape).integer();
  return count && *count <= std::max(kLongestTable, std::ssize(pieces) * kLongestRow) &&
         std::ranges::all_of(pieces, is_listed);
}

bool is_beyond(Expr whole, double magnitude) { return whole->range.low > magnitude || whole->range.high < -magnitude; }

// As in x = [x v] in a loop: the length of x is neither fixed nor an argument's.
bool is_append(Builder& b, const Tensor& first, int axis) {
  const Expr length = first.extent(axis);
  return b.is_in_loop() && length.is(Kind::Symbol) && length.symbol().name.empty() && length->range.high > 1;
}

// Growing in place takes linear time over a loop, where a new array for each pass would not.
Tensor append(Builder& b, const std::vector<Tensor>& pieces, const Exprs& starts, const Shape& shape, int axis) {
  Shape added = shape;
  added[axis] = starts.back() - starts[1];
  const Exprs k = axes_of(added);
  Exprs at = k;
  at[axis] = at[axis] + starts[1];
  return update(b, grow(b, pieces[0], shape, axis), added, at,
                element_among(pieces, starts, axis, at, 1, pieces.size()), false);
}

// floor(last), with whole terms taken out so that 1:n-1 and 2:n get the same length.
Expr whole_part(Builder& b, Expr last) {
  if (const Expr whole = as_exact_integer(last)) return whole;
  const Expr term = last.is(Op::Add) || last.is(Op::Sub) ? as_exact_integer(last[1]) : Expr();
  if (!term || is_beyond(term, kLargest / 2)) return limited_floor(last);
  const Expr whole = apply(last->op, {whole_part(b, last[0]), term});
  // Round-off can carry a sum up to a whole number that its first term is just short of.
  const Expr may_round = last.is(Op::Add) ? term > 0 : term < 0;
  b.check(~may_round | ne(last, convert(Element::F64, whole + 1)) | (whole >= kLargest),
          Message("a size or the limit of a range reaches ") << last << " only by round-off: use round");
  return whole;
}

Tensor whole_range(Builder& b, Expr first, Expr step, Expr last, Expr whole_last) {
  const Expr direction = select(step < 0, like(step, -1), like(step, 1));
  const Expr end = whole_last             ? whole_last
                   : step->range.low >= 0 ? whole_part(b, last)
                   : step->range.high < 0 && as_exact_integer(last)
                       ? as_exact_integer(last)
                       : select(step < 0, -whole_part(b, -last), whole_part(b, last));
  const Expr span = max((end - first + step) * direction, 0);
  const Expr count = select(eq(step, 0), like(step, 0), quot(span, step * direction));
  return b.tabulate(Class::Double, {like(count, 1), count},
                    [&](const Exprs& i) { return Number{convert(Element::F64, first + i[1] * step)}; });
}

Tensor fractional_range(Builder& b, Class type, Expr first, Expr step, Expr last) {
  const double epsilon = type == Class::Single ? 0x1p-23 : 0x1p-52;
  const Expr tolerance = 2 * epsilon * max(apply(Op::Abs, {first}), apply(Op::Abs, {last}));
  const Expr nearest = apply(Op::Round, {(last - first) / step});
  const Expr overshoot = first + nearest * step - last;
  const Expr steps = step.is(1) && type == Class::Double
                         ? last - first + min(tolerance, 0.25)
                         : nearest - convert(first.type(), select(step < 0, -overshoot, overshoot) > tolerance);
  const Expr is_empty = eq(step, 0) | ((step > 0) & (last < first)) | ((step < 0) & (last > first));
  const Expr count =
      b.let(select(is_empty, b.pool().integer(0), max(limited_floor(convert(Element::F64, steps)) + 1, 0)));
  // As indices, such as lo:hi, the elements are evenly spaced whatever `first` is.
  const Expr stride = step.is(Kind::Constant) && !is_beyond(step, 8) ? as_exact_integer(step) : Expr();
  const Expr start = limited_floor(first + 0.5);
  return b.tabulate(type, {like(count, 1), count}, [&](const Exprs& i) {
    const Expr value = select(eq(i[1], 0), first, first + convert(first.type(), i[1]) * step);
    // Round-off must not carry the last element past the limit.
    const Expr element = select(step < 0, max(value, last), min(value, last));
    if (!stride) return Number{element};
    return Number{apply(Op::Near, {element, convert(Element::F64, start + i[1] * stride)})};
  });
}

}  // namespace

Tensor reshape(Builder& b, const Tensor& x, const Shape& shape) {
  if (stored_extents(shape) == stored_extents(x.shape)) return {x.type, normalized(shape), x.element, x.stays_complex};
  return b.tabulate(x.type, shape, [&](const Exprs& i) { return x.at(view::linear_position(b.pool(), i, shape)); });
}

Tensor permute(Builder& b, const Tensor& x, const std::vector<int>& order) {
  Shape shape;
  for (const int axis : order) shape.push_back(x.extent(axis));
  return b.tabulate(x.type, shape, [&](const Exprs& i) {
    Exprs indices(order.size(), b.pool().integer(0));
    for (std::size_t axis = 0; axis < i.size(); ++axis) indices[order[axis]] = i[axis];
    return x.at(indices);
  });
}

Tensor transpose(Builder& b, const Tensor& x, bool conjugates) {
  for (int axis = 2; axis < x.rank(); ++axis)
    b.check(eq(x.shape[axis], 1), Message("a ") << x.shape << " array has no transpose: use permute");
  return b.tabulate(x.type, {x.shape[1], x.shape[0]}, [&](const Exprs& i) {
    const Number element = x.at({i[1], i[0]});
    return conjugates && element.im ? Number{element.re, -element.im} : element;
  });
}

Tensor concatenate(Builder& b, int axis, std::vector<Tensor> pieces) {
  if (pieces.empty()) return empty_tensor(b.pool());
  const Class type = concatenated_class(pieces);
  const auto is_brackets = [](const Tensor& x) { return x.rank() == 2 && x.shape[0].is(0) && x.shape[1].is(0); };
  if (std::ranges::all_of(pieces, is_brackets)) {
    Tensor none = empty_tensor(b.pool(), type);
    if (axis < 2 || pieces.size() == 1) return none;
    none.shape.resize(axis, b.pool().integer(1));
    none.shape.push_back(b.pool().integer(std::ssize(pieces)));
    return b.tabulate(type, none.shape, [&](const Exprs&) { return none.element; });
  }
  std::erase_if(pieces, is_brackets);
  for (Tensor& piece : pieces) piece = cast(b, type, piece);
  if (pieces.size() == 1) return pieces[0];
  Exprs lengths;
  const Shape shape = joined_shape(b, axis, pieces, lengths);
  if (normalized(shape).size() > abi::kMaxRank)
    b.reject(fmt::format("arrays can have at most {} dimensions", abi::kMaxRank));
  Exprs starts{b.pool().integer(0)};
  for (const Expr length : lengths) starts.push_back(starts.back() + length);
  if (is_append(b, pieces[0], axis)) return append(b, pieces, starts, shape, axis);
  const auto element = [&](Exprs indices) {
    indices.resize(shape.size(), b.pool().integer(0));
    return element_among(pieces, starts, axis, indices, 0, pieces.size());
  };
  if (!is_table(shape, pieces)) return b.tabulate(type, shape, element);
  std::vector<Number> elements;
  const std::int64_t rounds =
      numel_of(shape).is(0) ? 0 : product(b.pool(), {shape.begin() + axis + 1, shape.end()}).integer().value();
  for (std::int64_t round = 0; round < rounds; ++round) {
    for (const Tensor& piece : pieces) {
      const std::int64_t run = piece.numel().integer().value() / rounds;
      for (std::int64_t k = round * run; k < (round + 1) * run; ++k)
        elements.push_back(each_part(piece.at(b.pool().integer(k)), [&](Expr part) { return b.let(part); }));
    }
  }
  return from_elements(type, shape, elements);
}

Tensor grow(Builder& b, const Tensor& x, const Shape& shape, int axis) {
  if (normalized(shape) == x.shape) return x;
  check_size(b, shape);
  const Number zero = each_part(x.element, [](Expr part) { return like(part, 0); });
  if (x.numel().is(0)) return filled(x.type, shape, zero);
  if (fits_registers(shape)) {
    return b.tabulate(x.type, shape, [&](const Exprs& i) {
      Expr inside = b.pool().boolean(true);
      for (int each = 0; each < std::ssize(i); ++each) inside = inside & (i[each] < x.extent(each));
      return each_part(x.at(i), [&](Expr part) { return cond(inside, part, like(part, 0)); });
    });
  }
  std::vector<bool> keeps_axis;
  for (const Expr extent : shape) keeps_axis.push_back(!extent.is(1));
  const Exprs extents = stored_extents(shape);
  const int stored_axis = axis < 0 || !b.is_in_loop()
                              ? -1
                              : static_cast<int>(std::count(keeps_axis.begin(), keeps_axis.begin() + axis, true));
  return filled(x.type, shape, each_part(b.store(x, keeps_axis), [&](Expr base) {
                  const Expr result = b.pool().symbol(base.type(), extents);
                  b.append(Grow{result, base, stored_axis});
                  return read(result, b.pool().axes(extents));
                }));
}

Tensor range(Builder& b, const Tensor& first, const Tensor& step, const Tensor& last) {
  const Class type = promote(b, promote(b, first.type, step.type), last.type);
  const Element working = type == Class::Single ? Element::F32 : Element::F64;
  Exprs values;
  for (const Tensor* x : {&first, &step, &last}) {
    if (x->numel().is(0))
      return filled(type, {b.pool().integer(1), b.pool().integer(0)}, {b.pool().real(element_of(type), 0)});
    b.check(x->numel() > 0, Message("the operands of ':' must not be empty"));
    values.push_back(b.let(convert(working, x->at(b.pool().integer(0)).re)));
    b.check(eq(values.back(), values.back()), Message("the operands of ':' must not be NaN"));
  }
  const Expr stride = known_integer(b, values[1]);
  // As in (i - 1) * m + 1:i * m, whose length is then simply m.
  const bool is_block = stride && working == Element::F64 && has_variable_stride(values[0]);
  const Expr start = is_block ? as_whole(b, values[0], true) : known_integer(b, values[0]);
  const Expr end = is_block && start ? as_whole(b, values[2], true) : Expr();
  // With a huge start or step, a range that ends beyond the limits of whole_part can still be short.
  constexpr double kLongestStep = 4096;
  const bool is_whole =
      start && stride &&
      (as_exact_integer(values[2]) || !(is_beyond(start, kLargest) || is_beyond(stride, kLongestStep)));
  if (!is_whole && is_integer(type) && size_of(element_of(type)) == 8) {
    const auto operand = [&](const Tensor& x) {
      return b.let(cast(x.type == type ? element_of(type) : working, x.at(b.pool().integer(0)).re));
    };
    return wide_range(b, type, operand(first), operand(step), operand(last));
  }
  const Tensor result =
      is_whole ? whole_range(b, start, stride, values[2], end)
               : fractional_range(b, is_float(type) ? type : Class::Double, values[0], values[1], values[2]);
  return cast(b, first.type == Class::Char && last.type == Class::Char ? Class::Char : type, result);
}

Expr to_extent(Builder& b, Expr size) {
  const Expr value = convert(Element::F64, size);
  b.check(eq(apply(Op::Floor, {value}), value), Message("a size must be a whole number, not ") << value);
  b.check(value <= kLargest, Message("a size of ") << value << " is too large");
  return max(whole_part(b, value), 0);
}

void check_size(Builder& b, const Shape& shape) {
  Expr count = b.pool().real(Element::F64, 1);
  // Not the symbolic product, which is taken to be in bounds.
  for (const Expr extent : stored_extents(shape)) {
    count = b.pool().make(Kind::Apply, Element::F64, {count, convert(Element::F64, extent)}, 0, Op::Mul);
  }
  double most = 1;
  for (const Expr extent : shape) most *= extent->range.high;
  if (most > kLargest) b.check(count <= kLargest, Message("an array of size ") << shape << " is too large");
}

}  // namespace matfuse::graph
