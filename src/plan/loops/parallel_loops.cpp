// Outer loops are judged first. Each becomes a kernel, a choice between that and itself, or stays as it is.
#include <algorithm>

#include "base/rebind.hpp"
#include "graph/tensor.hpp"
#include "plan/access.hpp"
#include "plan/bounds.hpp"
#include "plan/costs/cost.hpp"
#include "plan/gpu/placement.hpp"
#include "plan/loops/divergence.hpp"
#include "plan/loops/inner_sums.hpp"
#include "plan/loops/loop_kernel.hpp"
#include "plan/passes.hpp"
#include "plan/versions.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// What the body of an independent loop asks of the item that runs it.
struct Needs {
  Needs(const std::vector<Loop*>& nest, const Independence& independence)
      : local_bytes(nest[0]->trips.pool().integer(0)) {
    Loop& loop = *nest[0];
    ExprSet inner = symbols_defined(loop.body);
    inner.insert(loop.counter);
    for_each_statement(loop.body, [&](Statement& statement) {
      host |= statement.as<LibraryCall>() || statement.as<Call>() || statement.as<Grow>() || statement.as<Kernel>();
      ordered_maps |= statement.as<Map>() != nullptr && statement.as<Map>()->is_ordered;
    });
    for (const Expr symbol : inner) {
      const auto holds = [&](const Sharing& slot) { return slot.versions.contains(symbol); };
      if (!symbol.is_array() || std::ranges::any_of(independence.slots, holds)) continue;
      host |= !is_independent(element_count(symbol), inner);
      local_bytes = local_bytes + element_count(symbol) * size_of(symbol.type());
    }
    for (const Loop* each : nest) {
      const Divergence divergence(loop.body, each->counter);
      for_each_node(loop.body, [&](Expr e) {
        if (!e.is(Kind::Index)) return;
        uneven_maps |= divergence.varies(e[0]);
        long_maps |= e[0]->range.high > kMostInRegisters;
      });
    }
  }

  Expr local_bytes;
  bool host = false;  ///< Libraries, calls, kernels, or memory whose size the host cannot tell beforehand.
  bool long_maps = false;
  bool uneven_maps = false;  ///< Their lengths differ from pass to pass.
  bool ordered_maps = false;
};

// The lengths of the maps and loops in the body that could read in order what lanes along `counter` would gather.
Exprs spans_in_order(Region& body, Expr counter) {
  Exprs counters;
  for_each_statement(body, [&](Statement& statement) {
    if (const auto* inner = statement.as<Loop>(); inner != nullptr && inner->trips) counters.push_back(inner->counter);
  });
  const Divergence divergence(body, counter);
  Exprs spans;
  for (const Access& access : accesses_in(body)) {
    if (stride_along(access.offset, counter) == Stride::Unit || !divergence.varies(access.offset)) continue;
    for (const Exprs* variables : {&access.loops, &std::as_const(counters)}) {
      for (const Expr variable : *variables) {
        if (variable->range.high >= kMostInRegisters && stride_along(access.offset, variable) == Stride::Unit)
          spans.push_back(variable.is(Kind::Index) ? variable[0] : variable.symbol().bound);
      }
    }
  }
  return spans;
}

bool prefers_inner_lanes(Region& body, Expr counter) { return !spans_in_order(body, counter).empty(); }

// As where each pass takes a point of 3-by-n: whether those spans turn out too short to fill any lanes.
Expr has_short_spans(const std::vector<Loop*>& nest) {
  constexpr double kShort = 8;
  Pool& pool = nest[0]->trips.pool();
  ExprSet inner = symbols_defined(nest[0]->body);
  inner.insert(nest[0]->counter);
  Expr is_short = pool.boolean(true);
  for (const Expr span : spans_in_order(nest.back()->body, nest.back()->counter)) {
    const bool is_square = std::ranges::count(nest, span, &Loop::trips) > 0;
    is_short = is_short & (span && is_independent(span, inner) && !is_square ? span <= kShort : pool.boolean(false));
  }
  return is_short;
}

