#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/passes.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// The exit that ends a pass, if no other starts the next.
Exit* only_way_round(Loop& loop) {
  Exit* last = loop.body.empty() ? nullptr : loop.body.back().as<Exit>();
  bool is_alone = last != nullptr && last->label == loop.label && !last->breaks;
  for_each_statement(loop.body, [&](Statement& statement) {
    const Exit* exit = statement.as<Exit>();
    is_alone &= exit == nullptr || exit == last || exit->label != loop.label || exit->breaks;
  });
  return is_alone ? last : nullptr;
}

// The scalars that every whole pass evaluates.
void for_each_scalar(Loop& loop, const ExprVisitor& visit) {
  for (Statement& statement : loop.body) {
    const auto* map = statement.as<Map>();
    if (map != nullptr ? is_let(*map) : statement.as<If>() != nullptr || statement.as<Exit>() != nullptr)
      for_each_operand(statement, [&](Expr& e) { e && !e.is_array() ? visit(e) : void(); });
  }
}

// A root is left out, since one that is only compared is never taken.
bool may_be_carried(Expr e) {
  return e.is(Kind::Apply) && is_float(e.type()) && e->traits == 0 && !e.is(Op::Sqrt) && !e.is(Op::Hypot);
}

// The largest functions of the carried values that a pass evaluates for both their old and their new values.
Exprs find_repeated(Loop& loop, const Exprs& next) {
  scalar::Rewriter spelled_out;
  for (Statement& statement : loop.body) {
    const auto* map = statement.as<Map>();
    if (map == nullptr || !is_let(*map)) continue;
    for (const Output& output : map->outputs) spelled_out.replace(output.result, spelled_out(output.value));
  }
  const auto is_always_evaluated = [](Expr e) { return !e.is(Kind::Cond) && !e.is(Kind::Reduce); };
  ExprSet evaluated;
  for_each_scalar(loop, [&](Expr e) { scalar::walk(spelled_out(e), evaluated, is_always_evaluated); });
  scalar::Rewriter advanced;
  for (std::size_t i = 0; i < next.size(); ++i) advanced.replace(loop.carried[i], spelled_out(next[i]));
  ExprSet inner = symbols_defined(loop.body);
  if (loop.counter) inner.insert(loop.counter);

  Exprs repeated;
  ExprSet seen;
  const auto find = [&](Expr e) {
    if (!may_be_carried(e) || !is_independent(e, inner)) return is_always_evaluated(e);
    const Expr later = advanced(e);
    if (later == e || !later.is(Kind::Apply) || !evaluated.contains(later)) return true;
    repeated.push_back(e);
    return false;
  };
  for_each_scalar(loop, [&](Expr e) { scalar::walk(e, seen, find); });
  return repeated;
}

void carry_repeated(Loop& loop) {
  Exit* round = only_way_round(loop);
  if (round == nullptr || std::ranges::any_of(loop.carried, &Expr::is_array)) return;
  const Exprs repeated = find_repeated(loop, round->values);
  if (repeated.empty()) return;
  scalar::Rewriter at_start;
  scalar::Rewriter at_end;
  scalar::Rewriter reused;
  for (std::size_t i = 0; i < loop.carried.size(); ++i) {
    at_start.replace(loop.carried[i], loop.initial[i]);
    at_end.replace(loop.carried[i], round->values[i]);
  }
  for (const Expr e : repeated) {
    const Expr kept = e.pool().symbol(e.type(), {}, e->range);
    loop.carried.push_back(kept);
    loop.initial.push_back(at_start(e));
    loop.results.push_back(e.pool().symbol(e.type()));
    scalar::walk(e,
                 [&](Expr part) { return !(kept.symbol().varies |= part.is(Kind::Symbol) && part.symbol().varies); });
    for_each_statement(loop.body, [&](Statement& statement) {
      Exit* exit = statement.as<Exit>();
      if (exit != nullptr && exit->label == loop.label) exit->values.push_back(exit == round ? at_end(e) : kept);
    });
    reused.replace(e, kept);
  }
  for_each_scalar(loop, [&](Expr& e) { e = reused(e); });
}

}  // namespace

void carry_repeated_work(Function& function) {
  for_each_statement(function.body, [](Statement& statement) {
    auto* kernel = statement.as<Kernel>();
    // A stencil's tile has no registers to spare.
    if (kernel == nullptr || kernel->lanes == Lanes::Unused || kernel->held.size() == 2) return;
    for_each_statement(kernel->body, [](Statement& inner) {
      if (auto* loop = inner.as<Loop>()) carry_repeated(*loop);
    });
  });
}

}  // namespace matfuse::plan
