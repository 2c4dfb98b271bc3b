// If every pass writes the same places of an array before it reads any, each could as well start from the first value.
#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/loops/dependence.hpp"
#include "plan/passes.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

bool uses(Statement& statement, Expr array) { return arrays_used(statement).contains(array); }

bool reads(Statement& statement, Expr array) {
  ExprSet arrays;
  for_each_operand(statement, [&](Expr& e) { e.is_array() ? void() : collect_arrays(e, arrays); });
  return arrays.contains(array);
}

// Follows an array that a loop carries through the updates that every pass makes alike.
class Scratch {
 public:
  Scratch(Loop& loop, std::size_t slot) : varying_(symbols_defined(loop.body)) {
    varying_.insert(loop.carried.begin(), loop.carried.end());
    varying_.insert(loop.counter);
    if (is_fixed(element_count(loop.carried[slot]))) find_user(loop, slot);
  }

  /// The loop, this one or one inside it, whose passes fill the array and then read it. Null if there is none.
  Loop* user = nullptr;
  std::size_t slot_in_user = 0;

 private:
  bool is_fixed(Expr e) const { return !mentions_any(e, varying_) && e->traits == 0; }

  // The slot of a counted loop that takes the array, and is the only way for the loop to see it.
  std::optional<std::size_t> slot_for(Statement& statement, Expr array) const {
    Loop* loop = statement.as<Loop>();
    if (loop == nullptr || !loop->trips || is_left_early(*loop) || reads(statement, array) ||
        std::ranges::count(loop->initial, array) != 1 ||
        std::ranges::any_of(loop->body, [&](Statement& inner) { return uses(inner, array); }))
      return {};
    return std::ranges::find(loop->initial, array) - loop->initial.begin();
  }

  // The next version, if the statement only writes to places that are the same each time.
  Expr filled_by(Statement& statement, Expr array) {
    if (const auto* map = statement.as<Map>()) {
      const Output& output = map->outputs[0];
      const auto fixed = [&](Expr e) { return is_fixed(e); };
      const bool fills = map->outputs.size() == 1 && output.base == array && !reads(statement, array) &&
                         std::ranges::all_of(output.at, fixed) && std::ranges::all_of(map->axes, fixed);
      return fills ? output.result : Expr();
    }
    const std::optional<std::size_t> slot = slot_for(statement, array);
    Loop* loop = statement.as<Loop>();
    if (!slot || !is_fixed(loop->trips)) return {};
    varying_.erase(loop->counter);
    const Flow flow = follow(*loop, *slot);
    varying_.insert(loop->counter);
    return flow.is_passed_on && flow.readers.empty() ? loop->results[*slot] : Expr();
  }

  struct Flow {
    Expr last;  ///< The version after those writes.
    std::vector<Statement*> readers{};
    bool is_passed_on = false;  ///< Every pass ends with it, and uses no earlier one otherwise.
  };

  Flow follow(Loop& loop, std::size_t slot) {
    Flow flow{loop.carried[slot]};
    ExprSet earlier;
    const auto is_earlier = [&](Expr array) { return earlier.contains(array); };
    bool passes_on = true;
    for (Statement& statement : loop.body) {
      if (std::ranges::any_of(arrays_used(statement), is_earlier)) return flow;
      const std::vector<Exit*> exits = outward_exits(statement);
      const Expr next = flow.readers.empty() && exits.empty() ? filled_by(statement, flow.last) : Expr();
      if (next) earlier.insert(std::exchange(flow.last, next));
      for (const Exit* exit : exits) passes_on &= exit->values[slot] == flow.last;
      const bool only_exits = statement.as<Exit>() != nullptr && !reads(statement, flow.last) &&
                              std::ranges::count(exits[0]->values, flow.last) <= 1;
      if (!next && !only_exits && (uses(statement, flow.last) || !exits.empty())) flow.readers.push_back(&statement);
    }
    flow.is_passed_on = passes_on;
    return flow;
  }

  void find_user(Loop& loop, std::size_t slot) {
    const Flow flow = follow(loop, slot);
    if (flow.is_passed_on) {
      if (flow.last != loop.carried[slot]) std::tie(user, slot_in_user) = std::pair(&loop, slot);
      return;
    }
    const auto* end = loop.body.back().as<Exit>();
    if (flow.last != loop.carried[slot] || flow.readers.size() != 1 || end == nullptr) return;
    const std::optional<std::size_t> inner_slot = slot_for(*flow.readers[0], flow.last);
    if (!inner_slot) return;
    Loop& inner = *flow.readers[0]->as<Loop>();
    const Expr result = inner.results[*inner_slot];
    const auto users = std::ranges::count_if(loop.body, [&](Statement& statement) { return uses(statement, result); });
    if (users == 1 && end->values[slot] == result && std::ranges::count(end->values, result) == 1 &&
        !reads(loop.body.back(), result))
      find_user(inner, *inner_slot);
  }

  ExprSet varying_;
};

// A copy must cost no more than the pass does anyway.
bool is_traversed(Loop& loop, Expr array) {
  constexpr double kShort = 256;
  ExprSet lengths;
  for_each_node(loop.body, [&](Expr e) {
    if (e.is(Kind::Index)) lengths.insert(e[0]);
    if (e.is(Kind::Symbol) && e.symbol().bound && e != loop.counter) lengths.insert(e.symbol().bound);
  });
  return element_count(array)->range.high <= kShort ||
         std::ranges::all_of(extents_of(array), [&](Expr extent) { return lengths.contains(extent); });
}

void start_each_pass_from(Loop& loop, std::size_t slot, Expr first, int site) {
  scalar::Rewriter copied;
  const Expr copy = clone_symbol(loop.carried[slot], copied);
  rewrite(loop.body, copied);
  loop.body.push_front({fill(copy, read(first, first.pool().axes(extents_of(copy)))), site});
}

bool is_independent_without(Loop& loop, const ExprSet& scratch) {
  for (std::size_t slot = 0; slot < loop.carried.size(); ++slot) {
    if (!scratch.contains(loop.carried[slot]) && !sharing_of(loop, slot)) return false;
  }
  return true;
}

void separate(Loop& loop, int site, const ExprSet& used) {
  std::vector<std::pair<Scratch, Expr>> found;
  ExprSet carried;
  for (std::size_t slot = 0; slot < loop.carried.size(); ++slot) {
    if (!loop.carried[slot].is_array() || used.contains(loop.results[slot])) continue;
    Scratch scratch(loop, slot);
    if (scratch.user == nullptr || !is_traversed(*scratch.user, loop.carried[slot])) continue;
    carried.insert({loop.carried[slot], scratch.user->carried[scratch.slot_in_user]});
    found.emplace_back(std::move(scratch), loop.initial[slot]);
  }
  std::erase_if(found, [&](const auto& entry) {
    return !is_independent_without(loop, carried) && !is_independent_without(*entry.first.user, carried);
  });
  for (const auto& [scratch, first] : found) start_each_pass_from(*scratch.user, scratch.slot_in_user, first, site);
}

}  // namespace

void separate_scratch(Function& function) {
  ExprSet used;
  for (Statement& statement : function.body) used.merge(arrays_used(statement));
  for_each_statement(function.body, [&](Statement& statement) {
    auto* loop = statement.as<Loop>();
    if (loop != nullptr && loop->trips && !loop->is_fallback && !is_left_early(*loop))
      separate(*loop, statement.site, used);
  });
}

}  // namespace matfuse::plan
