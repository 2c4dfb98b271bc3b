#include "plan/gpu/single_chunks.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/gpu/single_items.hpp"
#include "plan/versions.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// The outputs of a kernel with an item for each chunk of a total, and null for any other statement.
const Map* partial_results(Statement& statement) {
  const auto* kernel = statement.as<Kernel>();
  if (kernel == nullptr || statement.is_on_host || kernel->is_rare || kernel->lanes != Lanes::WithinItem ||
      kernel->counters.size() != 1 || kernel->body.size() != 1)
    return nullptr;
  const auto* map = kernel->body.front().as<Map>();
  const auto is_partial = [&](const Output& output) { return output.at == kernel->counters && !output.accumulates; };
  return map != nullptr && map->axes.empty() && std::ranges::all_of(map->outputs, is_partial) ? map : nullptr;
}

// `combining` with the first chunk's values in place of all partial results.
Statement both_in_one(const Kernel& chunks, const Map& partial, Statement combining) {
  const Expr zero = chunks.work.pool().integer(0);
  scalar::Rewriter first_only([&](Expr e) {
    if (!e.is(Kind::Reduce) || e[0][0] != chunks.extents[0]) return e;
    Exprs indices(e[0].level() + 1);
    indices.back() = zero;
    return gives_position(e.reducer()) ? zero : substitute_indices(e[1], indices);
  });
  scalar::Rewriter computed;
  for (const Output& output : partial.outputs)
    computed.replace(read(output.result, {zero}), substitute(output.value, chunks.counters[0], zero));
  Kernel& kernel = *combining.as<Kernel>();
  rewrite_operands(kernel.body, first_only);
  rewrite_operands(kernel.body, computed);
  kernel.lanes = Lanes::WithinItem;
  kernel.span = chunks.span;
  kernel.work = chunks.work;
  return combining;
}

// Replaces `second`, and the kernel before it, by a choice.
void join(Function& function, Region& region, Region::iterator second) {
  if (single_item(*second) == nullptr) return;
  const auto is_host_arithmetic = [](Statement& statement) {
    return statement.as<Map>() != nullptr && is_let(*statement.as<Map>()) && arrays_used(statement).empty();
  };
  auto first = std::prev(second);
  while (first != region.begin() && is_host_arithmetic(*first)) --first;
  const Map* partial = partial_results(*first);
  if (partial == nullptr || first->as<Kernel>()->extents[0]->range.low < 1) return;
  const Kernel& chunks = *first->as<Kernel>();
  const auto is_combined = [&](const KernelResult& result) { return arrays_used(*second).contains(result.array); };
  if (!std::ranges::all_of(chunks.results, is_combined)) return;
  Statement joined = both_in_one(chunks, *partial, *second);
  for (auto at = second; at != region.end(); ++at) {
    const ExprSet used = arrays_used(at == second ? joined : *at);
    const auto stays = [&](const KernelResult& result) { return result.base || used.contains(result.array); };
    if (std::ranges::any_of(chunks.results, stays)) return;
  }
  Exprs results;
  for_each_result(*second, [&](Expr& result) { results.push_back(result); });
  const auto version = [&](const Region& statements) {
    return [&, statements](const Exprs& own) -> Region {
      if (own == results) return statements;
      return clone(function, statements, results, own);
    };
  };
  Region choice = choose_version(function, second->site, results, chunks.extents[0] <= 1, version({joined}),
                                 version({*first, *second}));
  region.erase(first);
  region.splice(region.erase(second), choice);
}

}  // namespace

void join_single_chunks(Function& function) {
  for_each_nested_region(function.body, [&](Region& region) {
    for (auto next = region.begin(); next != region.end();) {
      const auto at = next++;
      if (at != region.begin()) join(function, region, at);
    }
  });
}

}  // namespace matfuse::plan
