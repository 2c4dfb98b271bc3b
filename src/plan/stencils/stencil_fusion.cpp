// Finds the loops and the runs of maps that are stencils.
#include <algorithm>

#include "base/rebind.hpp"
#include "graph/traverse.hpp"
#include "plan/costs/cost.hpp"
#include "plan/loops/element_loops.hpp"
#include "plan/passes.hpp"
#include "plan/stencils/tiles.hpp"
#include "plan/stencils/wavefront.hpp"
#include "plan/versions.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr std::size_t kMostStages = 24;

// All but the fastest, the slowest first.
std::vector<std::size_t> column_axes(std::size_t rank, Layout order) {
  std::vector<std::size_t> axes;
  for (std::size_t k = 0; k + 1 < rank; ++k) axes.push_back(order == Layout::RowMajor ? k : rank - 1 - k);
  return axes;
}

Expr memory_of(Expr array) { return array.symbol().home ? memory_of(array.symbol().home) : array; }

bool is_stage(const Map& map, std::size_t least_rank = 2) {
  return !map.is_ordered && std::ranges::all_of(map.outputs, [&](const Output& output) {
    const bool is_whole = output.base ? map.outputs.size() == 1 : output.at == map.axes;
    return is_whole && !output.accumulates && extents_of(output.result).size() >= least_rank;
  });
}

// Substitutes scalars into their uses, and drops checks, which the twin of the loop makes.
bool reduce_to_stages(Loop& loop, const ExprSet& arrays, std::size_t least_rank) {
  scalar::Rewriter lets;
  bool can = true;
  std::erase_if(loop.body, [&](Statement& statement) {
    for_each_operand(statement, [&](Expr& e) { e = lets(e); });
    const auto* map = statement.as<Map>();
    if (const auto* check = statement.as<Check>()) {
      for_each_operand(statement, [&](Expr& e) { can &= !mentions_any(e, arrays); });
      return !check->ok.is(0);
    }
    if (map == nullptr || !is_let(*map)) return false;
    for (const Output& output : map->outputs) {
      lets.replace(output.result, output.value);
      can &= (output.value->traits & scalar::kReduces) == 0 &&
             ((output.value->traits & scalar::kChecks) == 0 || !mentions_any(output.value, arrays));
    }
    return true;
  });
  const auto* exit = loop.body.back().as<Exit>();
  return can && exit != nullptr && exit->label == loop.label && !exit->breaks && loop.body.size() <= kMostStages &&
         std::all_of(loop.body.begin(), std::prev(loop.body.end()),
                     [&](const Statement& s) { return s.as<Map>() != nullptr && is_stage(*s.as<Map>(), least_rank); });
}

// Gives each carried array a next value of its own, and each update a base that a stage has made.
void add_copies(Stencil& stencil) {
  std::vector<Map> stages;
  const auto copy_of = [&](Expr array) {
    const Expr copy = clone_symbol(array);
    copy.symbol().home = {};
    stages.push_back(fill(copy, read(array, array.pool().axes(extents_of(array)))));
    return *stencil.kept.insert(copy).first;
  };
  ExprMap<Expr> roots;
  const auto root_of = [&](Expr array) { return roots.contains(array) ? roots[array] : array; };
  for (auto stage = stencil.stages.begin(); stage != stencil.stages.end(); ++stage) {
    Output& output = stage->outputs[0];
    const auto uses_base = [&](const Map& later) {
      Statement statement{later};
      return arrays_used(statement).contains(output.base);
    };
    if (output.base &&
        (!stencil.kept.contains(output.base) || std::any_of(stage + 1, stencil.stages.end(), uses_base) ||
         std::ranges::count(stencil.next, output.base) > 0))
      output.base = copy_of(output.base);
    if (output.base) roots[output.result] = root_of(output.base);
    stages.push_back(*stage);
  }
  ExprSet claimed(stencil.carried.begin(), stencil.carried.end());
  for (std::size_t slot = 0; slot < stencil.next.size(); ++slot) {
    Expr& next = stencil.next[slot];
    if (root_of(next) != stencil.carried[slot] &&
        (!stencil.kept.contains(next) || !claimed.insert(root_of(next)).second))
      next = copy_of(next);
  }
  stencil.stages = std::move(stages);
}

