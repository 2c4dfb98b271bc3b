#include "plan/producers.hpp"

#include <algorithm>

#include "format/routines.hpp"
#include "plan/costs/cost.hpp"

namespace matfuse::plan {

using namespace graph;

bool is_elementwise(Expr value) {
  bool draws = false;
  scalar::walk(value, [&](Expr e) { return !(draws |= e.is(Op::Uniform) || e.is(Op::Normal)); });
  return !draws && (value->traits & scalar::kReduces) == 0;
}

int cost_of(Expr value, ExprSet& seen) {
  int cost = 0;
  scalar::walk(value, seen, [&](Expr e) {
    cost += own_cost(e);
    return !e.is(Kind::Index);
  });
  return cost;
}

bool fills_new_arrays(const Map& map) {
  return !map.axes.empty() &&
         std::ranges::all_of(map.outputs, [&](const Output& output) { return !output.base && output.at == map.axes; });
}

bool reads_clock(Statement& statement) {
  return any_statement(statement, [](const Statement& each) {
    return each.as<LibraryCall>() != nullptr && each.as<LibraryCall>()->routine == abi::Routine::Clock;
  });
}

void note_producers(const Statement& statement, ExprMap<Expr>& producers) {
  const auto* map = statement.as<Map>();
  if (map == nullptr || !fills_new_arrays(*map)) return;
  for (const Output& output : map->outputs) {
    if (is_elementwise(output.value)) producers[output.result] = output.value;
  }
}

Expr produced(Expr value, Expr read) { return substitute_indices(value, indices_of(read)); }

ExprSet symbols_used(Region::iterator first, Region::iterator last) {
  ExprSet symbols;
  ExprSet seen;
  const std::function<bool(Expr)> note = [&](Expr e) {
    if (e.is(Kind::Symbol)) symbols.insert(e);
    return e->newest != 0;
  };
  const auto visit = [&](Statement& statement) {
    for_each_operand(statement, [&](Expr& e) { scalar::walk(e, seen, note); });
    for_each_result(statement, [&](Expr& e) {
      for (const Expr extent : extents_of(e)) scalar::walk(extent, seen, note);
    });
  };
  for (; first != last; ++first) {
    visit(*first);
    for_each_region(*first, [&](Region& inner) { for_each_statement(inner, visit); });
  }
  return symbols;
}

}  // namespace matfuse::plan