Expr work_of_pass(Loop& loop) {
  ExprSet unknown = symbols_defined(loop.body);
  unknown.insert(loop.carried.begin(), loop.carried.end());
  unknown.insert(loop.counter);
  return work_of(loop.trips.pool(), loop.body, unknown);
}

bool holds_kernel(Statement& statement) {
  return any_statement(statement, [](const Statement& each) { return each.as<Kernel>() != nullptr; });
}

struct Schedule {
  Lanes lanes;
  std::size_t depth;
  Expr items;
  Expr pays_off;          ///< Provided that there are items. Elsewhere the loop runs as it is.
  bool is_light = false;  ///< A pass is only scalar code.
  Expr suits_lanes{};     ///< For tasks: whether the sizes are such that the whole nest is better run across lanes.
  bool may_have_teams = false;
};

class Parallelizer {
 public:
  Parallelizer(Function& function, const Machine& machine)
      : function_(function), pool_(*function.pool), machine_(machine) {}

  void run(Region& region) {
    for (auto at = region.begin(); at != region.end();) {
      // What holds a scan's kernel has been found to belong on the device.
      const bool is_placed = machine_.is_gpu() && holds_kernel(*at);
      if (machine_.is_gpu() && !is_placed &&
          (is_for_tasks(*at) || belongs_on_host(*at, [&](Loop& loop) { return runs_on_gpu(loop); })))
        at->is_on_host = true;
      const Rebind placed(machine_, at->is_on_host ? machine_.host() : machine_);
      Region replacement = at->as<Loop>() != nullptr && !is_placed ? parallelize(*at) : Region{};
      if (replacement.empty()) {
        const Rebind moved(machine_, at->is_on_host ? machine_.host() : machine_);
        if (holds_host_code(*at)) descend(*at);
        ++at;
        continue;
      }
      for (Statement& statement : replacement) statement.is_on_host |= at->is_on_host;
      region.splice(at, replacement);
      at = region.erase(at);
    }
  }

  bool runs_on_gpu(Loop& loop) {
    const Independence independence = find_independence(function_, loop);
    return independence.obstacle.empty() && schedule_for(loop, independence);
  }

 private:
  void descend(Statement& statement) {
    const Rebind nested(repeats_,
                        repeats_ || statement.as<Loop>() || statement.as<Subroutine>() || statement.as<Kernel>());
    for_each_region(statement, [&](Region& inner) { run(inner); });
  }

  // Its passes are independent, but need the host's libraries or memory.
  bool is_for_tasks(Statement& statement) {
    auto* loop = statement.as<Loop>();
    return loop != nullptr && !calls_device_library(statement) &&
           find_independence(function_, *loop).obstacle.empty() && !runs_on_gpu(*loop);
  }

  // For a nest that runs in order although its passes are independent.
  bool is_better_on_host(Statement& statement) {
    Loop& loop = *statement.as<Loop>();
    const std::vector<Loop*> nest = nest_in(function_, loop, find_independence(function_, loop), machine_);
    return belongs_on_host(statement,
                           [&](Loop& each) { return std::ranges::count(nest, &each) == 0 && runs_on_gpu(each); });
  }

  std::optional<Schedule> gpu_schedule(Schedule schedule, const std::vector<Loop*>& nest, const Needs& needs) const {
    constexpr double kMostPerThread = 4096;
    constexpr double kLightPass = 1 << 14;
    Region& body = nest.back()->body;
    const bool fits_a_thread = needs.local_bytes.is(Kind::Constant) && needs.local_bytes->range.high <= kMostPerThread;
    if (needs.host || (!fits_a_thread && needs.ordered_maps)) return {};
    const bool shares_maps =
        needs.long_maps && !needs.ordered_maps && !has_loop(body) && prefers_inner_lanes(body, nest.back()->counter);
    if (!fits_a_thread || shares_maps) schedule.lanes = Lanes::WithinItem;
    schedule.may_have_teams = !needs.ordered_maps;
    schedule.pays_off = needs.local_bytes <= machine_.local_bytes();
    // A few passes with much work in each are better run one after another, by kernels of their own or on the host.
    const Expr is_light = work_of_pass(*nest[0]) < kLightPass;
    if (needs.long_maps || has_loop(body))
      schedule.pays_off = schedule.pays_off & ((schedule.items >= machine_.fewest_items()) | is_light);
    return schedule;
  }