// The scalars that a loop carries, such as the time, are worked out beforehand for all its steps.
Region tabulate_scalars(Function& function, Loop& loop, int site) {
  Pool& pool = *function.pool;
  Region before;
  Loop table{function.label_count++, pool.counter(loop.trips), loop.trips, {}, {}, {}, {}};
  Exit next{table.label};
  scalar::Rewriter in_table;
  scalar::Rewriter in_stages;
  in_table.replace(loop.counter, table.counter);
  const auto carry = [&](Expr model, Expr initial) {
    table.initial.push_back(initial);
    table.results.push_back(clone_symbol(model));
    return table.carried.emplace_back(clone_symbol(model));
  };
  for (std::size_t slot = 0; slot < loop.carried.size(); ++slot) {
    if (!loop.carried[slot].is_array())
      in_table.replace(loop.carried[slot], carry(loop.carried[slot], loop.initial[slot]));
  }
  for (std::size_t slot = 0; slot < loop.carried.size(); ++slot) {
    if (!loop.carried[slot].is_array()) next.values.push_back(in_table(loop.body.back().as<Exit>()->values[slot]));
  }
  for (const Expr scalar : loop.carried) {
    if (scalar.is_array()) continue;
    const Expr list = pool.symbol(scalar.type(), {loop.trips}, scalar->range);
    list.symbol().strides = {pool.integer(1)};
    before.push_back({fill(list, like(scalar, 0)), site});
    const Output store{
        next.values.emplace_back(clone_symbol(list)), carry(list, list), {table.counter}, in_table(scalar)};
    table.body.push_back({Map{{}, {store}}, site});
    in_stages.replace(scalar, read(table.results.back(), {loop.counter}));
  }
  loop.body.pop_back();
  rewrite_operands(loop.body, in_stages);
  if (before.empty()) return before;
  table.body.push_back({std::move(next), site});
  before.push_back({std::move(table), site});
  return before;
}

// `before` gets what must run first.
std::optional<Stencil> as_stencil(Function& function, const Machine& machine, const Statement& original,
                                  Region& before) {
  const Layout order = function.order;
  Loop loop = *original.as<Loop>();
  ExprSet inner = symbols_defined(loop.body);
  inner.insert(loop.carried.begin(), loop.carried.end());
  Stencil stencil;
  std::ranges::copy_if(inner, std::inserter(stencil.kept, stencil.kept.end()), &Expr::is_array);
  const std::size_t least_rank = machine.is_gpu() ? 1 : 2;
  const auto is_unfit = [&](Expr array) {
    return array.symbol().home || extents_of(array).size() < least_rank || mentions_any(element_count(array), inner);
  };
  if (!loop.trips || loop.is_fallback || std::ranges::any_of(stencil.kept, is_unfit) ||
      !reduce_to_stages(loop, stencil.kept, least_rank))
    return {};
  for (std::size_t slot = 0; slot < loop.carried.size(); ++slot) {
    const Expr next = loop.body.back().as<Exit>()->values[slot];
    if (!next.is_array() && mentions_any(next, stencil.kept)) return {};
    if (!next.is_array()) continue;
    stencil.carried.push_back(loop.carried[slot]);
    stencil.next.push_back(next);
  }
  before = tabulate_scalars(function, loop, original.site);
  bool is_steady = !stencil.carried.empty();
  inner.insert(loop.counter);
  for (const Statement& statement : loop.body) {
    const Map& stage = stencil.stages.emplace_back(*statement.as<Map>());
    for (const Expr axis : stage.axes) is_steady &= is_independent(axis[0], inner);
    for (const Expr index : stage.outputs[0].at) is_steady &= !mentions(index, loop.counter);
  }
  if (!is_steady) return {};
  add_copies(stencil);
  if (machine.is_gpu()) return analyze_tiles(stencil, order) ? std::optional(std::move(stencil)) : std::nullopt;
  for (const std::size_t axis : column_axes(extents_of(stencil.carried[0]).size(), order)) {
    if (analyze(stencil, axis, order)) return stencil;
  }
  return {};
}

