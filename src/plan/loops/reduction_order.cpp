#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/loops/reduction_order.hpp"
#include "plan/passes.hpp"
#include "scalar/polynomial.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// What `index` is divided by in offsets and values, once the divisions that cancel are gone.
Exprs divisors_of(Expr body, Expr index) {
  Exprs divisors;
  ExprSet seen;
  const std::function<bool(Expr)> find = [&](Expr e) {
    if (e.is(Op::Quot) && mentions(e[0], index)) divisors.push_back(e[1]);
    if (e.is(Kind::Read)) scalar::walk(view::offset_of(e), seen, find);
    return !e.is(Kind::Read) && mentions(e, index);
  };
  scalar::walk(body, seen, find);
  return divisors;
}

// Its divisions come from the blocks of a view.
bool decodes(Expr body) {
  bool found = false;
  scalar::walk(body, [&](Expr e) { return !(found |= e.is(Op::Decoded)); });
  return found;
}

// The extents of the array that was flattened, if the divisors are its column-major strides.
Exprs original_extents(Exprs strides, Expr count) {
  Exprs extents;
  strides.push_back(count);
  for (Expr stride = like(count, 1); !strides.empty();) {
    const auto divides_all = [&](Expr d) {
      return std::ranges::all_of(strides, [&](Expr e) { return divide(e, d).remainder.is(0); });
    };
    const auto next = std::ranges::find_if(strides, divides_all);
    if (next == strides.end() || (*next)->levels != 0) return {};
    extents.push_back(divide(*next, stride).quotient);
    stride = *next;
    std::erase(strides, stride);
  }
  return scalar::product(count.pool(), extents) == count ? extents : Exprs{};
}

Expr reorder(Expr reduction, Layout order) {
  const Expr index = reduction[0];
  if (gives_position(reduction.reducer()) || (reduction[1]->traits & scalar::kReduces) != 0) return reduction;
  if (decodes(reduction[1])) return reduction;
  Exprs extents = original_extents(divisors_of(reduction[1], index), index[0]);
  if (extents.size() < 2) return reduction;
  // With a counter for each axis, the divisions go.
  Pool& pool = reduction.pool();
  Exprs counters;
  for (const Expr extent : extents) counters.push_back(pool.counter(extent));
  Exprs values(index.level() + 1);
  values.back() = view::linear_position(pool, counters, extents);
  const Expr body = substitute_indices(reduction[1], values);
  if (order == Layout::RowMajor) {
    std::ranges::reverse(counters);
    std::ranges::reverse(extents);
  }
  const auto body_at = [&](const Exprs& indices) {
    scalar::Rewriter rewriter;
    for (std::size_t axis = 0; axis < indices.size(); ++axis) rewriter.replace(counters[axis], indices[axis]);
    return rewriter(body);
  };
  const Expr flat = reduce(reduction.reducer(), index[0], reduction->levels,
                           [&](Expr k) { return body_at(view::coordinates(k, extents)); });
  if (divisors_of(flat[1], flat[0]).empty()) return flat;
  const Exprs slow(extents.begin() + 1, extents.end());
  return reduce(reduction.reducer(), scalar::product(pool, slow), reduction->levels, [&](Expr outer) {
    return reduce(reduction.reducer(), extents[0], reduction->levels | outer->levels, [&](Expr inner) {
      Exprs indices = view::coordinates(outer, slow);
      indices.insert(indices.begin(), inner);
      return body_at(indices);
    });
  });
}

}  // namespace

void pass_in_memory_order(Function& function, Loop& loop) {
  if (function.order != Layout::RowMajor) return;
  const auto divisors_in = [](Region& body, Expr counter) {
    Exprs all;
    for_each_statement(body, [&](Statement& statement) {
      for_each_operand(statement,
                       [&](Expr& e) { std::ranges::copy(divisors_of(e, counter), std::back_inserter(all)); });
      const auto* map = statement.as<Map>();
      if (map == nullptr || !map->outputs[0].result.is_array()) return;
      const Expr written = read(map->outputs[0].result, map->outputs[0].at);
      std::ranges::copy(divisors_of(written, counter), std::back_inserter(all));
    });
    return all;
  };
  Exprs extents = original_extents(divisors_in(loop.body, loop.counter), loop.trips);
  if (extents.size() < 2) return;
  Pool& pool = *function.pool;
  Exprs counters;
  for (const Expr extent : extents) counters.push_back(pool.counter(extent));
  Region body = loop.body;
  scalar::Rewriter spread;
  spread.replace(loop.counter, view::linear_position(pool, counters, extents));
  rewrite_operands(body, spread);
  std::ranges::reverse(counters);
  std::ranges::reverse(extents);
  const Exprs indices = view::coordinates(loop.counter, extents);
  scalar::Rewriter joined;
  for (std::size_t axis = 0; axis < indices.size(); ++axis) joined.replace(counters[axis], indices[axis]);
  rewrite_operands(body, joined);
  if (divisors_in(body, loop.counter).empty()) loop.body = std::move(body);
}

void reduce_in_memory_order(Function& function) {
  scalar::Rewriter rewriter([&](Expr e) { return e.is(Kind::Reduce) ? reorder(e, function.order) : e; });
  rewrite_operands(function.body, rewriter);
}

}  // namespace matfuse::plan
