#include "plan/gpu/residence.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/costs/cost.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

void collect_symbols(Expr root, ExprSet& seen, ExprSet& symbols) {
  if (!root) return;
  scalar::walk(root, seen, [&](Expr e) {
    if (e.is(Kind::Symbol)) symbols.insert(e);
    return e->newest != 0;
  });
}

void for_each_size(Statement& statement, const std::function<void(Expr)>& visit) {
  const ExprVisitor sizes = [&](Expr& e) {
    std::ranges::for_each(e.symbol().extents, visit);
    std::ranges::for_each(e.symbol().strides, visit);
    visit(e.symbol().bound);
  };
  for_each_result(statement, sizes);
  for_each_parameter(statement, sizes);
}

bool is_device_kernel(Statement& statement) {
  return statement.as<Kernel>() != nullptr && !statement.is_on_host && !holds_host_code(statement);
}

bool is_large(Expr array) { return element_count(array)->range.high > kMostOnHost; }

bool names_scalars(const Map& map) {
  return std::ranges::none_of(map.outputs, [](const Output& output) { return output.result.is_array(); });
}

// Whether the region only computes new values, so that nothing but time is lost if its kernels do nothing.
bool may_idle(Region& region, int label, int& kernels) {
  return std::ranges::all_of(region, [&](Statement& statement) {
    if (statement.is_on_host) return false;
    if (const auto* exit = statement.as<Exit>()) return exit->label == label;
    if (const auto* map = statement.as<Map>()) return names_scalars(*map) && !map->is_ordered;
    if (auto* branch = statement.as<If>()) {
      return branch->condition->traits == 0 && may_idle(branch->then, branch->label, kernels) &&
             may_idle(branch->otherwise, branch->label, kernels);
    }
    const auto* kernel = statement.as<Kernel>();
    ++kernels;
    return is_device_kernel(statement) &&
           std::ranges::none_of(kernel->results,
                                [](const KernelResult& r) { return r.base || r.array.symbol().home; }) &&
           std::ranges::all_of(kernel->body, [](const Statement& inner) { return inner.as<Map>() != nullptr; });
  });
}

// Idle kernels cost less than a wait only if they are few.
bool may_predicate(If& branch) {
  constexpr int kMostIdleKernels = 8;
  const auto ends_in_exit = [](const Region& side) { return !side.empty() && side.back().as<Exit>() != nullptr; };
  int kernels = 0;
  return branch.condition->traits == 0 && std::ranges::none_of(branch.results, &Expr::is_array) &&
         ends_in_exit(branch.then) && ends_in_exit(branch.otherwise) && may_idle(branch.then, branch.label, kernels) &&
         may_idle(branch.otherwise, branch.label, kernels) && kernels <= kMostIdleKernels;
}

// What the host program's values are made from.
class Flows {
 public:
  explicit Flows(Function& function) {
    for (const Parameter& parameter : function.parameters) {
      if (parameter.array && (parameter.is_on_device || is_large(parameter.array)))
        born_on_device.insert(parameter.array);
    }
    visit(function.body);
  }

  ExprSet born_on_device;
  ExprSet mapped;  ///< What the maps outside kernels define.
  ExprSet needed;  ///< By the host itself.
  ExprMap<Exprs> sources;
  ExprMap<Exprs> users;
  ExprMap<Exprs> next_values;  ///< The sources that a pass of a loop gives to each scalar that it carries.

 private:
  void need(Expr value) { collect_symbols(value, seen_, needed); }

  // What cannot be evaluated at any time also depends on the conditions that lead to it.
  void depend(Expr symbol, Expr value) {
    if (!value) return;
    ExprSet seen;
    ExprSet symbols;
    collect_symbols(value, seen, symbols);
    for (const Expr condition : value->traits != 0 ? conditions_ : Exprs()) collect_symbols(condition, seen, symbols);
    for (const Expr source : symbols) sources[symbol].push_back(source), users[source].push_back(symbol);
  }

  void pass(const Exprs& values, const Exprs& slots) {
    for (std::size_t i = 0; i < slots.size(); ++i) depend(slots[i], values[i]);
  }

  void visit_on_host(Statement& statement) {
    if (!is_fallback(statement)) needed.merge(symbols_in(statement));
    for (const Exit* exit : outward_exits(statement)) {
      for (const Expr slot : slots_[exit->label]) need(slot);
    }
    // A library may work on the device.
    if (const auto* call = statement.is_on_host ? nullptr : statement.as<LibraryCall>())
      std::ranges::copy_if(call->results, std::inserter(born_on_device, born_on_device.end()), is_large);
  }

  void visit_kernel(Kernel& kernel) {
    for (const KernelResult& result : kernel.results) born_on_device.insert(result.array);
    for (const Expr extent : kernel.extents) need(extent);
    need(kernel.work);
    need(kernel.span);
    for_each_statement(kernel.body, [&](Statement& inner) {
      for_each_size(inner, [&](Expr size) { need(size); });
      if (const auto* loop = inner.as<Loop>()) need(loop->trips);
    });
    for_each_node(kernel.body, [&](Expr e) {
      if (e.is(Kind::Index) && e[0]->traits == 0) need(e[0]);
    });
  }

  // The arrays of one map are made on one side.
  void visit_map(Statement& statement, Map& map) {
    for (const Output& output : map.outputs) {
      mapped.insert(output.result);
      if (names_scalars(map)) {
        depend(output.result, output.value);
        continue;
      }
      for_each_operand(statement, [&](Expr& e) { depend(output.result, e); });
      for_each_result(statement, [&](Expr& e) { depend(output.result, e); });
    }
    for (const Expr axis : map.axes) need(axis);
  }

