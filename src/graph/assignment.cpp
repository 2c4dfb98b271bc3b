#include <algorithm>

#include <numeric>
#include "graph/elementwise.hpp"
#include "graph/indexing.hpp"
#include "graph/shaping.hpp"
#include "scalar/rewrite.hpp"
#include "view/layout.hpp"

namespace matfuse::graph {
namespace {

Number choose(Expr condition, Number a, Number b) {
  return {cond(condition, a.re, b.re), a.im || b.im ? cond(condition, a.imaginary(), b.imaginary()) : Expr()};
}

bool is_brackets(const Tensor& x) { return x.rank() == 2 && x.shape[0].is(0) && x.shape[1].is(0); }

// Extents of 1 are not counted.
Expr nth_long_extent(const Shape& shape, std::size_t n) {
  Expr result = like(shape[0], 1);
  Expr seen = like(shape[0], 0);
  for (const Expr extent : shape) {
    result = select(eq(seen, static_cast<double>(n)), extent, result);
    seen = seen + convert(Element::I64, ne(extent, 1));
  }
  return result;
}

// Whether two shapes have as many elements, and the same first `count` extents once those of 1 are dropped.
Expr agree_without_ones(const Shape& a, const Shape& b, std::size_t count) {
  Expr agree = eq(numel_of(a), numel_of(b));
  for (std::size_t n = 0; n < count; ++n) agree = agree & eq(nth_long_extent(a, n), nth_long_extent(b, n));
  return agree;
}

class Assignment {
 public:
  Assignment(Builder& b, Tensor x, const std::vector<Subscript>& subscripts, Tensor value)
      : b_(b), x_(std::move(x)), value_(std::move(value)), count_(static_cast<int>(subscripts.size())) {
    Shape extents = indexed_extents(x_, count_);
    if (count_ > 1) infer_colon_extents(subscripts, extents);
    for (int axis = 0; axis < count_; ++axis) {
      positions_.push_back(resolve(b_, subscripts[axis], extents[axis], true));
      counts_.push_back(positions_.back().count());
    }
    check_value_size();
    make_room();
  }

  Tensor result() {
    const Shape extents = indexed_extents(x_, count_);
    if (numel_of(counts_).is(0)) return x_;
    if (fits_registers(x_.shape) && fits_registers(counts_)) return select_each(extents);
    return count_ >= x_.rank() || (count_ == 1 && stored_extents(x_.shape).size() == 1) ? merge_or_update(extents)
                                                                                        : update();
  }

 private:
  // In x = []; x(:, k) = v, a colon takes its extent from the value.
  void infer_colon_extents(const std::vector<Subscript>& subscripts, Shape& extents) const {
    const Expr is_unsized = eq(x_.shape[0], 0) & eq(x_.shape[1], 0);
    const auto is_spread = [](const Subscript& s) { return !s || !s->is_scalar(); };
    const auto spread = std::ranges::count_if(subscripts, is_spread);
    const Shape source = spread == count_ ? value_.shape
                         : spread == 1    ? Shape{value_.numel()}
                                          : stored_extents(value_.shape);
    std::size_t next = 0;
    for (int axis = 0; axis < count_; ++axis) {
      const Expr extent = next < source.size() ? source[next] : b_.pool().integer(1);
      if (!subscripts[axis]) extents[axis] = select(is_unsized, extent, extents[axis]);
      if (is_spread(subscripts[axis])) ++next;
    }
  }

  void check_value_size() {
    if (value_.is_scalar()) return;
    Shape target = counts_;
    Shape source = value_.shape;
    for (Expr& extent : target) extent = b_.canonical(extent);
    for (Expr& extent : source) extent = b_.canonical(extent);
    is_aligned_ = stored_extents(target) == stored_extents(source);
    if (is_aligned_) return;
    const Message mismatch = Message("a ") << value_.shape << " value cannot be stored in " << counts_ << " elements";
    const std::size_t rank = std::max({stored_extents(target).size(), stored_extents(source).size(), std::size_t{1}});
    const Expr fits = count_ == 1 ? eq(target[0], numel_of(source)) : agree_without_ones(target, source, rank - 1);
    const Expr are_empty = eq(value_.numel(), 0) & eq(numel_of(target), 0);
    b_.check(fits | eq(value_.numel(), 1) | are_empty, mismatch);
    if (count_ > 1) is_void_ = are_empty & ~agree_without_ones(target, source, rank);
    const auto is_long = [](Expr extent) { return extent.is(1) || ne(extent, 1).is(1); };
    const bool are_long = std::ranges::all_of(target, is_long) && std::ranges::all_of(source, is_long);
    target = stored_extents(target);
    source = stored_extents(source);
    if (target.size() != source.size() || (count_ == 1 && source.size() != 1)) return;
    // Shapes with as many elements cannot differ along just one axis.
    const int differing =
        std::transform_reduce(target.begin(), target.end(), source.begin(), 0, std::plus(), std::not_equal_to());
    is_aligned_ = are_long || (differing == 1 && std::ranges::any_of(source, is_long));
  }

