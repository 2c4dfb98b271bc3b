#include "plan/flatten.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/passes.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

Expr read_by_offset(Expr e) { return e.is(Kind::Read) ? read(e[0], {view::offset_of(e)}) : e; }

bool has_boxes(const Kernel& kernel) { return kernel.boxing.kind != Boxing::Kind::None; }

// Two counters run as one if, after first = joint - extent * second, nothing depends on the second.
bool collapse(Kernel& kernel, std::size_t first) {
  const Expr second = kernel.counters[first + 1];
  const Expr extent = kernel.extents[first] * kernel.extents[first + 1];
  const Expr joint = extent.pool().counter(extent);
  scalar::Rewriter rewriter;
  rewriter.replace(kernel.counters[first], joint - kernel.extents[first] * second);
  Region body = kernel.body;
  rewrite_operands(body, rewriter);
  bool remains = false;
  for_each_node(body, [&](Expr e) { remains |= e == second; });
  if (remains) return false;
  kernel.body = std::move(body);
  kernel.counters.erase(kernel.counters.begin() + static_cast<std::ptrdiff_t>(first) + 1);
  kernel.extents.erase(kernel.extents.begin() + static_cast<std::ptrdiff_t>(first) + 1);
  kernel.counters[first] = joint;
  kernel.extents[first] = extent;
  kernel.is_tiled &= first > 0;
  return true;
}

// An item reads all its operands before it writes, so it may overwrite one that it reads only at the same offset.
void find_reusable(Kernel& kernel) {
  const auto* item = kernel.body.size() == 1 ? kernel.body.front().as<Map>() : nullptr;
  if (item == nullptr || !item->axes.empty() || item->outputs.size() != kernel.results.size() ||
      kernel.lanes != Lanes::AcrossItems)
    return;
  Exprs reads;
  for_each_node(kernel.body, [&](Expr e) {
    if (e.is(Kind::Read)) reads.push_back(e);
  });
  for (std::size_t i = 0; i < kernel.results.size(); ++i) {
    KernelResult& result = kernel.results[i];
    for (const Expr access : reads) {
      const Expr operand = access[0];
      const bool is_alike = size_of(operand.type()) == size_of(result.array.type()) &&
                            element_count(operand) == element_count(result.array);
      const auto count = std::ranges::count_if(reads, [&](Expr other) { return other[0] == operand; });
      if (!result.base && is_alike && count == 1 && access[1] == item->outputs[i].at[0])
        result.reusable.push_back(operand);
    }
  }
}

// A graph's new values are wanted where its old ones lie.
void keep_variables_in_place(Function& function, Kernel& kernel) {
  const auto* end = function.body.back().as<Return>();
  for (const Parameter& variable : function.parameters) {
    if (end == nullptr || !variable.successor) continue;
    const auto heir = std::ranges::find(kernel.results, end->results[*variable.successor].array, &KernelResult::array);
    if (heir == kernel.results.end() || std::ranges::count(heir->reusable, variable.array) == 0) continue;
    for (KernelResult& result : kernel.results) std::erase(result.reusable, variable.array);
    heir->reusable.insert(heir->reusable.begin(), variable.array);
  }
}

}  // namespace

void use_offsets(Region& region) {
  scalar::Rewriter flatten(read_by_offset);
  rewrite_operands(region, flatten);
  for_each_statement(region, [&](Statement& statement) {
    auto* map = statement.as<Map>();
    if (map == nullptr) return;
    for (Output& output : map->outputs) {
      if (output.result.is_array()) output.at = {view::offset_of(output.result, output.at)};
    }
  });
}

void flatten_accesses(Function& function) {
  std::vector<std::pair<Kernel*, Region>> boxed;
  for_each_statement(function.body, [&](Statement& statement) {
    auto* kernel = statement.as<Kernel>();
    if (kernel != nullptr && has_boxes(*kernel)) boxed.emplace_back(kernel, std::exchange(kernel->body, {}));
  });
  use_offsets(function.body);
  for (auto& [kernel, body] : boxed) kernel->body = std::move(body);
  unify_extents(function);  // Those in the strides of arguments show only now.
  for_each_statement(function.body, [&](Statement& statement) {
    auto* kernel = statement.as<Kernel>();
    if (kernel == nullptr || kernel->shares_rows || kernel->lanes == Lanes::Unused || has_boxes(*kernel) ||
        kernel->held.size() == 2)
      return;
    for (std::size_t first = 0; first + 1 < kernel->counters.size();) first += collapse(*kernel, first) ? 0 : 1;
    find_reusable(*kernel);
    keep_variables_in_place(function, *kernel);
  });
}

}  // namespace matfuse::plan
