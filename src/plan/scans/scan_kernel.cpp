// A scan as a kernel: an item is a line, whose states are the scalars that its loop carries.
#include <algorithm>

#include "plan/access.hpp"
#include "plan/costs/cost.hpp"
#include "plan/scans/scan_chunks.hpp"
#include "plan/versions.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

class ScanKernel {
 public:
  ScanKernel(Function& function, const Scan& scan, int site)
      : function_(function), pool_(*function.pool), scan_(scan), site_(site) {
    for (const Expr line : scan.lines) kernel_.counters.push_back(clone_symbol(line, renamed_));
    kernel_.runs_passes = true;
    for (const Output& store : scan.stores)
      kernel_.results.push_back({renamed_(store.result), {}, reusable_for(store)});
    Exprs states;
    for (const Scan::State& state : scan.states) states.push_back(renamed_(state.initial));
    // A single line waits for each step, so it is spared the choice that the first ones make.
    const Expr lead = pool_.integer(scan.lines.empty() ? scan.lead : 0);
    if (!lead.is(0)) states = add_loop(pool_.integer(0), min(lead, scan.steps()), states);
    add_finals(add_loop(lead, max(renamed_(scan.steps()) - lead, 0), states));
    order_counters(kernel_, function.order);
    kernel_.is_tiled = false;
    kernel_.work = work_of(pool_, kernel_.body, {kernel_.counters.begin(), kernel_.counters.end()});
  }

  /// Whether lanes across the lines find most of their elements side by side.
  bool are_lines_adjacent() {
    int votes = 0;
    Loop& loop = *kernel_.body.front().as<Loop>();
    for (const Access& access : accesses_in(loop.body)) {
      const Stride stride = stride_along(access.offset, kernel_.counters[0]);
      if (stride != Stride::None && mentions(access.offset, loop.counter)) votes += stride == Stride::Unit ? 1 : -1;
    }
    return votes >= 0;
  }

  Region take(Lanes lanes, Expr span = {}) {
    kernel_.span = span;
    kernel_.lanes = lanes;
    after_.push_front({std::move(kernel_), site_});
    return std::move(after_);
  }

 private:
  // The arrays that lie as the result does, and of which a step reads only the element that it writes.
  Exprs reusable_for(const Output& store) {
    Exprs arrays;
    ExprSet others;
    bool is_initial = false;
    const auto visit = [&](Expr e) {
      if (!e.is(Kind::Read)) return (e->traits & scalar::kReads) != 0;
      const bool is_alike = e.type() == store.value.type() && extents_of(e[0]) == extents_of(store.result) &&
                            e[0].symbol().strides == store.result.symbol().strides;
      const bool is_own = e == read(e[0], store.at) ||
                          (is_initial && e == substitute(read(e[0], store.at), scan_.step, like(scan_.step, 0)));
      is_alike&& is_own ? arrays.push_back(e[0]) : static_cast<void>(others.insert(e[0]));
      return true;
    };
    for (const Scan::State& state : scan_.states) scalar::walk(state.next, visit);
    for (const std::vector<Output>* outputs : {&scan_.stores, &scan_.finals}) {
      for (const Output& output : *outputs) scalar::walk(output.value, visit);
    }
    is_initial = true;
    for (const Scan::State& state : scan_.states) scalar::walk(state.initial, visit);
    std::erase_if(arrays, [&](Expr array) { return others.contains(array); });
    return arrays;
  }

  Output placed(Output output, scalar::Rewriter& renamed) {
    output = {renamed(output.result), {}, renamed(output.at), renamed(output.value)};
    // The loops of a single line fill one array between them.
    if (scan_.lines.empty() && output.result.is_array()) {
      output.result = version_in(output.result);
    }
    return output;
  }

  /// Returns the states after it.
  Exprs add_loop(Expr first, Expr trips, const Exprs& initial) {
    Loop loop{function_.label_count++, pool_.counter(trips), trips};
    loop.initial = initial;
    scalar::Rewriter renamed = renamed_;
    renamed.replace(scan_.step, first + loop.counter);
    for (const Scan::State& state : scan_.states) {
      loop.results.push_back(clone_symbol(state.symbol, renamed));
      loop.carried.push_back(clone_symbol(state.symbol, renamed));
    }
    // All reads come before the stores, which may lie on top of them.
    Map lets;
    Exit next{loop.label};
    for (const Scan::State& state : scan_.states) {
      next.values.push_back(pool_.symbol(state.symbol.type()));
      lets.outputs.push_back({next.values.back(), {}, {}, renamed(state.next)});
    }
    Map stores;
    for (const Output& store : scan_.stores) stores.outputs.push_back(placed(store, renamed));
    for (Map* map : {&lets, &stores}) {
      if (!map->outputs.empty()) loop.body.push_back({std::move(*map), site_});
    }
    loop.body.push_back({std::move(next), site_});
    kernel_.body.push_back({std::move(loop), site_});
    return kernel_.body.back().as<Loop>()->results;
  }

