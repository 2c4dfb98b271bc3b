// Fusion for loops whose passes are independent and hold only scalar code, as those that add to bins do.
#include <algorithm>

#include "graph/passes.hpp"
#include "plan/loops/dependence.hpp"
#include "plan/loops/reduction_order.hpp"
#include "plan/masks.hpp"
#include "plan/passes.hpp"
#include "plan/producers.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

bool is_light(Function& function, Statement& statement) {
  auto* loop = statement.as<Loop>();
  if (loop == nullptr || loop->is_fallback || !loop->trips) return false;
  bool is_scalar = true;
  int exits = 0;
  for_each_statement(loop->body, [&](Statement& inner) {
    const auto* map = inner.as<Map>();
    is_scalar &= map != nullptr ? map->axes.empty() : inner.as<Check>() || inner.as<If>() || inner.as<Exit>();
    exits += inner.as<Exit>() != nullptr && inner.as<Exit>()->label == loop->label ? 1 : 0;
  });
  return is_scalar && exits == 1 && loop->body.back().as<Exit>() != nullptr &&
         find_independence(function, *loop).obstacle.empty();
}

class LoopFuser {
 public:
  LoopFuser(Function& function, Region& region) : function_(function), region_(region) {
    for (auto at = region.begin(); at != region.end(); ++at) {
      if (is_light(function, *at)) loops_.push_back(at);
    }
  }

  /// Each of these says whether it changed anything.
  bool take_in_producers() {
    if (loops_.empty()) return false;
    ExprMap<Expr> producers;
    ExprMap<int> users;
    for (Statement& statement : region_) {
      note_producers(statement, producers);
      for (const Expr array : arrays_used(statement)) ++users[array];
      if (!reads_clock(statement)) continue;
      for (const auto& [array, value] : producers) users[array] += users[array] == 0 ? 1 : 0;
    }
    std::erase_if(producers, [&](const auto& producer) { return users[producer.first] != 1; });
    bool has_changed = false;
    for (const auto loop : loops_) has_changed |= take_in(*loop, producers);
    return has_changed;
  }

  bool merge_loops() {
    bool has_changed = false;
    for (std::size_t k = 0; k + 1 < loops_.size();) {
      const bool is_merged = merge(loops_[k], loops_[k + 1]);
      is_merged ? static_cast<void>(loops_.erase(loops_.begin() + static_cast<std::ptrdiff_t>(k)))
                : static_cast<void>(++k);
      has_changed |= is_merged;
    }
    return has_changed;
  }

  bool test_masks() {
    bool has_changed = false;
    for (const auto loop : loops_) has_changed |= test_mask_in_passes(function_, region_, *loop);
    return has_changed;
  }

  void follow_memory() {
    for (const auto loop : loops_) pass_in_memory_order(function_, *loop->as<Loop>());
  }

 private:
  // Whether every element is read, each by the pass of its number.
  static bool is_read_by_every_pass(Loop& loop, Expr read) {
    if (extents_of(read[0]) != Exprs{loop.trips} || read[1] != loop.counter) return false;
    return std::ranges::any_of(loop.body, [&](const Statement& statement) {
      return statement.as<Map>() != nullptr && statement.as<Map>()->outputs[0].value == read;
    });
  }

  bool take_in(Statement& statement, const ExprMap<Expr>& producers) {
    Loop& loop = *statement.as<Loop>();
    const ExprSet consumed = arrays_consumed(statement);
    ExprMap<Exprs> reads;
    for_each_node(loop.body, [&](Expr e) {
      if (e.is(Kind::Read) && producers.contains(e[0]) && !consumed.contains(e[0])) reads[e[0]].push_back(e);
    });
    scalar::Rewriter inlined;
    ExprSet taken;
    for (const auto& [array, all] : reads) {
      const Expr value = producers.at(array);
      const bool is_once = all.size() == 1 && all[0]->levels == 0 && (loop.trips <= element_count(array)).is(1);
      if (!is_once || (must_run(function_, value) && !is_read_by_every_pass(loop, all[0]))) continue;
      inlined.replace(all[0], produced(value, all[0]));
      taken.insert(array);
    }
    if (taken.empty()) return false;
    rewrite_operands(loop.body, inlined);
    // Their checks would keep them alive. One that is read in the index of another is left as it was.
    for (const Expr array : arrays_used(statement)) taken.erase(array);
    for (Statement& each : region_) {
      if (auto* map = each.as<Map>())
        std::erase_if(map->outputs, [&](const Output& o) { return taken.contains(o.result); });
    }
    std::erase_if(region_, [](const Statement& each) { return each.as<Map>() && each.as<Map>()->outputs.empty(); });
    return !taken.empty();
  }

  // The first loop moves down into the second, and the maps that need its results go after both.
  bool merge(Region::iterator first, Region::iterator second) {
    Loop& upper = *first->as<Loop>();
    Loop& lower = *second->as<Loop>();
    const ExprSet shared = arrays_used(*first);
    if (upper.trips != lower.trips ||
        std::ranges::none_of(arrays_used(*second), [&](Expr array) { return shared.contains(array); }))
      return false;
    ExprSet later(upper.results.begin(), upper.results.end());
    const auto depends = [&](Region::iterator at) {
      return std::ranges::any_of(symbols_used(at, std::next(at)), [&](Expr e) { return later.contains(e); });
    };
    std::vector<Region::iterator> waiting;
    for (auto at = std::next(first); at != second; ++at) {
      const auto* map = at->as<Map>();
      if (map != nullptr ? !is_let(*map) && !fills_new_arrays(*map) : at->as<Check>() == nullptr || depends(at))
        return false;
      if (depends(at)) for_each_result(*waiting.emplace_back(at), [&](Expr& e) { later.insert(e); });
    }
    if (depends(second)) return false;
    scalar::Rewriter joined;
    joined.replace(upper.counter, lower.counter);
    rewrite(upper.body, joined);
    const auto append = [](Exprs& to, const Exprs& from) { to.insert(to.end(), from.begin(), from.end()); };
    append(lower.body.back().as<Exit>()->values, upper.body.back().as<Exit>()->values);
    append(lower.carried, upper.carried);
    append(lower.initial, upper.initial);
    append(lower.results, upper.results);
    upper.body.pop_back();
    lower.body.splice(lower.body.begin(), upper.body);
    const auto after = std::next(second);
    for (const auto each : waiting) region_.splice(after, region_, each);
    region_.erase(first);
    return true;
  }

  Function& function_;
  Region& region_;
  std::vector<Region::iterator> loops_;
};

}  // namespace

void fuse_loops(Function& function) {
  // One change can open the way to another, once what it left unused is gone.
  for (bool has_changed = has_loop(function.body); has_changed;) {
    has_changed = false;
    for_each_nested_region(function.body, [&](Region& region) {
      LoopFuser fuser(function, region);
      const bool is_changed = fuser.take_in_producers() || fuser.merge_loops() || fuser.test_masks();
      if (!is_changed) fuser.follow_memory();
      has_changed |= is_changed;
    });
    if (has_changed) remove_dead_code(function);
  }
}

}  // namespace matfuse::plan
