// Each scan takes in the maps that make its operands, and then the maps, reductions and scans that use its results.
#include <algorithm>

#include "base/rebind.hpp"
#include "plan/costs/cost.hpp"
#include "plan/gpu/placement.hpp"
#include "plan/loops/dependence.hpp"
#include "plan/loops/loop_kernel.hpp"
#include "plan/passes.hpp"
#include "plan/producers.hpp"
#include "plan/scans/scan.hpp"
#include "plan/scans/scan_chunks.hpp"
#include "plan/slices/batch.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// In simple instructions for each element.
constexpr int kViewCost = 6;
constexpr int kMostWithoutLanes = 20;
constexpr std::size_t kMostStates = 32;
constexpr std::size_t kMostStores = 8;

bool intersects(const ExprSet& a, const ExprSet& b) {
  return std::ranges::any_of(a, [&](Expr e) { return b.contains(e); });
}

// Whether the steps move through memory that is as large as all of them together.
bool streams(Scan& scan) {
  bool found = !scan.stores.empty();
  for (const Scan::State& state : scan.states) {
    scalar::walk(state.next, [&](Expr e) {
      const auto is_in = [&](Expr line) { return mentions(e, line); };
      found |= e.is(Kind::Read) && mentions(e, scan.step) && std::ranges::any_of(scan.lines, is_in);
      return !found;
    });
  }
  return found && (!scan.lines.empty() || scan.steps()->range.high > kMostOnHost);
}

/// Adds to a copy of a scan what uses its results, where each element of them is used as it is made.
class Extension {
 public:
  explicit Extension(Scan scan) : scan_(std::move(scan)) {
    for (const Output& output : scan_.stores) results_.insert(output.result);
    for (const Output& output : scan_.finals) results_.insert(output.result);
  }

  bool add(const Map& map) {
    if (!is_let(map) && !fills_new_arrays(map)) return false;
    ExprSet seen;
    int cost = 0;
    for (const Output& output : map.outputs) cost += cost_of(output.value, seen);
    if (scan_.lines.empty() && cost > kMostWithoutLanes) return false;
    const bool is_final = map.axes.size() == scan_.lines.size();
    if (!is_final && map.axes.size() != scan_.lines.size() + 1) return false;
    for (const Output& output : map.outputs) match(output.value, map.axes);
    if (!is_matched(map.axes) || (is_final && is_step(map.axes))) return false;
    return std::ranges::all_of(map.outputs, [&](const Output& output) {
      const Expr value = is_final ? at_end(output.value) : at_step(placed(output.value));
      if (!value || !is_own(value)) return false;
      Exprs at;
      for (const Expr axis : map.axes) at.push_back(matches_[axis]);
      (is_final ? scan_.finals : scan_.stores).push_back({output.result, {}, at, value});
      return true;
    });
  }

  bool add(Scan other) {
    Exprs counters = other.lines;
    counters.push_back(other.step);
    // Its first step leaves the states as they start, so that step can find their values.
    for (Scan::State& state : other.states) {
      if (other.lead == 0 || !mentions_any(state.initial, results_)) continue;
      state.next = select(eq(other.step, 0), state.initial, state.next);
      state.initial = like(state.initial, std::clamp(0.0, state.symbol->range.low, state.symbol->range.high));
    }
    other.for_each_value([&](Expr& value) { match(value, counters); });
    if (other.lines.size() != scan_.lines.size() || !is_matched(counters) || matches_[other.step] != scan_.step)
      return false;
    other.for_each_value([&](Expr& value) { value = placed(value); });
    for (Scan::State& state : other.states) state.next = at_step(state.next);
    for (Output& store : other.stores) store.value = at_step(store.value);
    bool is_complete = true;
    other.for_each_value([&](Expr& value) { is_complete &= is_own(value); });
    scan_.states.insert(scan_.states.end(), other.states.begin(), other.states.end());
    for (const auto& [from, to] : {std::pair(&other.stores, &scan_.stores), std::pair(&other.finals, &scan_.finals)}) {
      for (Output& output : *from) {
        for (Expr& index : output.at) index = placed(index);
        to->push_back(output);
      }
    }
    scan_.lead = std::max(scan_.lead, other.lead);
    return is_complete;
  }