class StencilFuser {
 public:
  StencilFuser(Function& function, const Machine& machine) : function_(function), machine_(machine) {}

  void run(Region& region) {
    for (auto at = region.begin(); at != region.end();) {
      const Rebind placed(machine_, at->is_on_host ? machine_.host() : machine_);
      if (fuse_loop(region, at) || fuse_chain(region, at)) continue;
      const auto* loop = at->as<Loop>();
      if (holds_host_code(*at) && (loop == nullptr || !loop->is_fallback))
        for_each_region(*at, [&](Region& inner) { run(inner); });
      ++at;
    }
  }

 private:
  std::unique_ptr<StencilSchedule> schedule_for(Stencil stencil, int site, Expr trips = {}, Expr counter = {}) const {
    if (machine_.is_gpu())
      return std::make_unique<Tiles>(function_, machine_, std::move(stencil), site, trips, counter);
    return std::make_unique<Wavefront>(function_, machine_, std::move(stencil), site, trips, counter);
  }

  // Only odd shapes are left to the statements as they were.
  Region replaced(Region& run, const Exprs& arrays, const StencilSchedule& schedule, const Version& faster) {
    for (Statement& statement : run) statement.is_rare = true;
    const bool is_on_host = run.front().is_on_host;
    Region versions = replace_run(function_, run, arrays, schedule.applies(), faster);
    for (Statement& statement : versions) statement.is_on_host = is_on_host;
    return versions;
  }

  bool fuse_loop(Region& region, Region::iterator& at) {
    const auto* loop = at->as<Loop>();
    Region before;
    std::optional<Stencil> stencil = loop != nullptr ? as_stencil(function_, machine_, *at, before) : std::nullopt;
    if (!stencil) return false;
    Exprs arrays = loop->results;
    Exprs initial = loop->initial;
    for (Exprs* all : {&arrays, &initial}) std::erase_if(*all, [](Expr e) { return !e.is_array(); });
    const auto schedule = schedule_for(std::move(*stencil), at->site, loop->trips, loop->counter);
    Region run;
    run.splice(run.end(), region, at++);
    region.splice(at, replaced(run, arrays, *schedule, [&](const Exprs& results) {
                    before.splice(before.end(), schedule->repeatedly(initial, results));
                    return std::move(before);
                  }));
    return true;
  }

  // The maps from `first` on that can be stages. What lies between them uses none of their results.
  static std::vector<Region::iterator> gather(Region::iterator first, Region::iterator end, std::size_t axis) {
    const std::size_t rank = first->as<Map>()->axes.size();
    std::vector<Region::iterator> chain;
    ExprSet made;
    ExprSet sunk;  // Updates of arrays from outside, which happen in place. No other stage may read those.
    ExprSet read;
    for (auto at = first; at != end && chain.size() < kMostStages; ++at) {
      const auto* map = at->as<Map>();
      const ExprSet used = arrays_used(*at);
      const auto uses = [&](const ExprSet& arrays) {
        return std::ranges::any_of(used, [&](Expr array) { return arrays.contains(array); });
      };
      const auto is_sunk = [&](Expr array) { return sunk.contains(array) || sunk.contains(memory_of(array)); };
      if ((map == nullptr && at->as<Check>() == nullptr) || std::ranges::any_of(used, is_sunk)) break;
      const Expr base = map != nullptr ? map->outputs[0].base : Expr();
      const bool is_sink = base && !made.contains(base);
      const bool fits = map != nullptr && is_stage(*map) && (made.contains(base) || map->axes.size() == rank) &&
                        (!is_sink || (uses(made) && !read.contains(memory_of(base)))) && reads_nearby(*map, axis, made);
      // Memory that a kernel's items share is updated in order.
      if (!fits && (uses(made) || (base && map->outputs[0].result.symbol().home))) break;
      if (!fits) continue;
      chain.push_back(at);
      for (const Expr array : used) read.insert(memory_of(array));
      for (const Output& output : map->outputs) (is_sink ? sunk : made).insert(output.result);
      if (is_sink) sunk.insert(memory_of(base));
    }
    return chain;
  }