  void visit_branch(If& branch) {
    const bool may_wait = may_predicate(branch);
    slots_[branch.label] = branch.results;
    if (may_wait) {
      for (const Expr result : branch.results) depend(result, branch.condition);
      conditions_.push_back(branch.condition);
    } else {
      need(branch.condition);
    }
    visit(branch.then);
    visit(branch.otherwise);
    if (may_wait) conditions_.pop_back();
  }

  void visit_loop(Loop& loop) {
    need(loop.trips);
    slots_[loop.label] = loop.carried;
    pass(loop.initial, loop.carried);
    pass(loop.carried, loop.results);
    pass(loop.results, loop.carried);
    ExprMap<std::ptrdiff_t> before;
    for (const Expr slot : loop.carried) before[slot] = std::ssize(sources[slot]);
    visit(loop.body);
    for (const Expr slot : loop.carried) {
      if (!slot.is_array()) next_values[slot].assign(sources[slot].begin() + before[slot], sources[slot].end());
    }
  }

  void visit(Region& region) {
    for (Statement& statement : region) {
      for_each_size(statement, [&](Expr size) { need(size); });
      if (stays_on_host(statement)) {
        visit_on_host(statement);
      } else if (auto* kernel = statement.as<Kernel>()) {
        visit_kernel(*kernel);
      } else if (auto* map = statement.as<Map>()) {
        visit_map(statement, *map);
      } else if (auto* branch = statement.as<If>()) {
        visit_branch(*branch);
      } else if (auto* loop = statement.as<Loop>()) {
        visit_loop(*loop);
      } else if (auto* block = statement.as<Block>()) {
        slots_[block->label] = block->results;
        visit(block->body);
      } else if (const auto* exit = statement.as<Exit>()) {
        pass(exit->values, slots_[exit->label]);
      } else if (statement.as<Return>() != nullptr) {
        for_each_operand(statement, [&](Expr& e) { need(e.is_array() ? Expr() : e); });
      } else {
        for_each_result(statement,
                        [&](Expr& result) { for_each_operand(statement, [&](Expr& e) { depend(result, e); }); });
      }
    }
  }

  ExprSet seen_;
  std::unordered_map<int, Exprs> slots_;
  Exprs conditions_;  ///< Of the enclosing branches that may be predicated.
};

ExprSet reachable(ExprSet reached, ExprMap<Exprs>& edges, const ExprSet& barred) {
  for (Exprs pending(reached.begin(), reached.end()); !pending.empty();) {
    const Expr from = pending.back();
    pending.pop_back();
    for (const Expr to : edges[from]) {
      if (!barred.contains(to) && reached.insert(to).second) pending.push_back(to);
    }
  }
  return reached;
}

}  // namespace

bool stays_on_host(Statement& statement) {
  if (statement.is_on_host) return true;
  if (statement.as<Kernel>() != nullptr) return holds_host_code(statement);
  if (const auto* map = statement.as<Map>()) {
    const auto is_array = [](const Output& output) { return output.result.is_array(); };
    return map->is_ordered || !(names_scalars(*map) || std::ranges::all_of(map->outputs, is_array));
  }
  if (auto* loop = statement.as<Loop>()) {
    bool launches = false;
    for_each_statement(loop->body, [&](Statement& inner) { launches |= is_device_kernel(inner); });
    return !launches;
  }
  return statement.as<Check>() != nullptr || statement.as<LibraryCall>() != nullptr ||
         statement.as<Call>() != nullptr || statement.as<Subroutine>() != nullptr;
}

bool is_fallback(const Statement& statement) {
  return statement.as<Loop>() != nullptr && statement.as<Loop>()->is_fallback;
}

ExprSet symbols_in(Statement& statement) {
  ExprSet seen;
  ExprSet symbols;
  const auto visit = [&](Statement& part) {
    for_each_operand(part, [&](Expr& e) { collect_symbols(e, seen, symbols); });
    for_each_size(part, [&](Expr e) { collect_symbols(e, seen, symbols); });
  };
  visit(statement);
  for_each_region(statement, [&](Region& region) { for_each_statement(region, visit); });
  return symbols;
}

Residence::Residence(Function& function) {
  Flows flows(function);
  left_by_kernels_ = reachable(flows.born_on_device, flows.users, flows.mapped);
  std::erase_if(left_by_kernels_, [](Expr e) { return !e.is_array(); });
  const ExprSet computed_there = reachable(flows.born_on_device, flows.users, {});
  const ExprSet needed = reachable(flows.needed, flows.sources, {});
  // What each pass fetches anyway is not sent back for the next.
  for (const auto& [slot, values] : flows.next_values) {
    if (std::ranges::any_of(values,
                            [&](Expr e) { return !e.is_array() && needed.contains(e) && computed_there.contains(e); }))
      flows.needed.insert(slot);
  }
  on_device_ = reachable(flows.born_on_device, flows.users, reachable(flows.needed, flows.sources, {}));
}

bool Residence::is_on_device(Expr value) const { return mentions_any(value, on_device_); }

bool Residence::needs_fetch(Expr value) const { return !value.is_array() && mentions_any(value, left_by_kernels_); }

bool Residence::is_predicated(const If& branch) const {
  return branch.condition->traits == 0 && is_on_device(branch.condition);
}

}  // namespace matfuse::plan
