#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/passes.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// The store of one element that gives the array in `slot` its value for the next pass.
const Output* last_store(Loop& loop, std::size_t slot) {
  for (const Statement& statement : loop.body) {
    const auto* map = statement.as<Map>();
    if (map != nullptr && map->axes.empty() && map->outputs[0].base &&
        map->outputs[0].result == loop.body.back().as<Exit>()->values[slot])
      return map->outputs.data();
  }
  return nullptr;
}

void forward_stores(Loop& loop, Region& before) {
  ExprSet inner = symbols_defined(loop.body);
  inner.insert(loop.carried.begin(), loop.carried.end());
  // Only reads that no check guards can be made before the loop.
  for (auto at = loop.body.begin(); at->as<Map>() != nullptr; ++at) {
    Output& output = at->as<Map>()->outputs[0];
    if (output.result.is_array() || !output.value.is(Kind::Read)) continue;
    const std::size_t slot = std::ranges::find(loop.carried, output.value[0]) - loop.carried.begin();
    const Output* store = slot < loop.carried.size() ? last_store(loop, slot) : nullptr;
    const Exprs indices = indices_of(output.value);
    const auto at_pass = [&](Expr pass) {
      scalar::Rewriter moved;
      moved.replace(loop.counter, pass);
      return moved(indices);
    };
    if (store == nullptr || store->accumulates ||
        !std::ranges::all_of(indices, [&](Expr e) { return is_independent(e, inner); }) ||
        at_pass(loop.counter + 1) != store->at || indices == store->at)
      continue;
    Pool& pool = loop.counter.pool();
    const Element type = output.result.type();
    loop.initial.push_back(pool.symbol(type));
    before.push_back({fill(loop.initial.back(), cond(loop.trips > 0, read(loop.initial[slot], at_pass(pool.integer(0))),
                                                     pool.real(type, 0))),
                      at->site});
    loop.body.back().as<Exit>()->values.push_back(store->value);
    loop.results.push_back(pool.symbol(type));
    output.value = loop.carried.emplace_back(pool.symbol(type));
  }
}

bool has_one_way_round(Loop& loop) {
  int exits = 0;
  for_each_statement(
      loop.body, [&](Statement& s) { exits += s.as<Exit>() != nullptr && s.as<Exit>()->label == loop.label ? 1 : 0; });
  return loop.trips && exits == 1 && loop.body.back().as<Exit>() != nullptr &&
         loop.body.back().as<Exit>()->label == loop.label;
}

}  // namespace

void forward_stores(Function& function) {
  for_each_nested_region(function.body, [](Region& region) {
    for (auto at = region.begin(); at != region.end(); ++at) {
      Region before;
      if (at->as<Loop>() != nullptr && has_one_way_round(*at->as<Loop>())) forward_stores(*at->as<Loop>(), before);
      for (Statement& statement : before) statement.is_on_host = at->is_on_host;
      region.splice(at, before);
    }
  });
}

}  // namespace matfuse::plan