  Scan take() { return std::move(scan_); }

 private:
  const Output* store_of(Expr read) const {
    const auto found = std::ranges::find(scan_.stores, read.is(Kind::Read) ? read[0] : Expr(), &Output::result);
    return found == scan_.stores.end() ? nullptr : &*found;
  }

  // Finds the points of the scan that `variables` stand for, from reads that run along an axis either way.
  void match(Expr value, const Exprs& variables) {
    scalar::walk(value, [&](Expr e) {
      const Output* store = store_of(e);
      for (std::size_t axis = 0; store != nullptr && axis < store->at.size(); ++axis) {
        const Expr extent = extents_of(e[0])[axis];
        for (const Expr variable : variables) {
          if ((variable.is(Kind::Index) ? variable[0] : variable.symbol().bound) != extent) continue;
          if (e[axis + 1] == variable) matches_.emplace(variable, store->at[axis]);
          if (e[axis + 1] == extent - 1 - variable) matches_.emplace(variable, extent - 1 - store->at[axis]);
        }
      }
      return (e->traits & scalar::kReads) != 0;
    });
  }

  // Whether each has a counter of its own. Lines must keep their direction.
  bool is_matched(const Exprs& variables) {
    ExprSet counters;
    return std::ranges::all_of(variables, [&](Expr variable) {
      if (!matches_.contains(variable)) return false;
      const Expr counter = mentions(matches_[variable], scan_.step) ? scan_.step : matches_[variable];
      return counter.is(Kind::Symbol) && counters.insert(counter).second;
    });
  }

  bool is_step(const Exprs& variables) {
    return std::ranges::any_of(variables, [&](Expr variable) { return mentions(matches_[variable], scan_.step); });
  }

  bool is_own(Expr value) const { return is_elementwise(value) && !mentions_any(value, results_); }

  Expr placed(Expr value) const {
    scalar::Rewriter rewriter;
    for (const auto& [variable, point] : matches_) rewriter.replace(variable, point);
    return rewriter(value);
  }

  bool is_made_at(Expr read, const Output& store, Expr step) const {
    for (std::size_t axis = 0; axis < store.at.size(); ++axis) {
      if (read[axis + 1] != substitute(store.at[axis], scan_.step, step)) return false;
    }
    return true;
  }

  // A step knows the elements that it makes, and can keep those of the first step.
  Expr at_step(Expr value) {
    return scalar::Rewriter([&](Expr e) {
      const Output* store = store_of(e);
      if (store == nullptr) return e;
      if (is_made_at(e, *store, scan_.step)) return store->value;
      if (!is_made_at(e, *store, like(scan_.step, 0))) return e;
      scan_.add_state(like(e, 0), [&](Expr first) { return select(eq(scan_.step, 0), store->value, first); });
      return scan_.states.back().next;
    })(value);
  }

  // The end of a line knows its last elements, and what was reduced along it. Null if it needs more.
  Expr at_end(Expr value) {
    bool is_guarded = false;
    Exprs reductions;
    scalar::walk(value, [&](Expr e) {
      is_guarded |= e.is(Kind::Cond) && (e->traits & scalar::kReduces) != 0;
      if (e.is(Kind::Reduce)) reductions.push_back(e);
      return !e.is(Kind::Reduce);
    });
    scalar::Rewriter reduced;
    for (const Expr reduction : reductions) {
      const Expr result = is_guarded ? Expr() : reduce_along(reduction);
      if (!result) return {};
      reduced.replace(reduction, result);
    }
    return scalar::Rewriter([&](Expr e) {
      const Output* store = store_of(e);
      if (store == nullptr || !is_made_at(e, *store, scan_.steps() - 1)) return e;
      return scan_.add_state(like(e, 0), [&](Expr) { return store->value; });
    })(placed(reduced(value)));
  }