  std::optional<Schedule> cpu_schedule(Schedule schedule, const std::vector<Loop*>& nest, const Needs& needs,
                                       const Independence& independence) const {
    constexpr double kMostPerLane = 2048;
    Loop& loop = *nest[0];
    Region& body = nest.back()->body;
    const bool suits_lanes =
        !std::ranges::all_of(nest, [&](Loop* each) { return prefers_inner_lanes(body, each->counter); });
    const Expr work = convert(Element::F64, loop.trips) * work_of_pass(loop);
    if (needs.host || needs.uneven_maps || !suits_lanes || !(needs.local_bytes <= kMostPerLane).is(1)) {
      if (is_in_task_) return {};
      const Expr is_short = needs.host || needs.uneven_maps
                                ? pool_.boolean(false)
                                : has_short_spans(nest) & (needs.local_bytes <= kMostPerLane / 8);
      schedule = {Lanes::Unused, 1, loop.trips, schedule.pays_off, false, is_short & (schedule.items >= 8)};
    } else if (repeats_ || needs.long_maps || has_loop(body)) {
      // Launching costs as much as a few passes, and combining partial results as much as many.
      const bool combines =
          std::ranges::count(independence.slots, Sharing::Role::Sliced, &Sharing::role) < std::ssize(loop.carried);
      schedule.pays_off = (schedule.items >= 8) & (work >= (combines && repeats_ ? 4096 : 256));
    }
    for (std::size_t slot = 0; slot < loop.carried.size(); ++slot) {
      if (independence.slots[slot].role != Sharing::Role::Accumulated) continue;
      // Private copies must be cleared and added up.
      const Expr copied = convert(Element::F64, element_count(loop.initial[slot]) * function_.threads);
      schedule.pays_off = schedule.pays_off & (work >= 4 * copied);
    }
    return schedule;
  }

  std::optional<Schedule> schedule_for(Loop& loop, const Independence& independence) const {
    const std::vector<Loop*> nest = nest_in(function_, loop, independence, machine_);
    const Needs needs(nest, independence);
    Schedule schedule{Lanes::AcrossItems, nest.size(), pool_.integer(1), pool_.boolean(true)};
    schedule.is_light = !needs.long_maps && !has_loop(nest.back()->body);
    for (const Loop* each : nest) schedule.items = schedule.items * most_trips(loop, *each);
    return machine_.is_gpu() ? gpu_schedule(schedule, nest, needs) : cpu_schedule(schedule, nest, needs, independence);
  }

