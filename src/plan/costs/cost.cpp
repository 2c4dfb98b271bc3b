#include "plan/costs/cost.hpp"

#include "graph/traverse.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

Expr work_of_all(Pool& pool, const Exprs& values, const ExprSet& unknown) {
  ExprSet seen;
  ExprMap<Exprs> bodies;
  Exprs indices;
  int cost = 1;
  for (const Expr value : values) {
    scalar::walk(value, seen, [&](Expr e) {
      cost += own_cost(e);
      if (!e.is(Kind::Reduce)) return !e.is(Kind::Index);
      if (!bodies.contains(e[0])) indices.push_back(e[0]);
      bodies[e[0]].push_back(e[1]);
      return false;
    });
  }
  Expr work = pool.real(Element::F64, cost);
  for (const Expr index : indices)
    work = work + count_of(index[0], unknown) * work_of_all(pool, bodies[index], unknown);
  return work;
}

}  // namespace

Expr count_of(Expr extent, const ExprSet& unknown) {
  constexpr double kModerate = 256;
  if (extent && is_independent(extent, unknown)) return convert(Element::F64, extent);
  return extent.is(Op::Min) ? count_of(extent[is_independent(extent[0], unknown) ? 0 : 1], unknown)
                            : extent.pool().real(Element::F64, kModerate);
}

bool is_tiny(const Map& map) {
  double points = 1;
  for (const Expr axis : map.axes) points *= axis[0]->range.high;
  for (const Output& output : map.outputs) {
    scalar::walk(output.value, [&](Expr e) {
      if (e.is(Kind::Reduce) && e[0][0]->range.high * points > kMostOnHost) points = kMostOnHost + 1;
      return (e->traits & scalar::kReduces) != 0;
    });
  }
  return points <= kMostOnHost;
}

int own_cost(Expr e) {
  constexpr int kLoadCost = 4;
  if (e.is(Kind::Read)) return kLoadCost;
  if (e.is(Kind::Apply)) return e.type() == Element::I64 && e->op <= Op::Mul ? 0 : info(e->op).cost;
  return e.is(Kind::Cond) || e.is(Kind::Pick) || e.is(Kind::Checked) ? 1 : 0;
}

int element_cost(const Map& map) {
  int cost = 0;
  ExprSet seen;
  for (const Output& output : map.outputs) {
    scalar::walk(output.value, seen, [&](Expr e) {
      cost += e->levels != 0 ? own_cost(e) : 0;
      return e->levels != 0;
    });
  }
  return cost;
}

Expr work_of(Expr value, const ExprSet& unknown) { return work_of_all(value.pool(), {value}, unknown); }

Expr work_of(Pool& pool, Region& region, const ExprSet& unknown) {
  constexpr double kCallCost = 1 << 14;
  Expr total = pool.real(Element::F64, 0);
  for (Statement& statement : region) {
    Expr work = pool.real(Element::F64, 0);
    for_each_region(statement, [&](Region& inner) { work = work + work_of(pool, inner, unknown); });
    if (const auto* loop = statement.as<Loop>())
      work = work * count_of(loop->trips ? loop->trips : pool.index(0, pool.integer(2)), unknown);
    if (const auto* exit = statement.as<Exit>()) work = work_of_all(pool, exit->values, unknown);
    if (const auto* map = statement.as<Map>()) {
      Exprs values;
      for (const Output& output : map->outputs) values.push_back(output.value);
      work = work_of_all(pool, values, unknown) + 4.0 * static_cast<double>(values.size());
      for (const Expr axis : map->axes) work = work * count_of(axis[0], unknown);
    }
    if (statement.as<LibraryCall>() != nullptr || statement.as<Call>() != nullptr) work = work + kCallCost;
    total = total + work;
  }
  return total;
}

}  // namespace matfuse::plan
