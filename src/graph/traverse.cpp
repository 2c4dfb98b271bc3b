#include "graph/traverse.hpp"

#include <algorithm>
#include "base/overloaded.hpp"
#include "format/routines.hpp"

namespace matfuse::graph {
namespace {

// Visits any mix of single expressions and lists, and skips those that are null.
struct Fields {
  const ExprVisitor& visit;

  void one(Expr& e) const {
    if (e) visit(e);
  }
  void one(Exprs& all) const {
    for (Expr& e : all) one(e);
  }
  template <class... Field>
  void operator()(Field&... fields) const {
    (one(fields), ...);
  }
};

void for_self_and_nested(Statement& statement, const std::function<void(Statement&)>& visit) {
  visit(statement);
  for_each_region(statement, [&](Region& region) { for_each_statement(region, visit); });
}

class Cloner {
 public:
  Cloner(Function& function, scalar::Rewriter& renamed) : function_(function), renamed_(renamed) {}

  void rename(Region& region) {
    for (Statement& statement : region) {
      for_each_operand(statement, [&](Expr& e) { e = renamed_(e); });
      if (int* label = label_of(statement)) relabel(*label, statement.as<Exit>() != nullptr);
      const ExprVisitor define = [&](Expr& e) { e = renamed_(e) == e ? clone_symbol(e, renamed_) : renamed_(e); };
      for_each_parameter(statement, define);
      for_each_region(statement, [&](Region& inner) { rename(inner); });
      for_each_result(statement, define);
    }
  }

 private:
  void relabel(int& label, bool is_use) {
    if (!is_use) labels_[label] = function_.label_count++;
    if (labels_.contains(label)) label = labels_[label];
  }