  // Statements that replace the loop, or none.
  Region parallelize(Statement& statement) {
    Loop& loop = *statement.as<Loop>();
    if (loop.is_fallback) loop.obstacle = "it stands in where an array grows or a size is not as expected";
    if (loop.is_fallback && !loop.is_parfor) return {};
    const Independence independence = find_independence(function_, loop);
    const std::optional<Schedule> schedule =
        independence.obstacle.empty() ? schedule_for(loop, independence) : std::nullopt;
    if (!schedule || schedule->pays_off.is(0)) {
      loop.obstacle = independence.obstacle;
      statement.is_on_host |= schedule && machine_.is_gpu() && is_better_on_host(statement);
      return {};
    }
    const Version scheduled = [&](const Exprs& results) {
      Region region = kernel_for_loop(function_, statement, results, schedule->lanes, schedule->depth, machine_);
      const Rebind task(is_in_task_, true);
      for (Statement& each : region) {
        if (each.as<Kernel>() != nullptr && schedule->lanes == Lanes::Unused) descend(each);
      }
      return region;
    };
    const Version across = [&](const Exprs& results) {
      const std::size_t depth = nest_in(function_, loop, independence, machine_).size();
      return kernel_for_loop(function_, statement, results, Lanes::AcrossItems, depth, machine_);
    };
    const Version parallel = [&](const Exprs& results) {
      if (machine_.is_gpu()) return in_teams_if_few(statement, *schedule, results, scheduled);
      if (!schedule->suits_lanes) return scheduled(results);
      return choose_version(function_, statement.site, results, schedule->suits_lanes, across, scheduled);
    };
    const Version serial = [&](const Exprs& results) {
      Region region = clone(function_, Region{statement}, loop.results, results);
      region.front().is_on_host = machine_.is_gpu() && is_better_on_host(region.front());
      const Rebind placed(machine_, region.front().is_on_host ? machine_.host() : machine_);
      skip_nest(region, schedule->depth, schedule->is_light);
      return region;
    };
    if (!schedule->pays_off.is(1))
      return choose_version(function_, statement.site, loop.results, (schedule->items > 0) & schedule->pays_off,
                            parallel, serial);
    return choose_version(function_, statement.site, loop.results, schedule->items > 0, parallel,
                          [&](const Exprs& results) { return unchanged(statement, results); });
  }

  // Where the items are too few to fill a GPU, each gets a team that shares its long reductions.
  Region in_teams_if_few(const Statement& statement, const Schedule& schedule, const Exprs& results,
                         const Version& otherwise) {
    constexpr double kEnoughItems = 1 << 16;
    constexpr double kShortestSpan = 128;
    if (schedule.lanes != Lanes::AcrossItems || !schedule.may_have_teams) return otherwise(results);
    scalar::Rewriter renamed;
    Region copy = clone(function_, Region{statement}, renamed);
    Loop& loop = *copy.front().as<Loop>();
    Loop* innermost = nest_in(function_, loop, find_independence(function_, loop), machine_).back();
    Expr span = write_loops_as_reductions(function_, innermost->body);
    if (span) span = upper_bound(span, symbols_defined(copy));
    if (!span) return otherwise(results);
    const Version teams = [&](const Exprs& own) {
      return kernel_for_loop(function_, copy.front(), own, Lanes::WithinItem, schedule.depth, machine_, span);
    };
    return choose_version(function_, statement.site, results, (schedule.items < kEnoughItems) & (span >= kShortestSpan),
                          teams, otherwise);
  }

  // Goes on below the loops that were judged together.
  void skip_nest(Region& region, std::size_t depth, bool is_light) {
    Statement& outer = *std::ranges::find_if(region, [](const Statement& s) { return s.as<Loop>() != nullptr; });
    Loop& loop = *outer.as<Loop>();
    loop.obstacle = "it is too short to gain, at these sizes";
    loop.is_fallback = is_light;
    depth > 1 ? skip_nest(loop.body, depth - 1, is_light) : descend(outer);
  }

  // What a loop gives when it does not run.
  Region unchanged(const Statement& statement, const Exprs& results) const {
    Block block{function_.label_count++, results};
    block.body.push_back({Exit{block.label, statement.as<Loop>()->initial}, statement.site});
    return {{std::move(block), statement.site}};
  }

  Function& function_;
  Pool& pool_;
  Machine machine_;
  bool repeats_ = false;  ///< The region may run many times.
  bool is_in_task_ = false;
};

}  // namespace

bool runs_on_gpu(Function& function, Loop& loop, const Machine& machine) {
  return Parallelizer(function, machine).runs_on_gpu(loop);
}

void parallelize_loops(Function& function, const Machine& machine) {
  Parallelizer(function, machine).run(function.body);
}

}  // namespace matfuse::plan
