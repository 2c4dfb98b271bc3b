#include <algorithm>

#include "base/rebind.hpp"
#include "graph/tensor.hpp"
#include "graph/traverse.hpp"
#include "plan/access.hpp"
#include "plan/costs/cost.hpp"
#include "plan/gpu/teams.hpp"
#include "plan/passes.hpp"
#include "plan/slices/batch.hpp"
#include "plan/slices/prefetch.hpp"
#include "plan/slices/slicer.hpp"
#include "plan/slices/staging.hpp"
#include "plan/versions.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr std::size_t kLongestRun = 32;
constexpr std::int64_t kUnknownSpan = 256;

bool makes_arrays(Statement& statement) {
  if (statement.is_on_host || statement.is_rare) return false;
  if (const auto* map = statement.as<Map>()) return !is_let(*map) && !map->outputs[0].base && !map->axes.empty();
  const auto* loop = statement.as<Loop>();
  return loop != nullptr && !loop->is_fallback && std::ranges::any_of(loop->results, &Expr::is_array);
}

bool uses_any(Statement& statement, const ExprSet& symbols) {
  bool found = false;
  Region copy{statement};
  for_each_node(copy, [&](Expr e) { found |= symbols.contains(e); });
  return found;
}

Expr local_bytes(Pool& pool, Kernel& kernel) {
  const ExprSet held = kernel.held.empty() ? ExprSet() : slices_in_registers(kernel);
  Expr bytes = pool.integer(0);
  for (const Expr symbol : symbols_defined(kernel.body)) {
    if (symbol.is_array() && !held.contains(symbol) &&
        std::ranges::count(kernel.results, symbol, &KernelResult::array) == 0)
      bytes = bytes + element_count(symbol) * size_of(symbol.type());
  }
  return bytes;
}

// How many elements of each slice a GPU thread has registers for. The versions of one array take turns in them.
void hold_slices(Kernel& kernel) {
  int bytes = 0;
  for (const Expr slice : slices_in_registers(kernel)) bytes += size_of(slice.type());
  if (bytes > 0) kernel.held = {bytes <= 4 && kernel.interleaves ? 32 : bytes <= 16 ? 16 : 8};
}

// Where neighbouring items are contiguous, a thread could take each. But it has no room for a slice, and too few
// threads would be at work on those that they read more than once.
void interleave_teams(Kernel& kernel, const ExprSet& inner) {
  const auto consider = [&](Expr extent) {
    if (!kernel.span && extent->range.high > kMostInRegisters && is_independent(extent, inner)) kernel.span = extent;
  };
  const bool needs_room = !local_bytes(kernel.extents[0].pool(), kernel).is(Kind::Constant);
  for_each_statement(kernel.body, [&](Statement& statement) {
    const auto* map = statement.as<Map>();
    if (map != nullptr && map->axes.size() == 1 && (needs_room || !has_loop(kernel.body))) consider(map->axes[0][0]);
  });
  if (kernel.span && !keeps_in_step(kernel)) kernel.span = {};
  kernel.interleaves = static_cast<bool>(kernel.span);
}

bool reduces(Kernel& kernel) {
  bool found = false;
  for_each_node(kernel.body, [&](Expr e) { found |= e.is(Kind::Reduce); });
  return found;
}

// What an item reads of the arrays that it reduces.
Expr streamed_bytes(Pool& pool, Kernel& kernel) {
  ExprSet seen = symbols_defined(kernel.body);
  Expr bytes = pool.integer(0);
  for_each_node(kernel.body, [&](Expr reduction) {
    if (!reduction.is(Kind::Reduce) || !is_independent(reduction[0][0], seen) ||
        mentions_any(reduction[0][0], {kernel.counters.begin(), kernel.counters.end()}))
      return;
    scalar::walk(reduction[1], [&](Expr e) {
      if (e.is(Kind::Read) && mentions(e, reduction[0]) && mentions(e, kernel.counters[0]) && seen.insert(e[0]).second)
        bytes = bytes + reduction[0][0] * size_of(e.type());
      return true;
    });
  });
  return bytes;
}

class SliceFuser {
 public:
  SliceFuser(Function& function, const Machine& machine)
      : function_(function), machine_(machine), pool_(*function.pool) {}

  void run(Region& region) {
    for (auto at = region.begin(); at != region.end();) {
      if (!makes_arrays(*at)) {
        descend(*at++);
        continue;
      }
      Region run;
      run.splice(run.end(), region, at++);
      while (at != region.end() && run.size() < kLongestRun && extend(run, region, at)) {
      }
      Region fused = fuse(run, at, region.end());
      if (fused.empty()) {
        // Only the first statement is settled: a better run may start at the next.
        descend(run.front());
        const auto next = run.size() > 1 ? std::next(run.begin()) : at;
        region.splice(at, run);
        at = next;
      }
      region.splice(at, fused);
    }
  }