  Expr reduce_along(Expr reduction) {
    const Expr index = reduction[0];
    const Reducer reducer = reduction.reducer();
    if (matches_.contains(index) || !is_elementwise(reduction[1])) return {};
    match(reduction[1], {index});
    if (!is_matched({index}) || !is_step({index}) || (gives_position(reducer) && matches_[index] != scan_.step))
      return {};
    const Expr term = at_step(placed(reduction[1]));
    matches_.erase(index);
    if (!is_own(term)) return {};
    if (gives_position(reducer)) return position_of_extreme(reducer, term);
    // One running total of singles would drift.
    const Element type = reducer == Reducer::Sum && term.type() == Element::F32 ? Element::F64 : term.type();
    const Expr total = scan_.add_state(term.pool().constant(identity(reducer, type)), [&](Expr so_far) {
      return apply(combiner(reducer), {so_far, convert(type, term)});
    });
    return convert(term.type(), total);
  }

  // The first step at which the extreme so far takes its last value.
  Expr position_of_extreme(Reducer reducer, Expr term) {
    const Op op = reducer == Reducer::ArgMin ? Op::Min : Op::Max;
    const Expr best = scan_.add_state(term.pool().constant(identity(reducer, term.type())),
                                      [&](Expr so_far) { return apply(op, {so_far, term}); });
    const Expr is_better = ne(scan_.states.back().next, best) & eq(term, term);
    return scan_.add_state(like(scan_.step, 0), [&](Expr position) { return select(is_better, scan_.step, position); });
  }

  Scan scan_;
  ExprSet results_;
  ExprMap<Expr> matches_;
};

// As over the taps of a window. All of such a nest moves inside one kernel, with the other runs of slices.
bool is_elementwise_nest(const Statement& statement) {
  const Exprs& results = statement.as<Loop>()->results;
  const auto array = std::ranges::find_if(results, &Expr::is_array);
  Region nest{statement};
  return array != results.end() && find_batch(nest).extents.size() == extents_of(*array).size();
}

class ScanFuser {
 public:
  ScanFuser(Function& function, const Machine& machine)
      : function_(function), machine_(machine), used_(symbols_used(function.body.begin(), function.body.end())) {}

  void run(Region& region) {
    for (auto at = region.begin(); at != region.end();) {
      if (std::optional<Scan> scan = scan_at(*at); scan && is_worth_a_kernel(*scan)) {
        at = fuse(region, at, std::move(*scan));
        continue;
      }
      note(*at);
      // A loop whose passes will be items of a kernel cannot launch another.
      auto* loop = at->as<Loop>();
      const bool is_open =
          loop == nullptr || (!loop->is_fallback && has_loop(loop->body) && !is_elementwise_nest(*at) &&
                              !find_independence(function_, *loop).obstacle.empty());
      const Rebind repeated(is_repeated_, is_repeated_ || loop != nullptr || at->as<Subroutine>() != nullptr);
      if (is_open && holds_host_code(*at) && !stays_on_host(*at))
        for_each_region(*at, [&](Region& inner) { run(inner); });
      ++at;
    }
  }

  /// An array that was kept whole for a loop to update need not be kept for its other readers either.
  void drop_views() {
    scalar::Rewriter inlined(
        [&](Expr e) { return e.is(Kind::Read) && views_.contains(e[0]) ? produced(producers_[e[0]], e) : e; });
    if (!views_.empty()) rewrite_operands(function_.body, inlined);
  }

 private:
  // One thread of a GPU is far slower than the host.
  bool suits_machine(const Scan& scan) const {
    return !machine_.is_gpu() || !scan.lines.empty() || is_associative(scan);
  }

  bool is_worth_a_kernel(Scan& scan) const {
    return streams(scan) && suits_machine(scan) && (machine_.is_gpu() || !is_repeated_ || !scan.lines.empty());
  }

  bool stays_on_host(Statement& statement) {
    return machine_.is_gpu() && belongs_on_host(statement, [&](Loop& loop) {
             std::optional<Scan> scan = as_scan(function_, loop, used_);
             return (scan && is_worth_a_kernel(*scan)) || runs_on_gpu(function_, loop, machine_);
           });
  }

