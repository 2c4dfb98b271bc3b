// Counts that only rise saturate the same way in any order. So they are made in doubles, and added to the integers
// after.
#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/loops/loop_kernel.hpp"
#include "plan/passes.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

/// The symbols that the array in a slot goes through.
ExprSet versions_of(Loop& loop, std::size_t slot) {
  ExprSet versions{loop.carried[slot]};
  const auto slots = slots_by_label(loop);
  const auto pass = [&](const Exprs& from, const Exprs& to) {
    for (std::size_t k = 0; k < from.size(); ++k) {
      if (versions.contains(from[k])) versions.insert(to[k]);
    }
  };
  for_each_statement(loop.body, [&](Statement& statement) {
    if (const auto* map = statement.as<Map>()) pass({map->outputs[0].base}, {map->outputs[0].result});
    if (const auto* exit = statement.as<Exit>()) pass(exit->values, slots.at(exit->label));
    if (const auto* inner = statement.as<Loop>()) {
      pass(inner->initial, inner->carried);
      pass(inner->carried, inner->results);
    }
  });
  return versions;
}

Expr in_doubles(Expr array) {
  const Expr twin = array.pool().symbol(Element::F64, extents_of(array));
  twin.symbol().strides = array.symbol().strides;
  twin.symbol().variable = array.symbol().variable;
  return twin;
}

class Recount {
 public:
  Recount(Loop& loop, std::size_t slot) : loop_(loop), slot_(slot), versions_(versions_of(loop, slot)) {
    for_each_statement(loop.body, [&](Statement& statement) {
      for_each_parameter(statement, [&](Expr& e) { add_twin(e); });
      for_each_result(statement, [&](Expr& e) { add_twin(e); });
    });
    add_twin(loop.carried[slot]);
  }

  /// Makes the loop count in doubles. It is spoilt if that fails, since its passes do more with the array.
  bool rewrite() {
    for_each_nested_region(loop_.body, [&](Region& region) {
      std::erase_if(region, [&](Statement& statement) { return names_element(statement); });
    });
    for_each_statement(loop_.body, [&](Statement& statement) { rewrite(statement); });
    for_each_node(loop_.body, [&](Expr e) { holds_ &= !versions_.contains(e) && !elements_.contains(e); });
    rename(loop_.carried[slot_]);
    return holds_;
  }

 private:
  void add_twin(Expr e) {
    if (versions_.contains(e)) twins_[e] = in_doubles(e);
  }

  void rename(Expr& e) {
    if (versions_.contains(e)) e = twins_.at(e);
  }

  bool names_element(Statement& statement) {
    const auto* map = statement.as<Map>();
    if (map == nullptr || !is_let(*map) || map->outputs.size() != 1) return false;
    const Output& let = map->outputs[0];
    return let.value.is(Kind::Read) && versions_.contains(let.value[0]) &&
           elements_.emplace(let.result, let.value).second;
  }

  void rewrite(Statement& statement) {
    if (auto* map = statement.as<Map>(); map != nullptr && versions_.contains(map->outputs[0].result)) {
      Output& update = map->outputs[0];
      const Expr sum = update.value;
      const auto is_old = [&](Expr e) {
        return (elements_.contains(e) ? elements_[e] : e) == read(update.base, update.at);
      };
      const bool counts =
          map->axes.empty() && sum.is(Op::AddSat) && is_old(sum[0]) && sum[1].integer().value_or(-1) >= 0;
      holds_ &= counts;
      if (counts) update.value = read(twins_.at(update.base), update.at) + convert(Element::F64, sum[1]);
    }
    for_each_operand(statement, [&](Expr& e) { rename(e); });
    for_each_parameter(statement, [&](Expr& e) { rename(e); });
    for_each_result(statement, [&](Expr& e) { rename(e); });
    if (const auto* exit = statement.as<Exit>(); exit != nullptr && exit->label == loop_.label)
      holds_ &= exit->values[slot_].type() == Element::F64;
  }

  Loop& loop_;
  std::size_t slot_;
  ExprSet versions_;
  ExprMap<Expr> twins_;
  ExprMap<Expr> elements_;  ///< The reads of the array that have names.
  bool holds_ = true;
};

// Statements that replace the loop, or none.
Region recounted(Function& function, Statement statement, const Machine& machine) {
  Loop& loop = *statement.as<Loop>();
  if (!loop.trips || loop.is_fallback || is_left_early(loop)) return {};
  Region before;
  Region after;
  for (std::size_t slot = 0; slot < loop.carried.size(); ++slot) {
    const Expr result = loop.results[slot];
    const bool is_narrow = is_integer(result.type()) && size_of(result.type()) < size_of(Element::F64);
    if (!result.is_array() || !is_narrow || sharing_of(loop, slot)) continue;
    if (extents_of(result) != extents_of(loop.initial[slot]) || !Recount(loop, slot).rewrite()) return {};
    const Exprs axes = function.pool->axes(extents_of(result));
    const Expr old = read(std::exchange(loop.initial[slot], in_doubles(result)), axes);
    before.push_back({fill(loop.initial[slot], function.pool->real(Element::F64, 0)), statement.site});
    loop.results[slot] = in_doubles(result);
    const Expr total = convert(Element::F64, old) + read(loop.results[slot], axes);
    after.push_back({fill(result, apply(Op::Saturate, result.type(), {total})), statement.site});
  }
  if (before.empty() || !runs_on_gpu(function, loop, machine)) return {};
  before.push_back(std::move(statement));
  before.splice(before.end(), after);
  return before;
}

bool carries_integers(const Statement& statement) {
  const auto* loop = statement.as<Loop>();
  return loop != nullptr &&
         std::ranges::any_of(loop->results, [](Expr e) { return e.is_array() && is_integer(e.type()); });
}

// Not inside other loops, which may run on the host or be kernels themselves.
void recount_in(Function& function, Region& region, const Machine& machine) {
  for (auto at = region.begin(); at != region.end(); ++at) {
    if (Region counting = carries_integers(*at) ? recounted(function, *at, machine) : Region(); !counting.empty()) {
      region.splice(at, counting);
      at = std::prev(region.erase(at));
    } else if (at->as<If>() != nullptr || at->as<Block>() != nullptr) {
      for_each_region(*at, [&](Region& inner) { recount_in(function, inner, machine); });
    }
  }
}

}  // namespace

void count_in_doubles(Function& function, const Machine& machine) {
  if (machine.is_gpu()) recount_in(function, function.body, machine);
}

}  // namespace matfuse::plan