  Expr grown_extent(int axis, Expr extent) {
    const Positions& along = positions_[axis];
    const bool is_inside =
        (along.values.element.re < b_.canonical(extent)).is(1) || (along.values.element.re < extent).is(1);
    if (is_inside || stays_inside(along, extent)) return extent;
    return max(extent, select(is_void_, like(extent, 0), extent_needed(b_, along)));
  }

  // It was read there, or the loop around it can test that beforehand. An array that starts tiny is meant to grow.
  bool stays_inside(const Positions& along, Expr extent) {
    if (along.limit) return (b_.canonical(along.limit) <= b_.canonical(extent)).is(1);
    if (!along.line) return false;
    const Expr count = along.count();
    const Expr first = along.at(like(count, 0)) + 1 <= extent;
    const Expr last = along.at(count - 1) + 1 <= extent;
    if (b_.knows(eq(count, 0) | last) && (along.line->slope->range.low >= 0 || b_.knows(first))) return true;
    const Expr holds = along.line->slope->range.low >= 0 ? last : first & last;
    return extent->range.high > 1 && b_.assume(holds);
  }

  // Of several, the one whose index changes in the outermost loop: the others reach their size in its first pass.
  // It is -1 where only fixed indices make the array grow.
  int growing_axis(const Shape& before, const Shape& after) const {
    int best = -1;
    std::uint32_t oldest = UINT32_MAX;
    for (int axis = 0; axis < count_; ++axis) {
      const std::uint32_t newest = positions_[axis].at(like(after[axis], 0))->newest;
      const bool has_just_grown = before[axis].is(Op::Max) && before[axis]->newest >= newest;
      if ((after[axis] != before[axis] || has_just_grown) && newest != 0 && newest < oldest)
        std::tie(best, oldest) = std::pair(axis, newest);
    }
    return best;
  }

  void make_room() {
    const Shape extents = indexed_extents(x_, count_);
    Shape shape;
    for (int each = 0; each < count_; ++each) shape.push_back(grown_extent(each, extents[each]));
    if (shape == extents) return;
    const int axis = count_ == 1 ? x_.rank() - 1 : growing_axis(extents, shape);
    if (count_ < x_.rank()) {
      const Expr length = shape.back();
      const Expr grows = ne(length, extents.back());
      const auto ends_before = [&](int first) {
        return first == x_.rank() ? b_.pool().boolean(true)
                                  : eq(numel_of(Shape(x_.shape.begin() + first, x_.shape.end())), 1);
      };
      const Expr is_row = count_ == 1 ? (x_.shape[0] <= 1) & ends_before(2) : b_.pool().boolean(false);
      const Expr is_flat = ends_before(count_);
      b_.check(~grows | is_row | is_flat, Message("index ") << length << " is past the end of a " << x_.shape
                                                            << " array, which has no one way to grow");
      shape.back() =
          select(is_row, select(grows, like(length, 1), x_.shape[0]), select(is_flat, length, x_.shape[count_ - 1]));
      shape.insert(shape.end(), x_.shape.begin() + count_, x_.shape.end());
      if (count_ == 1) shape[1] = select(is_row & (grows | eq(x_.shape[0], 1)), length, shape[1]);
      if (count_ == 1 && shape[0].is(1) && !x_.shape[0].is(1)) x_ = reshape(b_, x_, {shape[0], x_.numel()});
    }
    x_ = grow(b_, x_, shape, axis);
  }

  /// `k` has one index for each subscript.
  Number value_at(const Exprs& k) const {
    if (value_.is_scalar()) return value_.element;
    if (!is_aligned_)
      return value_.at(view::linear_position(b_.pool(), k, counts_) * convert(Element::I64, ne(value_.numel(), 1)));
    Exprs indices;
    for (int axis = 0; axis < count_; ++axis) {
      if (!b_.canonical(counts_[axis]).is(1)) indices.push_back(k[axis]);
    }
    Exprs spread;
    std::size_t next = 0;
    for (const Expr extent : value_.shape)
      spread.push_back(b_.canonical(extent).is(1) ? like(extent, 0) : indices[next++]);
    return value_.at(spread);
  }

  Exprs target_of(const Exprs& k) const {
    Exprs indices;
    for (int axis = 0; axis < count_; ++axis) indices.push_back(positions_[axis].at(k[axis]));
    return indices;
  }

