#include <algorithm>

#include "format/routines.hpp"
#include "graph/traverse.hpp"
#include "plan/costs/cost.hpp"
#include "plan/masks.hpp"
#include "plan/passes.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

class MaskSelector {
 public:
  explicit MaskSelector(Function& function) : pool_(*function.pool) {
    for_each_statement(function.body, [&](Statement& statement) {
      const auto* call = statement.as<LibraryCall>();
      if (call != nullptr && call->routine == abi::Routine::Find)
        lists_[extents_of(call->results[0])[0]] = {call->results[0], call->arrays[0]};
      if (auto* map = statement.as<Map>()) visit(*map);
    });
  }

 private:
  /// The positions of the true elements of a mask.
  struct List {
    Expr positions;
    Expr mask;
  };

  /// `value`, which is for the k-th true element, for the element at `position` instead. Null if it needs k itself.
  Expr at_position(Expr value, Expr k, Expr position) {
    constexpr std::uint32_t kDeepest = 200;
    const Expr list = lists_.at(k[0]).positions;
    const Expr marker = pool_.symbol(Element::I64, {}, list->range);
    scalar::Rewriter* self = nullptr;
    scalar::Rewriter expand([&](Expr e) {
      if (!e.is(Kind::Read) || e->operands.size() != 2 || e[1] != k) return e;
      if (e[0] == list) return marker;
      const auto producer = producers_.find(e[0]);
      return producer == producers_.end() || producer->second->depth > kDeepest
                 ? e
                 : (*self)(substitute_indices(producer->second, {k}));
    });
    self = &expand;
    const Expr expanded = expand(value);
    // A reduction's own index could clash with those of `position`.
    const bool is_clear = !mentions(expanded, k) && !nests_reduction(expanded, marker);
    return is_clear ? substitute(expanded, marker, position) : Expr();
  }

  static bool nests_reduction(Expr value, Expr marker) {
    bool found = false;
    scalar::walk(value, [&](Expr e) {
      return !(found |= e.is(Kind::Reduce) && mentions(e, marker)) && (e->traits & scalar::kReduces) != 0;
    });
    return found;
  }

  Expr select_in_reduction(Expr e) {
    if (!e.is(Kind::Reduce) || gives_position(e.reducer()) || !lists_.contains(e[0][0])) return e;
    const Expr mask = lists_.at(e[0][0]).mask;
    const Expr position = pool_.index(e[0].level(), element_count(mask));
    const Expr term = at_position(e[1], e[0], position);
    if (!term) return e;
    return reduce(e.reducer(), position[0], (1U << e[0].level()) - 1, [&](Expr) {
      return cond(read(mask, view::coordinates(position, extents_of(mask))), term,
                  pool_.constant(identity(e.reducer(), term.type())));
    });
  }

  void select_in_update(Map& map) {
    Output& output = map.outputs[0];
    const Expr mask = lists_.at(map.axes[0][0]).mask;
    const Exprs extents = extents_of(output.result);
    const Exprs axes = pool_.axes(extents);
    const Expr position = view::linear_position(pool_, axes, extents);
    Exprs at;
    for (const Expr index : output.at) at.push_back(at_position(index, map.axes[0], position));
    const Expr value = at_position(output.value, map.axes[0], position);
    if (!value || at != view::coordinates(position, extents) || element_count(mask) != element_count(output.result))
      return;
    const Expr is_chosen = read(mask, view::coordinates(position, extents_of(mask)));
    map = fill(output.result, cond(is_chosen, value, read(output.base, axes)));
  }

  void visit(Map& map) {
    if (lists_.empty()) return;
    Output& output = map.outputs[0];
    const bool is_listed = map.axes.size() == 1 && lists_.contains(map.axes[0][0]);
    if ((output.value->traits & scalar::kReduces) != 0)
      output.value = scalar::Rewriter([&](Expr e) { return select_in_reduction(e); })(output.value);
    if (!is_listed) return;
    output.base ? select_in_update(map) : static_cast<void>(producers_[output.result] = output.value);
  }

  Pool& pool_;
  ExprMap<List> lists_;  ///< By their length.
  ExprMap<Expr> producers_;
};

// As the test that an empty list is not indexed does.
bool holds_for_any(Expr ok, Expr count) {
  const Expr positive = count.pool().symbol(Element::I64, {}, {1, std::max(count->range.high, 1.0)});
  return substitute(ok, count, like(count, 0)).is(1) && substitute(ok, count, positive).is(1);
}

}  // namespace

bool test_mask_in_passes(Function& function, Region& region, Statement& statement) {
  // A heavier pass gains more from lanes that are all in use.
  constexpr int kHeaviestPass = 200;
  Loop& loop = *statement.as<Loop>();
  const auto finder = std::ranges::find_if(region, [&](const Statement& each) {
    const auto* call = each.as<LibraryCall>();
    return call != nullptr && call->routine == abi::Routine::Find && extents_of(call->results[0])[0] == loop.trips;
  });
  if (finder == region.end()) return false;
  const Expr list = finder->as<LibraryCall>()->results[0];
  const Expr mask = finder->as<LibraryCall>()->arrays[0];
  const auto needs_list = [&](Statement& each) { return &each != &statement && arrays_used(each).contains(list); };
  if (std::ranges::any_of(region, needs_list)) return false;
  Pool& pool = *function.pool;
  const Expr position = pool.counter(element_count(mask));
  scalar::Rewriter placed;
  placed.replace(read(list, {loop.counter}), position);
  Region body = loop.body;
  rewrite_operands(body, placed);
  int cost = 0;
  for_each_node(body, [&](Expr e) { cost += e == loop.counter ? kHeaviestPass + 1 : own_cost(e); });
  if (cost > kHeaviestPass) return false;

  If test{function.label_count++, read(mask, view::coordinates(position, extents_of(mask)))};
  for (const Expr carried : loop.carried) {
    test.results.push_back(clone_symbol(carried));
  }
  body.back().as<Exit>()->label = test.label;
  test.then = std::move(body);
  test.otherwise = {{Exit{test.label, loop.carried}, statement.site}};
  const Exit next{loop.label, test.results};
  loop.body = {{std::move(test), statement.site}, {next, statement.site}};
  std::erase_if(region, [&](const Statement& each) {
    return each.as<Check>() != nullptr && holds_for_any(each.as<Check>()->ok, loop.trips);
  });
  loop.counter = position;
  loop.trips = element_count(mask);
  return true;
}

void select_under_masks(Function& function) { const MaskSelector selector(function); }

}  // namespace matfuse::plan