  Function& function_;
  scalar::Rewriter& renamed_;
  std::unordered_map<int, int> labels_;
};

}  // namespace

int* label_of(Statement& statement) {
  return std::visit(
      [](auto& node) -> int* {
        if constexpr (requires { node.label; }) return &node.label;
        return nullptr;
      },
      statement.node);
}

void for_each_operand(Statement& statement, const ExprVisitor& visit) {
  const Fields fields{visit};
  std::visit(Overloaded{
                 [&](Map& map) {
                   fields(map.axes);
                   for (Output& output : map.outputs) fields(output.base, output.at, output.value);
                 },
                 [&](Grow& grow) { fields(grow.base); },
                 [&](Reshape& reshape) { fields(reshape.base); },
                 [&](Check& check) { fields(check.ok, check.details); },
                 [&](LibraryCall& call) { fields(call.arrays, call.numbers); },
                 [&](If& branch) { fields(branch.condition); },
                 [&](Block&) {},
                 [&](Subroutine&) {},
                 [&](Call& call) { fields(call.arguments); },
                 [&](Loop& loop) { fields(loop.trips, loop.initial); },
                 [&](Exit& exit) { fields(exit.values); },
                 [&](Return& end) {
                   for (Result& result : end.results) fields(result.shape, result.array);
                   fields(end.state);
                 },
                 [&](Kernel& kernel) {
                   fields(kernel.extents, kernel.work, kernel.span);
                   for (KernelResult& result : kernel.results) fields(result.base);
                 },
             },
             statement.node);
}

void for_each_result(Statement& statement, const ExprVisitor& visit) {
  const Fields fields{visit};
  std::visit(Overloaded{
                 [&](Map& map) {
                   for (Output& output : map.outputs) fields(output.result);
                 },
                 [&](Grow& grow) { fields(grow.result); },
                 [&](Reshape& reshape) { fields(reshape.result); },
                 [&](Kernel& kernel) {
                   for (KernelResult& result : kernel.results) fields(result.array);
                 },
                 [&](Return&) {},
                 [&](auto& node) {
                   if constexpr (requires { node.results; }) fields(node.results);
                 },
             },
             statement.node);
}

void for_each_parameter(Statement& statement, const ExprVisitor& visit) {
  const Fields fields{visit};
  if (auto* loop = statement.as<Loop>()) fields(loop->counter, loop->carried);
  if (auto* kernel = statement.as<Kernel>()) {
    fields(kernel->counters);
    for (KernelResult& result : kernel->results) fields(result.inside);
  }
  if (auto* subroutine = statement.as<Subroutine>()) fields(subroutine->parameters);
}

void for_each_region(Statement& statement, const std::function<void(Region&)>& visit) {
  std::visit(
      [&](auto& node) {
        if constexpr (requires { node.body; }) visit(node.body);
        if constexpr (requires { node.then; }) {
          visit(node.then);
          visit(node.otherwise);
        }
      },
      statement.node);
}

void for_each_statement(Region& region, const std::function<void(Statement&)>& visit) {
  for (Statement& statement : region) for_self_and_nested(statement, visit);
}

void for_each_nested_region(Region& region, const std::function<void(Region&)>& visit) {
  for (Statement& statement : region) {
    for_each_region(statement, [&](Region& inner) { for_each_nested_region(inner, visit); });
  }
  visit(region);
}

void for_each_node(Region& region, const std::function<void(Expr)>& visit) {
  ExprSet seen;
  const auto enter = [&](Expr e) {
    visit(e);
    return true;
  };
  for_each_statement(region, [&](Statement& statement) {
    for_each_operand(statement, [&](Expr& e) { scalar::walk(e, seen, enter); });
  });
}

bool any_statement(Statement& statement, const std::function<bool(Statement&)>& test) {
  bool found = false;
  for_self_and_nested(statement, [&](Statement& each) { found = found || test(each); });
  return found;
}

bool is_borrowed(const Function& function, Expr array) {
  return std::ranges::any_of(function.parameters, [&](const Parameter& parameter) {
    return parameter.array == array && !parameter.successor;
  });
}

bool has_loop(Region& region) {
  bool found = false;
  for_each_statement(region, [&](Statement& statement) { found |= statement.as<Loop>() != nullptr; });
  return found;
}

std::vector<Exit*> outward_exits(Statement& statement) {
  std::unordered_set<int> inner;
  std::vector<Exit*> exits;
  for_self_and_nested(statement, [&](Statement& nested) {
    const int* label = label_of(nested);
    if (nested.as<Exit>() == nullptr && label != nullptr) inner.insert(*label);
    if (nested.as<Exit>() != nullptr && !inner.contains(*label)) exits.push_back(nested.as<Exit>());
  });
  return exits;
}

bool is_left_early(Loop& loop) {
  return std::ranges::any_of(loop.body, [&](Statement& statement) {
    return std::ranges::any_of(outward_exits(statement),
                               [&](const Exit* exit) { return exit->label != loop.label || exit->breaks; });
  });
}

bool has_visible_effect(Function& function, Region& region) {
  bool found = false;
  bool calls = false;
  const auto visit = [&](Statement& statement) {
    const auto* routine = statement.as<LibraryCall>();
    found |= routine != nullptr ? abi::info(routine->routine).has_effect : statement.as<Return>() != nullptr;
    calls |= statement.as<Call>() != nullptr;
  };
  for_each_statement(region, visit);
  for (Statement& statement : function.body) {
    if (calls && statement.as<Subroutine>() != nullptr) for_self_and_nested(statement, visit);
  }
  return found;
}

void rewrite_operands(Region& region, scalar::Rewriter& rewriter) {
  for_each_statement(region,
                     [&](Statement& statement) { for_each_operand(statement, [&](Expr& e) { e = rewriter(e); }); });
}

void rewrite(Region& region, scalar::Rewriter& rewriter) {
  rewrite_operands(region, rewriter);
  for (const Expr e : symbols_defined(region)) {
    scalar::Symbol& symbol = e.symbol();
    symbol.extents = rewriter(symbol.extents);
    symbol.strides = rewriter(symbol.strides);
    if (symbol.bound) symbol.bound = rewriter(symbol.bound);
  }
}

bool mentions_any(Expr e, const ExprSet& symbols) {
  bool found = false;
  scalar::walk(e, [&](Expr node) { return !(found |= symbols.contains(node)) && node->newest != 0; });
  return found;
}

bool is_independent(Expr e, const ExprSet& symbols) { return e->levels == 0 && !mentions_any(e, symbols); }

std::unordered_map<int, Exprs> slots_by_label(Region& region) {
  std::unordered_map<int, Exprs> slots;
  for_each_statement(region, [&](Statement& statement) {
    if (const auto* branch = statement.as<If>()) slots[branch->label] = branch->results;
    if (const auto* block = statement.as<Block>()) slots[block->label] = block->results;
    if (const auto* inner = statement.as<Loop>()) slots[inner->label] = inner->carried;
  });
  return slots;
}

std::unordered_map<int, Exprs> slots_by_label(Loop& loop) {
  std::unordered_map<int, Exprs> slots = slots_by_label(loop.body);
  slots[loop.label] = loop.carried;
  return slots;
}

ExprSet symbols_defined(Region& region) {
  ExprSet symbols;
  for_each_statement(region, [&](Statement& statement) {
    for_each_parameter(statement, [&](Expr& e) { symbols.insert(e); });
    for_each_result(statement, [&](Expr& e) { symbols.insert(e); });
  });
  return symbols;
}

Exprs indices_of(Expr read) { return {read->operands.begin() + 1, read->operands.end()}; }

Exprs unconditional_reads(Expr e) {
  Exprs reads;
  scalar::walk(e, [&](Expr node) {
    if (node.is(Kind::Read)) reads.push_back(node);
    return !node.is(Kind::Cond) && (node->traits & scalar::kReads) != 0;
  });
  return reads;
}

void collect_arrays(Expr e, ExprSet& arrays) {
  scalar::walk(e, [&](Expr node) {
    if (node.is_array()) arrays.insert(node);
    return (node->traits & scalar::kReads) != 0;
  });
}

ExprSet arrays_used(Statement& statement) {
  ExprSet arrays;
  for_self_and_nested(statement,
                      [&](Statement& inner) { for_each_operand(inner, [&](Expr& e) { collect_arrays(e, arrays); }); });
  return arrays;
}

ExprSet arrays_consumed(Statement& statement) {
  ExprSet arrays;
  for_self_and_nested(statement, [&](Statement& inner) {
    if (inner.as<LibraryCall>() != nullptr) return;
    for_each_operand(inner, [&](Expr& e) {
      if (e.is_array()) arrays.insert(e);
    });
  });
  return arrays;
}

bool must_run(const Function& function, Expr value) {
  bool found = false;
  scalar::walk(value, [&](Expr e) {
    found |= e.is(Kind::Checked) && function.sites[e->payload].must_run;
    return (e->traits & scalar::kChecks) != 0;
  });
  return found;
}

Expr clone_symbol(Expr model, scalar::Rewriter& renamed) {
  const scalar::Symbol& original = model.symbol();
  const Expr copy = model.pool().symbol(model.type(), renamed(original.extents), model->range, original.name);
  copy.symbol().strides = renamed(original.strides);
  copy.symbol().variable = original.variable;
  if (original.home) copy.symbol().home = renamed(original.home);
  if (original.bound) copy.symbol().bound = renamed(original.bound);
  renamed.replace(model, copy);
  return copy;
}

Expr clone_symbol(Expr model) {
  scalar::Rewriter unchanged;
  return clone_symbol(model, unchanged);
}

Expr version_in(Expr home) {
  const Expr version = clone_symbol(home);
  version.symbol().home = home;
  return version;
}

Region clone(Function& function, const Region& region, const Exprs& originals, const Exprs& results) {
  scalar::Rewriter renamed;
  for (std::size_t i = 0; i < originals.size(); ++i) renamed.replace(originals[i], results[i]);
  return clone(function, region, renamed);
}

Region clone(Function& function, const Region& region, scalar::Rewriter& renamed) {
  Region copy = region;
  Cloner(function, renamed).rename(copy);
  return copy;
}

}  // namespace matfuse::graph