 private:
  void descend(Statement& statement) {
    const Rebind placed(machine_, statement.is_on_host ? machine_.host() : machine_);
    const bool is_rare = statement.is_rare || (statement.as<Loop>() && statement.as<Loop>()->is_fallback);
    if (holds_host_code(statement) && !is_rare) for_each_region(statement, [&](Region& inner) { run(inner); });
  }

  // Takes the statement at `at` into the run, or leaves it in front of the run if it is an unrelated scalar.
  bool extend(Region& run, Region& region, Region::iterator& at) {
    const bool is_related = uses_any(*at, symbols_defined(run));
    const auto* map = at->as<Map>();
    if (!is_related && (at->as<Check>() != nullptr ? !at->as<Check>()->ok.is(0) : map != nullptr && is_let(*map))) {
      ++at;
      return true;
    }
    if (!makes_arrays(*at)) return false;
    Region next{*at};
    // Nothing joins a loop at the price of one of its batch axes.
    const std::size_t least = std::max({has_loop(run) ? find_batch(run).extents.size() : 0,
                                        has_loop(next) ? find_batch(next).extents.size() : 0, std::size_t{1}});
    run.splice(run.end(), next);
    if (!is_related || find_batch(run).extents.size() < least) {
      run.pop_back();
      return false;
    }
    at = region.erase(at);
    return true;
  }

  // One short slice makes a loop wait on its own last step, and jump through memory. A block of them does neither.
  Expr block_for(Kernel& kernel) const {
    constexpr double kBlockElements = 2048;
    const ExprSet inner = symbols_defined(kernel.body);
    if (machine_.is_gpu() || !kernel.span || !is_independent(kernel.span, inner) || kernel.counters.size() != 1 ||
        !has_loop(kernel.body))
      return {};
    return max(min(quot(like(kernel.span, kBlockElements), kernel.span),
                   quot(kernel.extents[0], like(kernel.span, machine_.fewest_items()))),
               1);
  }

  // How a run becomes a kernel. Slices that lie across the contiguous axis go in blocks; short ones that lie along it
  // take a lane each.
  enum class Way : std::uint8_t { Usual, InBlocks, Staged };

  Expr block_across(Kernel& kernel) const {
    constexpr double kLongestBlock = 1024;
    constexpr double kGranule = 64;
    const Expr bytes = max(local_bytes(pool_, kernel) + streamed_bytes(pool_, kernel), 1);
    const Expr fitting = quot(like(bytes, 2 * machine_.local_bytes()), bytes * kGranule);
    return max(min(fitting, like(bytes, kLongestBlock / kGranule)), 1) * kGranule;
  }

  Kernel schedule(const Region& run, const Exprs& arrays, const Exprs& results, Way way) {
    Kernel kernel = slice(function_, machine_, run, arrays, results);
    const Exprs by_position = kernel.counters;
    order_counters(kernel, function_.order);
    kernel.span = span_for_lanes(kernel, machine_.is_gpu());
    if (const Expr block = way == Way::InBlocks ? block_across(kernel)
                           : way == Way::Usual  ? block_for(kernel)
                                                : Expr()) {
      const Expr span = kernel.span ? kernel.span : block;
      const auto position = static_cast<int>(std::ranges::find(by_position, kernel.counters[0]) - by_position.begin());
      kernel = slice(function_, machine_, run, arrays, results, {position, block});
      order_counters(kernel, function_.order);
      kernel.span = span;
    }
    kernel.is_tiled = false;
    ExprSet inner = symbols_defined(kernel.body);
    inner.insert(kernel.counters.begin(), kernel.counters.end());
    if (machine_.is_gpu() && kernel.span && kernel.span->range.high <= 4) kernel.span = {};
    if (machine_.is_gpu() && !kernel.span) interleave_teams(kernel, inner);
    if (kernel.interleaves && !has_loop(kernel.body)) copy_repeated_slices(kernel);
    if (machine_.is_gpu() && kernel.span && is_independent(kernel.span, inner)) hold_slices(kernel);
    if (kernel.span && !is_independent(kernel.span, inner)) kernel.span = pool_.integer(kUnknownSpan);
    kernel.work = work_of(pool_, kernel.body, inner);
    if (way == Way::Staged) stage_slices(kernel, std::exchange(kernel.span, {}));
    kernel.lanes = kernel.span ? Lanes::WithinItem : Lanes::AcrossItems;
    if (way == Way::Usual && kernel.span && !machine_.is_gpu()) prefetch_next_item(kernel);
    return kernel;
  }

