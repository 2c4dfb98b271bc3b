#include "plan/loops/divergence.hpp"

#include <algorithm>

#include "graph/traverse.hpp"

namespace matfuse::plan {

using namespace graph;

Divergence::Divergence(Region& body, Expr counter) : varying_{counter} {
  // Each lane has its own local arrays.
  for (const Expr symbol : symbols_defined(body)) {
    if (symbol.is_array() && !symbol.symbol().home) varying_.insert(symbol);
  }
  const auto progress = [&] { return varying_.size() + masked_.size(); };
  for (std::size_t known = 0; std::exchange(known, progress()) != progress();) visit(body);
}

// The emitter gives every lane its own result of a Cond or a reduction.
bool Divergence::varies(Expr e) const {
  bool found = false;
  scalar::walk(e, [&](Expr node) {
    return !(found |= varying_.contains(node) || node.is(Kind::Cond) || node.is(Kind::Reduce));
  });
  return found;
}

void Divergence::pass(const Exprs& values, const Exprs& slots) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!slots[i].is_array() && varies(values[i])) varying_.insert(slots[i]);
  }
}

void Divergence::visit(Region& region) {
  for (Statement& statement : region) visit(statement);
}

void Divergence::visit(Statement& statement) {
  if (const auto* map = statement.as<Map>()) {
    for (const Output& output : map->outputs) pass({output.value}, {output.result});
  }
  if (const auto* exit = statement.as<Exit>()) {
    const auto target = std::ranges::find(enclosing_, exit->label, [](const auto& entry) { return entry.first; });
    if (target == enclosing_.end()) return;
    pass(exit->values, *target->second);
    // Lanes that leave must wait for the others all the way to the label.
    const std::span path(target, enclosing_.end());
    if (std::ranges::any_of(path, [&](const auto& entry) { return is_masked(entry.first); })) {
      for (const auto& entry : path) masked_.insert(entry.first);
    }
  }
  const auto descend = [&](int label, const Exprs& slots, Expr control) {
    if (control && varies(control)) masked_.insert(label);
    enclosing_.emplace_back(label, &slots);
    for_each_region(statement, [&](Region& inner) { visit(inner); });
    enclosing_.pop_back();
    if (is_masked(label))
      std::ranges::copy_if(slots, std::inserter(varying_, varying_.end()), [](Expr e) { return !e.is_array(); });
  };
  if (const auto* branch = statement.as<If>()) descend(branch->label, branch->results, branch->condition);
  if (const auto* block = statement.as<Block>()) descend(block->label, block->results, {});
  if (const auto* loop = statement.as<Loop>()) {
    pass(loop->initial, loop->carried);
    descend(loop->label, loop->carried, loop->trips);
    pass(loop->carried, loop->results);
  }
}

}  // namespace matfuse::plan
