#include "plan/gpu/single_items.hpp"

#include <algorithm>

#include "graph/traverse.hpp"

namespace matfuse::plan {

using namespace graph;

namespace {

bool has_checks(const Output& output) { return (output.value->traits & scalar::kChecks) != 0; }

bool uses_any(Statement& statement, const Kernel& kernel, Expr KernelResult::* part) {
  const ExprSet used = arrays_used(statement);
  return std::ranges::any_of(kernel.results, [&](const KernelResult& result) { return used.contains(result.*part); });
}

// The last single item, if it can be put off until the end of the region.
Region::iterator open_item(Region& region) {
  const auto last = std::ranges::find_if(region.rbegin(), region.rend(), [](Statement& statement) {
    return statement.as<Check>() == nullptr && (statement.as<Map>() == nullptr || !is_let(*statement.as<Map>()));
  });
  if (last == region.rend() || single_item(*last) == nullptr) return region.end();
  const bool may_fail = std::ranges::any_of(single_item(*last)->outputs, has_checks);
  const bool is_overtaken = std::any_of(last.base(), region.end(), [&](Statement& later) {
    return (may_fail && later.as<Check>() != nullptr) || uses_any(later, *last->as<Kernel>(), &KernelResult::array);
  });
  return is_overtaken ? region.end() : std::prev(last.base());
}

// Leaves both as they are, unless the second reads only such elements of the first's results as that computes.
bool join(Statement& first, const Statement& second) {
  Kernel& kernel = *first.as<Kernel>();
  Statement joined = second;
  Kernel& added = *joined.as<Kernel>();
  std::vector<Output>& outputs = single_item(first)->outputs;
  scalar::Rewriter computed;
  for (const Output& output : outputs) {
    if (std::ranges::all_of(output.at, [](Expr index) { return index.is(Kind::Constant); }))
      computed.replace(read(output.result, output.at), output.value);
  }
  rewrite_operands(added.body, computed);
  if (uses_any(joined, kernel, &KernelResult::array) || uses_any(joined, kernel, &KernelResult::base) ||
      uses_any(first, added, &KernelResult::base))
    return false;
  std::ranges::copy(single_item(joined)->outputs, std::back_inserter(outputs));
  std::ranges::copy(added.results, std::back_inserter(kernel.results));
  kernel.work = kernel.work + added.work;
  if (added.lanes == Lanes::WithinItem) {
    kernel.span = kernel.span ? max(kernel.span, added.span) : added.span;
    kernel.lanes = Lanes::WithinItem;
  }
  return true;
}

}  // namespace

Expr cell_for(Expr model) {
  Pool& pool = model.pool();
  const Expr cell = pool.symbol(model.type(), {pool.integer(1)}, model->range);
  cell.symbol().strides = {pool.integer(1)};
  return cell;
}

Map* single_item(Statement& statement) {
  auto* kernel = statement.as<Kernel>();
  if (kernel == nullptr || statement.is_on_host || !kernel->counters.empty() || kernel->body.size() != 1)
    return nullptr;
  auto* map = kernel->body.front().as<Map>();
  const auto is_plain = [](const Output& output) {
    return output.result.is_array() && !output.result.symbol().home && !output.accumulates;
  };
  return map != nullptr && map->axes.empty() && std::ranges::all_of(map->outputs, is_plain) ? map : nullptr;
}

void append_kernel(Region& region, Statement kernel) {
  const auto open = single_item(kernel) != nullptr ? open_item(region) : region.end();
  if (open != region.end() && join(*open, kernel)) return region.splice(region.end(), region, open);
  region.push_back(std::move(kernel));
}

void prune_single_items(Function& function) {
  ExprSet used;
  for_each_node(function.body, [&](Expr e) {
    if (e.is_array()) used.insert(e);
  });
  for_each_statement(function.body, [&](Statement& statement) {
    Map* item = single_item(statement);
    if (item == nullptr) return;
    for (const Output& output : item->outputs) {
      if (has_checks(output)) used.insert(output.result);
    }
    const auto is_unused = [&](const Output& output) { return !used.contains(output.result); };
    if (std::ranges::all_of(item->outputs, is_unused)) return;
    std::erase_if(item->outputs, is_unused);
    std::erase_if(statement.as<Kernel>()->results,
                  [&](const KernelResult& result) { return !used.contains(result.array); });
  });
}

}  // namespace matfuse::plan