  Expr pays_off(Kernel& kernel, bool holds_loop) {
    const Expr bytes = local_bytes(pool_, kernel);
    const Expr items = scalar::product(pool_, kernel.extents);
    if (kernel.lanes == Lanes::AcrossItems) {
      constexpr double kRoomInThread = 256;
      if (machine_.is_gpu())
        return pool_.boolean(holds_loop && bytes.is(Kind::Constant) && bytes->range.high <= kRoomInThread);
      if (holds_loop) return bytes * machine_.vector_bytes() <= machine_.local_bytes();
      const Expr streamed = streamed_bytes(pool_, kernel);
      return (streamed > 0) & ((bytes + streamed) * machine_.vector_bytes() <= 8 * machine_.local_bytes()) &
             (kernel.extents[0] >= machine_.vector_bytes()) &
             (items >= machine_.vector_bytes() * machine_.fewest_items());
    }
    constexpr double kSmallItem = 4096;
    Expr fits = bytes <= machine_.local_bytes();
    const int largest_team = kLargestTeam / (kernel.interleaves ? kFewestSideBySide : 1);
    if (!kernel.held.empty()) fits = fits & (kernel.span > 0) & (kernel.span <= kernel.held[0] * largest_team);
    constexpr double kLittleWork = 1 << 20;
    // Interleaved teams use memory less well than separate kernels do. So they must be one or two threads, or read a
    // slice only once, and then enough of them side by side, or in whole sectors.
    constexpr double kShortSlice = 32;
    constexpr double kFewElements = 1 << 19;
    if (kernel.interleaves) {
      Expr is_small =
          (kernel.span <= kShortSlice) | ((kernel.span <= kSmallItem / 4) & (items * kernel.span <= kFewElements));
      if (!kernel.held.empty()) {
        const Expr fewest = select(eq(kernel.extents[0] & 7, 0), like(items, 8), like(items, 32));
        is_small = is_small | ((kernel.span * fewest <= kernel.held[0] * kLargestTeam) & (items >= 4 * kSmallItem));
      }
      return fits & eq(bytes, 0) & (holds_loop ? like(fits, 1) : is_small);
    }
    if (holds_loop) return fits & ((items >= machine_.fewest_items()) | (kernel.span <= kSmallItem));
    // A launch costs a GPU more than a few small items do, unless their teams take many lines one after another.
    constexpr double kLittleWorkInLine = 512;
    const Expr is_little = kernel.work < min(kLittleWorkInLine * convert(Element::F64, kernel.span), kLittleWork);
    if (machine_.is_gpu())
      return fits &
             (reduces(kernel) || !kernel.held.empty() ? (items >= machine_.fewest_items()) | is_little : is_little);
    // Maps over a short axis of known length are unrolled, and need no help.
    return fits & (items >= machine_.fewest_items()) &
           (kernel.span >= (kernel.span->range.high > 4 ? 0 : machine_.shortest_span()));
  }

  // Statements that replace the run, or none if it is better left as it is.
  Region fuse(Region& run, Region::iterator rest, Region::iterator end) {
    const bool holds_loop = has_loop(run);
    if ((run.size() == 1 && !holds_loop) || find_batch(run).extents.empty()) return {};
    ExprSet used_later;
    for (; rest != end; ++rest) used_later.merge(arrays_used(*rest));
    Exprs arrays;
    for (Statement& statement : run) {
      for_each_result(statement, [&](Expr& e) {
        if (used_later.contains(e)) arrays.push_back(e);
      });
    }
    Kernel trial = schedule(run, arrays, arrays, Way::Usual);
    const Expr use_kernel = pays_off(trial, holds_loop);
    if (use_kernel.is(0) || arrays.empty()) return {};
    const int site = run.back().site;
    const auto version = [&](Way way) {
      return [&, way](const Exprs& results) { return Region{{schedule(run, arrays, results, way), site}}; };
    };
    if (!trial.span)
      return replace_run(function_, run, arrays, use_kernel, version(holds_loop ? Way::Usual : Way::InBlocks));
    if (machine_.is_gpu()) {
      Region versions = replace_run(function_, run, arrays, use_kernel, version(Way::Usual));
      if (use_kernel.is(1)) return versions;
      Region& apart = versions.back().as<If>()->otherwise;
      if (!holds_loop) fuse_past_registers(function_, machine_, apart);
      fuse_finer_end(apart, trial.counters.size());
      return versions;
    }
    for (Statement& statement : run) statement.is_seldom_short = trial.span->range.high > 4;
    const Expr is_short = trial.span < machine_.shortest_span();
    return replace_run(function_, run, arrays, use_kernel, [&](const Exprs& results) {
      return choose_version(function_, site, results, is_short, version(Way::Staged), version(Way::Usual));
    });
  }

  // Where a run has too few slices, its last statements may have more, along further axes.
  void fuse_finer_end(Region& region, std::size_t axes) {
    const auto exit = std::prev(region.end());
    for (auto first = std::next(region.begin()); first != exit; ++first) {
      Region end(first, exit);
      if (find_batch(end).extents.size() <= axes) continue;
      Region fused = fuse(end, exit, region.end());
      if (!fused.empty()) region.splice(region.erase(first, exit), fused);
      return;
    }
  }

  Function& function_;
  Machine machine_;
  Pool& pool_;
};

}  // namespace

void fuse_slices(Function& function, const Machine& machine) { SliceFuser(function, machine).run(function.body); }

}  // namespace matfuse::plan
