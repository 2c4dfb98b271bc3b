#include "graph/sorting.hpp"

#include <set>

#include "format/routines.hpp"
#include "graph/routine.hpp"

namespace matfuse::graph {
namespace {

struct Item {
  Expr value;
  Expr position;
};

// Only neighbours are exchanged, which keeps equal values in order.
void sort_by_network(Builder& b, std::vector<Item>& items, SortOrder order) {
  for (std::size_t round = 0; round < items.size(); ++round) {
    for (std::size_t i = round % 2; i + 1 < items.size(); i += 2) {
      const Expr swaps = b.let(precedes(items[i + 1].value, items[i].value, order));
      for (const auto field : {&Item::value, &Item::position}) {
        const Expr first = items[i].*field;
        items[i].*field = select(swaps, items[i + 1].*field, first);
        items[i + 1].*field = select(swaps, first, items[i + 1].*field);
      }
    }
  }
}

std::vector<Tensor> sort_elements(Builder& b, const Tensor& x, std::size_t stride, std::size_t length,
                                  SortOrder order) {
  std::vector<Number> values = elements_of(x).value();
  std::vector<Number> positions(values.size());
  const bool is_constant = constant_values(x).has_value();
  for (std::size_t line = 0; line * length < values.size(); ++line) {
    const auto place = [&](std::size_t k) { return line % stride + (line / stride * length + k) * stride; };
    std::vector<Item> items;
    for (std::size_t k = 0; k < length; ++k)
      items.push_back({values[place(k)].re, b.pool().integer(static_cast<std::int64_t>(k) + 1)});
    if (is_constant) {
      const auto is_less = [&](Item p, Item q) { return precedes(p.value, q.value, order).is(1); };
      const std::multiset<Item, decltype(is_less)> sorted(items.begin(), items.end(), is_less);
      items.assign(sorted.begin(), sorted.end());
    } else {
      sort_by_network(b, items, order);
    }
    for (std::size_t k = 0; k < length; ++k) {
      values[place(k)] = {b.let(items[k].value)};
      positions[place(k)] = {b.let(convert(Element::F64, items[k].position))};
    }
  }
  return {from_elements(x.type, x.shape, values), from_elements(Class::Double, x.shape, positions)};
}

}  // namespace

Expr precedes(Expr a, Expr b, SortOrder order) {
  if (a.type() == Element::Bool) return order.descends ? a & ~b : b & ~a;
  const Expr is_in_place = order.descends ? b >= a : b <= a;
  if (!is_float(a.type())) return ~is_in_place;
  const Expr needs_number = order.puts_nan_first ? b : a;
  return ~is_in_place & eq(needs_number, needs_number);
}

std::vector<Tensor> sort(Builder& b, const Tensor& x, int axis, SortOrder order, bool wants_positions) {
  Pool& pool = b.pool();
  const Tensor ones = filled(Class::Double, x.shape, {pool.real(Element::F64, 1)});
  const Expr length = x.extent(axis);
  if (length->range.high <= 1 || x.numel().is(0)) return {x, ones};
  const Expr stride = scalar::product(pool, {x.shape.begin(), x.shape.begin() + axis});
  const Expr count = scalar::product(pool, {x.shape.begin() + axis + 1, x.shape.end()});
  if (fits_registers(x.shape) || constant_values(x))
    return sort_elements(b, x, stride.integer().value(), length.integer().value(), order);

  const auto flag = [&](bool value) { return pool.integer(value ? 1 : 0); };
  return call_routine(b, abi::Routine::Sort, {x}, wants_positions ? std::vector{x, ones} : std::vector{x},
                      {stride, length, count, flag(order.descends), flag(order.puts_nan_first), flag(wants_positions)});
}

}  // namespace matfuse::graph