  // Besides producers, these are what starts a recurrence: a first element that is read, or a first slice that is set.
  void note(Statement& statement) {
    if (reads_clock(statement)) producers_.clear();
    note_producers(statement, producers_);
    const auto* map = statement.as<Map>();
    if (map == nullptr || map->outputs.size() != 1) return;
    const Output& output = map->outputs[0];
    if (is_let(*map) && output.value.is(Kind::Read)) elements_[output.result] = output.value;
    if (!output.base || map->is_ordered || !is_elementwise(output.value)) return;
    const Exprs axes = function_.pool->axes(extents_of(output.result));
    Exprs point(map->axes.size());
    Expr is_set = function_.pool->boolean(true);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const Expr at = output.at[axis];
      if (at.is(Kind::Index) && at[0] == axes[axis][0] && !point[at.level()]) {
        point[at.level()] = axes[axis];
      } else if (at->levels == 0 && at->traits == 0) {
        is_set = is_set & eq(axes[axis], at);
      } else {
        return;
      }
    }
    if (std::ranges::count(point, Expr()) == 0)
      producers_[output.result] = cond(is_set, substitute_indices(output.value, point), read(output.base, axes));
  }

  bool reads_only_arguments(Expr value) const {
    ExprSet arrays;
    collect_arrays(value, arrays);
    return std::ranges::all_of(
        arrays, [&](Expr array) { return std::ranges::count(function_.parameters, array, &Parameter::array) > 0; });
  }

  std::optional<Scan> scan_at(Statement& statement) {
    auto* loop = statement.as<Loop>();
    std::optional<Scan> scan = loop != nullptr ? as_scan(function_, *loop, used_) : std::nullopt;
    if (!scan) return {};
    scalar::Rewriter in_full([&](Expr e) { return elements_.contains(e) ? elements_[e] : e; });
    for (Scan::State& state : scan->states) state.initial = in_full(state.initial);
    take_in(*scan, [&](Expr read, int cost) {
      if (cost <= kViewCost && reads_only_arguments(producers_[read[0]])) views_.insert(read[0]);
      return cost <= kViewCost;
    });
    return scan;
  }

  void take_in(Scan& scan, const std::function<bool(Expr read, int cost)>& is_worth_it) {
    scalar::Rewriter* self = nullptr;
    scalar::Rewriter inlined([&](Expr e) {
      const auto producer = e.is(Kind::Read) ? producers_.find(e[0]) : producers_.end();
      if (producer == producers_.end() || must_run(function_, producer->second)) return e;
      ExprSet seen;
      return is_worth_it(e, cost_of(producer->second, seen)) ? (*self)(produced(producer->second, e)) : e;
    });
    self = &inlined;
    scan.for_each_value([&](Expr& value) { value = inlined(value); });
  }

  // By the statements of the region that are still needed.
  ExprSet used_by_others(Scan& scan, Region& region) const {
    ExprSet own;
    scan.for_each_value([&](Expr& value) { scalar::walk(value, own, [](Expr) { return true; }); });
    ExprSet used;
    const auto is_needed = [&](const Output& output) {
      return own.contains(output.result) || used.contains(output.result) || must_run(function_, output.value);
    };
    for (auto at = region.end(); at != region.begin(); --at) {
      const auto* map = std::prev(at)->as<Map>();
      if (map == nullptr || std::ranges::any_of(map->outputs, is_needed)) used.merge(symbols_used(std::prev(at), at));
    }
    return used;
  }

  // Those that only the scan uses, and that it computes once for each element or at little cost.
  void take_in_producers(Scan& scan, Region& region) {
    const ExprSet used = used_by_others(scan, region);
    ExprSet own;
    for (Statement& statement : region) for_each_result(statement, [&](Expr& e) { own.insert(e); });
    ExprMap<int> reads;
    ExprSet repeated;
    ExprSet seen;
    scan.for_each_value([&](Expr& value) {
      scalar::walk(value, seen, [&](Expr e) {
        if (!e.is(Kind::Read) || !mentions(e, scan.step)) return true;
        ++reads[e[0]];
        if (!std::ranges::all_of(scan.lines, [&](Expr line) { return mentions(e, line); })) repeated.insert(e[0]);
        return true;
      });
    });
    take_in(scan, [&](Expr read, int cost) {
      const Expr array = read[0];
      if (cost <= kViewCost) return true;
      if (!own.contains(array) || used.contains(array) || repeated.contains(array) || reads[array] == 0) return false;
      return (reads[array] == 1 && !scan.lines.empty()) || reads[array] * cost <= kMostWithoutLanes;
    });
  }

  /// The scan with the statement in it, if that needs none of `later`.
  std::optional<Scan> extended(const Scan& scan, Statement& statement, const ExprSet& later) {
    Extension extension(scan);
    const auto* map = statement.as<Map>();
    std::optional<Scan> other = scan_at(statement);
    if (!(map != nullptr ? extension.add(*map) : other && extension.add(std::move(*other)))) return {};
    Scan result = extension.take();
    bool is_possible =
        result.states.size() <= kMostStates && result.stores.size() <= kMostStores && suits_machine(result);
    result.for_each_value(
        [&](Expr& value) { is_possible &= !mentions_any(value, later) && !must_run(function_, value); });
    return is_possible ? std::optional(std::move(result)) : std::nullopt;
  }

  /// Replaces the loop at `place`, and returns where to go on.
  Region::iterator fuse(Region& region, Region::iterator place, Scan scan) {
    const int site = place->site;
    place = region.erase(place);
    // Maps that need the scan's results but cannot join it wait until after it.
    std::vector<Region::iterator> waiting;
    ExprSet later;
    for (auto at = place; at != region.end();) {
      ExprSet results = later;
      for (const Output& output : scan.stores) results.insert(output.result);
      for (const Output& output : scan.finals) results.insert(output.result);
      const bool depends = intersects(symbols_used(at, std::next(at)), results);
      if (std::optional<Scan> longer = depends ? extended(scan, *at, later) : std::nullopt) {
        scan = std::move(*longer);
        place = at = region.erase(at);
        for (const auto each : waiting) region.splice(at, region, each);
        if (!waiting.empty()) place = waiting[0];
        continue;
      }
      const auto* map = at->as<Map>();
      if (map != nullptr ? !is_let(*map) && !fills_new_arrays(*map) : depends || at->as<Check>() == nullptr) break;
      note(*at);
      if (depends) for_each_result(*waiting.emplace_back(at), [&](Expr& e) { later.insert(e); });
      ++at;
    }
    // Some of them served only what has joined the scan.
    while (!waiting.empty()) {
      const auto last = waiting.back();
      waiting.pop_back();
      const ExprSet used = symbols_used(std::next(last), region.end());
      const auto is_needed = [&](const Output& o) { return used.contains(o.result) || must_run(function_, o.value); };
      if (std::ranges::any_of(last->as<Map>()->outputs, is_needed)) continue;
      if (place == last) ++place;
      region.erase(last);
    }
    const ExprSet used = symbols_used(place, region.end());
    for (std::vector<Output>* outputs : {&scan.stores, &scan.finals})
      std::erase_if(*outputs, [&](const Output& output) { return !used.contains(output.result); });
    take_in_producers(scan, region);
    region.splice(place, kernel_for_scan(function_, scan, site, machine_));
    return place;
  }

  Function& function_;
  const Machine& machine_;
  ExprSet used_;
  ExprSet views_;
  bool is_repeated_ = false;  ///< The region may run many times, and a single line is then better updated in place.
  ExprMap<Expr> elements_;
  ExprMap<Expr> producers_;
};

}  // namespace

void fuse_scans(Function& function, const Machine& machine) {
  if (!has_loop(function.body)) return;
  ScanFuser fuser(function, machine);
  fuser.run(function.body);
  fuser.drop_views();
}

}  // namespace matfuse::plan