  Tensor select_each(const Shape& extents) {
    std::vector<Number> elements = elements_of(x_).value();
    for (std::int64_t n = 0; n < numel_of(counts_).integer().value(); ++n) {
      const Exprs k = view::coordinates(b_.pool().integer(n), counts_);
      const Expr position = b_.let(view::linear_position(b_.pool(), target_of(k), extents));
      const Number value = value_at(k);
      for (std::size_t at = 0; at < elements.size(); ++at) {
        // In y(k) = y(k) + v, each element then depends on itself alone.
        scalar::Rewriter there([&](Expr e) {
          return e.is(Kind::Pick) && e[0] == position && at + 1 < e->operands.size() ? e[at + 1] : e;
        });
        const Number chosen = choose(eq(position, static_cast<double>(at)),
                                     each_part(value, [&](Expr part) { return there(part); }), elements[at]);
        elements[at] = each_part(chosen, [&](Expr part) { return b_.let(part); });
      }
    }
    return from_elements(x_.type, x_.shape, elements);
  }

  // A store to all but a thin margin is a new array, which fuses like any other.
  Tensor merge_or_update(const Shape& extents) {
    constexpr double kWidestMargin = 16;
    for (int axis = 0; axis < count_; ++axis) {
      const auto& line = positions_[axis].line;
      const Expr margin = b_.canonical(extents[axis]) - b_.canonical(counts_[axis]);
      const bool is_run = line && (line->slope.is(1) || extents[axis].is(1));
      if (!is_run || !(margin <= kWidestMargin).is(1) || (counts_[axis].is(Kind::Constant) && !margin.is(0)))
        return update();
    }
    return b_.tabulate(x_.type, x_.shape, [&](const Exprs& i) {
      Exprs k = count_ == 1 ? Exprs{view::linear_position(b_.pool(), i, x_.shape)} : i;
      k.resize(count_, b_.pool().integer(0));
      Expr inside = b_.pool().boolean(true);
      for (int axis = 0; axis < count_; ++axis) {
        k[axis] = k[axis] - positions_[axis].line->base;
        inside = inside & (k[axis] >= 0) & (k[axis] < counts_[axis]);
      }
      return choose(inside, value_at(k), x_.at(i));
    });
  }

  Tensor update() {
    const Exprs k = axes_of(counts_);
    Exprs indices = target_of(k);
    if (count_ < x_.rank()) {
      const Exprs trailing = view::coordinates(indices.back(), Exprs(x_.shape.begin() + count_ - 1, x_.shape.end()));
      indices.pop_back();
      indices.insert(indices.end(), trailing.begin(), trailing.end());
    }
    const bool is_ordered = !std::ranges::all_of(positions_, &Positions::are_distinct);
    return graph::update(b_, x_, counts_, indices, value_at(k), is_ordered);
  }

  Builder& b_;
  Tensor x_;
  Tensor value_;
  int count_;
  std::vector<Positions> positions_;
  Shape counts_;
  Expr is_void_ = b_.pool().boolean(false);  ///< An empty value of another shape than its places grows nothing.
  bool is_aligned_ = false;                  ///< The value's axes match those of the subscripts one to one.
};

}  // namespace

Tensor update(Builder& b, const Tensor& x, const Shape& points, const Exprs& indices, Number value, bool is_ordered) {
  Exprs at;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!x.shape[axis].is(1)) at.push_back(indices[axis]);
  }
  if (at.empty()) at.push_back(b.pool().integer(0));
  const auto store = [&](Expr old, Expr part) {
    const Expr base = b.generate(stored_extents(x.shape), old);
    const Expr result = b.pool().symbol(base.type(), extents_of(base), base->range.hull(part->range));
    b.append(Map{b.pool().axes(stored_extents(points)), {{result, base, at, part}}, is_ordered});
    return from_array(x.type, x.shape, result).element.re;
  };
  const bool is_complex = x.is_complex() || value.im;
  const Expr re = store(x.element.re, value.re);
  const Tensor stored =
      filled(x.type, x.shape, {re, is_complex ? store(x.element.imaginary(), value.imaginary()) : Expr()});
  return b.tabulate(x.type, x.shape, [&](const Exprs& i) { return stored.at(i); });
}

Tensor assign(Builder& b, const Tensor& x, const std::vector<Subscript>& subscripts, const Tensor& value) {
  if (subscripts.empty()) b.fail(Message("an indexed assignment needs an index"));
  const Tensor target = is_brackets(x) && x.type == Class::Double ? empty_tensor(b.pool(), value.type) : x;
  const Tensor stored = cast(b, target.type, value);
  const Subscript& mask = subscripts[0];
  if (subscripts.size() == 1 && mask && mask->type == Class::Logical && stored.is_scalar() && mask->shape == x.shape) {
    return map_elements(b, target.type, {*mask, stored, target}, [](const auto& v) {
      return Number{select(v[0].re, v[1].re, v[2].re),
                    v[1].im || v[2].im ? select(v[0].re, v[1].imaginary(), v[2].imaginary()) : Expr()};
    });
  }
  return Assignment(b, target, subscripts, stored).result();
}

}  // namespace matfuse::graph
