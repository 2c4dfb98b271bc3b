#include "plan/loops/element_loops.hpp"

#include <algorithm>

#include "graph/traverse.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr double kWidestMargin = 16;

class NestConverter {
 public:
  /// The innermost body, or null if the nest is not perfect.
  Region* descend(Loop& loop, const Exprs& arrays) {
    if (!loop.trips || mentions_any(loop.trips, inner_) || loop.carried.size() != arrays.size()) return nullptr;
    counters_.push_back(loop.counter);
    inner_.insert(loop.counter);
    for (std::size_t slot = 0; slot < arrays.size(); ++slot) {
      if (!loop.carried[slot].is_array()) return nullptr;
      origins_[loop.carried[slot]] = arrays[slot];
      inner_.insert(loop.carried[slot]);
    }
    const auto* exit = loop.body.back().as<Exit>();
    if (exit == nullptr || exit->label != loop.label || exit->breaks) return nullptr;
    while (take_let(loop.body.front())) loop.body.pop_front();
    auto* nested = loop.body.size() == 2 ? loop.body.front().as<Loop>() : nullptr;
    if (nested == nullptr) return &loop.body;
    return nested->initial == loop.carried && exit->values == nested->results ? descend(*nested, arrays) : nullptr;
  }

  Region convert(const Loop& outermost, Region& body, int site) {
    for (Statement& statement : body) {
      if (!take_let(statement) && &statement != &body.back() && !take_store(statement)) return {};
    }
    Region maps;
    const Exprs& finals = body.back().as<Exit>()->values;
    for (std::size_t slot = 0; slot < finals.size(); ++slot) {
      const auto store = stores_.find(finals[slot]);
      if (store == stores_.end() || store->second.base != outermost.initial[slot]) return {};
      std::optional<Map> map = as_map(store->second, outermost.results[slot]);
      if (!map) return {};
      maps.push_back({std::move(*map), site});
    }
    return stores_.size() == finals.size() ? maps : Region();
  }

 private:
  // With the scalars written out, and what this pass has stored in place of reads of it.
  Expr resolved(Expr value) {
    return scalar::Rewriter([&](Expr e) {
      if (lets_.contains(e)) return lets_[e];
      if (!e.is(Kind::Read) || !(origins_.contains(e[0]) || stores_.contains(e[0]))) return e;
      const Exprs indices = indices_of(e);
      if (stores_.contains(e[0]) && stores_[e[0]].at == indices) return stores_[e[0]].value;
      const Expr origin = stores_.contains(e[0]) ? stores_[e[0]].base : origins_[e[0]];
      return own_reads_.emplace_back(read(origin, indices));
    })(value);
  }

  bool take_let(Statement& statement) {
    const auto* map = statement.as<Map>();
    if (map == nullptr || !is_let(*map) || map->outputs.size() != 1 ||
        (map->outputs[0].value->traits & ~scalar::kReads) != 0)
      return false;
    lets_[map->outputs[0].result] = resolved(map->outputs[0].value);
    inner_.insert(map->outputs[0].result);
    return true;
  }

  bool take_store(Statement& statement) {
    const auto* map = statement.as<Map>();
    if (map == nullptr || !map->axes.empty() || map->outputs.size() != 1) return false;
    Output store = map->outputs[0];
    if (!origins_.contains(store.base) || (store.value->traits & ~scalar::kReads) != 0) return false;
    store.value = resolved(store.value);
    for (Expr& index : store.at) index = resolved(index);
    store.base = origins_[store.base];
    stores_[store.result] = store;
    return true;
  }

  std::optional<Map> as_map(const Output& store, Expr result) const {
    Pool& pool = result.pool();
    for (const Expr own : own_reads_) {
      bool is_apart = own[0] != store.base || own == read(store.base, store.at);
      for (std::size_t axis = 0; !is_apart && axis < store.at.size(); ++axis)
        is_apart = !mentions_any(store.at[axis], inner_) && ne(own[axis + 1], store.at[axis]).is(1);
      if (!is_apart) return {};
    }
    // Where each counter is along the whole array, and along just what is stored.
    const Exprs axes = pool.axes(extents_of(result));
    scalar::Rewriter whole;
    scalar::Rewriter part;
    Map update;
    Expr inside = pool.boolean(true);
    bool is_most = true;
    ExprSet unused(counters_.begin(), counters_.end());
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const auto moves_axis = [&](Expr counter) { return !mentions_any(store.at[axis] - counter, inner_); };
      const auto counter = std::ranges::find_if(counters_, moves_axis);
      if (store.at[axis]->traits != 0 ||
          (counter == counters_.end() ? mentions_any(store.at[axis], inner_) : unused.erase(*counter) == 0))
        return {};
      const Expr trips = counter == counters_.end() ? pool.integer(1) : counter->symbol().bound;
      is_most &= counter != counters_.end() && (axes[axis][0] - trips <= kWidestMargin).is(1);
      if (counter == counters_.end()) continue;
      const Expr position = axes[axis] - (store.at[axis] - *counter);
      inside = inside & (position >= 0) & (position < trips);
      whole.replace(*counter, position);
      part.replace(*counter, update.axes.emplace_back(pool.index(static_cast<int>(update.axes.size()), trips)));
    }
    if (!unused.empty()) return {};
    if (is_most) return fill(result, cond(inside, whole(store.value), read(store.base, axes)));
    // In place, it must not read what another element replaces.
    bool overlaps = false;
    scalar::walk(store.value, [&](Expr e) {
      overlaps |= e.is(Kind::Read) && e[0] == store.base && std::ranges::count(own_reads_, e) == 0;
      return true;
    });
    update.outputs.push_back({result, store.base, part(store.at), part(store.value)});
    return overlaps ? std::nullopt : std::optional(update);
  }

  Exprs counters_;
  ExprSet inner_;
  ExprMap<Expr> origins_;  ///< For each carried array, the one that the nest is given.
  ExprMap<Expr> lets_;
  ExprMap<Output> stores_;
  Exprs own_reads_;  ///< Of carried arrays, as reads of their origins.
};

}  // namespace

Region as_maps(const Statement& nest) {
  Loop loop = *nest.as<Loop>();
  if (ExprSet(loop.initial.begin(), loop.initial.end()).size() != loop.initial.size()) return {};
  NestConverter converter;
  Region* body = converter.descend(loop, loop.initial);
  return body != nullptr ? converter.convert(loop, *body, nest.site) : Region();
}

}  // namespace matfuse::plan