  static Stencil stages_of(const std::vector<Region::iterator>& chain) {
    Stencil stencil;
    ExprSet used;
    for (const auto at : chain) used.merge(arrays_used(*at));
    for (const auto at : chain) {
      const Map& stage = stencil.stages.emplace_back(*at->as<Map>());
      const auto is_used = [&](const Output& output) { return used.contains(output.result); };
      if (!stencil.kept.contains(stage.outputs[0].base) && std::ranges::none_of(stage.outputs, is_used)) continue;
      for (const Output& output : stage.outputs) stencil.kept.insert(output.result);
    }
    return stencil;
  }

  bool fuse_chain(Region& region, Region::iterator& at) {
    const auto* map = at->as<Map>();
    if (map == nullptr || !is_stage(*map) || map->outputs[0].base || is_tiny(*map)) return false;
    for (const std::size_t axis : column_axes(map->axes.size(), function_.order)) {
      const std::vector<Region::iterator> chain = gather(at, region.end(), axis);
      Stencil stencil = stages_of(chain);
      if (chain.empty() || (chain.size() > 1 && !stencil.kept.contains(map->outputs[0].result))) continue;
      if (machine_.is_gpu() ? !analyze_tiles(stencil, function_.order)
                            : chain.size() == 1 || !analyze(stencil, axis, function_.order))
        continue;
      ExprSet used_later;
      for (auto rest = std::next(chain.back()); rest != region.end(); ++rest) used_later.merge(arrays_used(*rest));
      Exprs arrays;
      // A GPU has too few loads for a wide window, even from its cache.
      constexpr std::size_t kManyReads = 6;
      bool saves_memory = machine_.is_gpu() && stencil.axes[0].reads.back().size() >= kManyReads * stencil.inputs;
      bool is_updated_later = false;
      for (const Map& stage : std::span(stencil.stages).subspan(stencil.inputs)) {
        is_updated_later |= stencil.kept.contains(stage.outputs[0].base) && used_later.contains(stage.outputs[0].base);
        for (const Output& output : stage.outputs) {
          const bool is_result = used_later.contains(output.result) || !stencil.kept.contains(output.result);
          if (is_result) arrays.push_back(output.result);
          saves_memory |= !is_result;
        }
      }
      if (!saves_memory || is_updated_later) continue;
      const auto schedule = schedule_for(std::move(stencil), chain.back()->site);
      at = std::next(chain.back());
      Region run;
      for (const auto stage : chain) run.splice(run.end(), region, stage);
      region.splice(
          at, replaced(run, arrays, *schedule, [&](const Exprs& results) { return schedule->once(arrays, results); }));
      return true;
    }
    return false;
  }

  Function& function_;
  Machine machine_;
};

}  // namespace

void write_stencils_as_maps(Function& function, const Machine& machine) {
  for_each_statement(function.body, [&](Statement& statement) {
    const auto is_loop = [](const Statement& inner) { return inner.as<Loop>() != nullptr; };
    if (!is_loop(statement) || std::ranges::none_of(statement.as<Loop>()->body, is_loop)) return;
    Statement trial = statement;
    Region& body = trial.as<Loop>()->body;
    for (auto at = body.begin(); at != body.end();) {
      Region maps = is_loop(*at) ? as_maps(*at) : Region();
      if (is_loop(*at) && maps.empty()) return;
      at = maps.empty() ? std::next(at) : body.erase(at);
      body.splice(at, maps);
    }
    Region before;
    if (as_stencil(function, machine, trial, before)) statement = std::move(trial);
  });
}

void fuse_stencils(Function& function, const Machine& machine) { StencilFuser(function, machine).run(function.body); }

}  // namespace matfuse::plan