  void add_finals(const Exprs& states) {
    scalar::Rewriter renamed = renamed_;
    for (std::size_t k = 0; k < states.size(); ++k) renamed.replace(scan_.states[k].symbol, states[k]);
    Map finals;
    for (Output output : scan_.finals) {
      if (!output.result.is_array()) {
        const Expr cell = pool_.symbol(output.result.type(), {pool_.integer(1)}, output.result->range);
        cell.symbol().strides = {pool_.integer(1)};
        output.at = {pool_.integer(0)};
        after_.push_back({fill(std::exchange(output.result, cell), read(cell, output.at)), site_});
      }
      const Expr array = renamed(output.result);
      if (std::ranges::count(kernel_.results, array, &KernelResult::array) == 0) kernel_.results.push_back({array});
      finals.outputs.push_back(placed(output, renamed));
    }
    if (!finals.outputs.empty()) kernel_.body.push_back({std::move(finals), site_});
  }

  Function& function_;
  Pool& pool_;
  const Scan& scan_;
  int site_;
  scalar::Rewriter renamed_;
  Kernel kernel_;
  Region after_;
};

Exprs results_of(const Scan& scan) {
  Exprs results;
  for (const std::vector<Output>* outputs : {&scan.stores, &scan.finals}) {
    for (const Output& output : *outputs) {
      if (std::ranges::count(results, output.result) == 0) results.push_back(output.result);
    }
  }
  return results;
}

using Schedule = std::function<Region(const Scan&)>;

Region choose(Function& function, const Scan& scan, int site, Expr use_first, const Schedule& first,
              const Schedule& second) {
  const Exprs results = results_of(scan);
  const auto version = [&](const Schedule& schedule) {
    return [&](const Exprs& own) {
      Scan renamed = scan;
      for (std::vector<Output>* outputs : {&renamed.stores, &renamed.finals}) {
        for (Output& output : *outputs)
          output.result = own[std::ranges::find(results, output.result) - results.begin()];
      }
      return schedule(renamed);
    };
  };
  return choose_version(function, site, results, use_first, version(first), version(second));
}

Region kernels_on_cpu(Function& function, const Scan& scan, int site) {
  ScanKernel trial(function, scan, site);
  if (scan.lines.empty()) return trial.take(Lanes::WithinItem);
  const Expr count = scan.line_count();
  // Long runs suit the memory, as long as each thread gets some.
  if (trial.are_lines_adjacent()) return trial.take(Lanes::AcrossItems, ceil_quot(count, function.threads));
  // Lines that lie apart are transposed to reach the lanes, which a few of them do not repay.
  return choose(
      function, scan, site, count <= 2 * function.threads,
      [&](const Scan& own) { return ScanKernel(function, own, site).take(Lanes::WithinItem); },
      [&](const Scan& own) { return ScanKernel(function, own, site).take(Lanes::AcrossItems, like(count, 1)); });
}

Region kernels_on_gpu(Function& function, const Scan& scan, int site) {
  // Chunks are read twice, which more lines or shorter ones do not repay.
  constexpr double kFewLines = 3072;
  constexpr double kManySteps = 2048;
  constexpr double kFewSteps = 8;
  const auto across = [&](std::int64_t steps_ahead) {
    return [&, steps_ahead](const Scan& own) { return kernel_across_lines(function, own, site, steps_ahead); };
  };
  const Expr count = scan.line_count();
  const Expr is_long =
      function.pool->boolean(is_associative(scan)) & (count < kFewLines) & (scan.steps() >= kManySteps);
  return choose(
      function, scan, site, is_long, [&](const Scan& own) { return scan_in_chunks(function, own, site); },
      [&](const Scan& own) {
        return choose(function, own, site, (count >= kFewLines) & (scan.steps() <= kFewSteps), across(0),
                      across(kStepsAhead));
      });
}

}  // namespace

Region kernel_across_lines(Function& function, Scan scan, int site, std::int64_t steps_ahead) {
  Pool& pool = *function.pool;
  if (scan.lines.empty()) scan.lines = {pool.counter(pool.integer(1))};
  return ScanKernel(function, scan, site)
      .take(Lanes::AcrossItems, steps_ahead > 0 ? pool.integer(steps_ahead) : Expr());
}

Region kernel_for_scan(Function& function, const Scan& scan, int site, const Machine& machine) {
  if (scan.stores.empty() && scan.finals.empty()) return {};
  return machine.is_gpu() ? kernels_on_gpu(function, scan, site) : kernels_on_cpu(function, scan, site);
}

}  // namespace matfuse::plan
