#include <algorithm>

#include "base/rebind.hpp"
#include "graph/traverse.hpp"
#include "plan/access.hpp"
#include "plan/chunking.hpp"
#include "plan/costs/cost.hpp"
#include "plan/gpu/single_items.hpp"
#include "plan/map_kernel.hpp"
#include "plan/passes.hpp"
#include "plan/reused_operands.hpp"
#include "plan/slices/staging.hpp"
#include "plan/slices/step_staging.hpp"
#include "plan/versions.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

int count_launches(Region& region) {
  int count = 0;
  for_each_statement(region, [&](Statement& statement) {
    const auto* map = statement.as<Map>();
    count += statement.as<Kernel>() != nullptr || (map != nullptr && !map->is_ordered && !is_tiny(*map)) ? 1 : 0;
  });
  return count;
}

// Whether a body that repeats launches so little that the cost of each launch shows.
bool is_short(Statement& statement) {
  constexpr int kFewLaunches = 6;
  int count = 0;
  for_each_region(statement, [&](Region& body) { count += count_launches(body); });
  const auto* loop = statement.as<Loop>();
  return count <= kFewLaunches && (loop == nullptr || !loop->is_fallback);
}

// An extent that may be 1 expands by a factor of 0 or 1 in a subscript. Beside another stride, that factor leaves only
// gathers. These are such factors.
Exprs costly_expansions(const Map& map) {
  Exprs factors;
  Region region{{map}};
  for (const Access& access : accesses_in(region)) {
    const auto is_unit = [&](Expr axis) { return stride_along(access.offset, axis) == Stride::Unit; };
    if (std::ranges::any_of(map.axes, is_unit)) continue;
    scalar::walk(access.offset, [&](Expr e) {
      const bool expands = e.is(Op::Convert) && e[0].is(Op::Ne) && e[0][1].is(1) && e->levels == 0 && e->traits == 0;
      if (expands && std::ranges::count(factors, e) == 0) factors.push_back(e);
      return !expands;
    });
  }
  return factors;
}

bool is_nested(Expr reduction) { return (reduction[1]->traits & scalar::kReduces) != 0; }

class KernelFormer {
 public:
  KernelFormer(Function& function, const Machine& machine)
      : function_(function), machine_(machine), pool_(*function.pool) {}

  /// `among_kernels`: the innermost loop around the region also runs kernels, so large arrays live on the device.
  void run(Region& region, bool among_kernels) {
    for (auto at = region.begin(); at != region.end();) {
      site_ = at->site;
      const Rebind placed(machine_, at->is_on_host ? machine_.host() : machine_);
      const Rebind rare(is_rare_, is_rare_ || at->is_rare || (at->as<Loop>() && at->as<Loop>()->is_fallback));
      const Rebind long_only(is_seldom_short_, is_seldom_short_ || at->is_seldom_short);
      auto* map = at->as<Map>();
      if (map != nullptr && is_worth_a_launch(*at, among_kernels)) {
        Region kernels = kernels_for(*map);
        for (Statement& statement : kernels) statement.is_on_host = at->is_on_host;
        region.splice(at, kernels);
        at = region.erase(at);
        continue;
      }
      if (Region versions = at->as<Kernel>() != nullptr ? with_transposed_operands(*at) : Region(); !versions.empty()) {
        region.splice(at, versions);
        at = region.erase(at);
        continue;
      }
      if (at->as<Kernel>() != nullptr && !machine_.is_gpu() && !is_rare_) stage_steps(function_, *at->as<Kernel>());
      if (holds_host_code(*at)) {
        const bool repeats = at->as<If>() == nullptr && at->as<Block>() == nullptr;
        const Rebind nested(is_in_short_loop_, repeats ? is_short(*at) : is_in_short_loop_);
        for_each_region(*at, [&](Region& inner) {
          run(inner, at->as<Loop>() != nullptr ? count_launches(inner) > 0 : among_kernels);
        });
      }
      ++at;
    }
  }

 private:
  bool is_worth_a_launch(Statement& statement, bool among_kernels) const {
    const Map& map = *statement.as<Map>();
    if (map.is_ordered) return false;
    if (!is_tiny(map)) return true;
    // Touching one element from the host would fetch the whole array.
    const auto is_large = [](Expr array) { return element_count(array)->range.high > kMostOnHost; };
    return machine_.is_gpu() && among_kernels && std::ranges::any_of(arrays_used(statement), is_large);
  }

  // Kernels write only arrays, so each scalar goes through one of a single element.
  Region launch(Map map, Lanes lanes, Expr span = {}) {
    Region scalars;
    for (Output& output : map.outputs) {
      if (output.result.is_array()) continue;
      const Expr cell = cell_for(output.result);
      output.at = {pool_.integer(0)};
      scalars.push_back({fill(std::exchange(output.result, cell), read(cell, output.at)), site_});
    }
    Kernel kernel = kernel_for(function_, std::move(map), site_);
    kernel.lanes = lanes;
    kernel.is_rare = is_rare_;
    kernel.span = lanes == Lanes::WithinItem ? span : Expr();
    if (lanes == Lanes::AcrossItems && span && !machine_.is_gpu() && !is_rare_) stage_slices(kernel, span);
    scalars.push_front({std::move(kernel), site_});
    return scalars;
  }

  // Puts the copies in front of the kernel that `region` begins with.
  Region transposing_first(Region region) {
    for (Map& copy : transpose_reused_operands(*region.front().as<Kernel>()))
      region.splice(region.begin(), launch(std::move(copy), Lanes::AcrossItems));
    return region;
  }

  Expr pays_to_transpose(Kernel& kernel) const {
    if (machine_.is_gpu() || is_rare_ || kernel.counters.empty()) return pool_.boolean(false);
    return find_reused_operands(kernel).pays;
  }

  // Versions of a kernel that loops have become, or nothing if it is best as it is.
  Region with_transposed_operands(Statement& statement) {
    Kernel& kernel = *statement.as<Kernel>();
    const Expr pays = kernel.lanes == Lanes::AcrossItems ? pays_to_transpose(kernel) : pool_.boolean(false);
    const auto is_shared = [](const KernelResult& result) { return static_cast<bool>(result.array.symbol().home); };
    if (pays.is(0) || std::ranges::any_of(kernel.results, is_shared)) return {};
    Exprs results;
    for (const KernelResult& result : kernel.results) results.push_back(result.array);
    const Version as_it_is = [&](const Exprs& own) { return clone(function_, {statement}, results, own); };
    const Version transposed = [&](const Exprs& own) { return transposing_first(as_it_is(own)); };
    Region versions = choose_version(function_, site_, results, pays, transposed, as_it_is);
    for (Statement& version : versions) version.is_on_host = statement.is_on_host;
    return versions;
  }

  Region in_chunks(Map map, Lanes lanes) {
    Region region;
    reduce_in_chunks(function_, machine_, map, lanes, site_, region);
    const Exprs combined = outer_reductions(map);
    if (!map.axes.empty() && machine_.is_gpu() && !combined.empty()) {
      // Where there are many chunks there are few points.
      region.splice(region.end(), launch(std::move(map), Lanes::WithinItem, combined[0][0][0]));
    } else if (!map.axes.empty()) {
      region.splice(region.end(), launch(std::move(map), Lanes::AcrossItems));
    } else if (machine_.is_gpu()) {
      region.splice(region.end(), launch(std::move(map), Lanes::WithinItem, pool_.integer(1024)));
    } else {
      map.is_ordered = true;
      region.push_back({std::move(map), site_});
    }
    return region;
  }

  Region after_inner_reductions(Map map, Lanes lanes) {
    Map inner = take_inner_reductions(function_, map);
    if (inner.outputs.empty()) return in_chunks(std::move(map), lanes);
    const bool is_alike = outer_reductions(inner)[0][0][0] == outer_reductions(map)[0][0][0];
    Region region = is_alike ? after_inner_reductions(std::move(inner), lanes) : kernels_for(inner);
    region.splice(region.end(), in_chunks(std::move(map), lanes));
    return region;
  }

  // Reductions that use one another's results share a pass over memory, if there are enough points without chunks.
  Region long_reductions(const Map& map, Expr span, const Exprs& results) {
    const Lanes lanes = span ? Lanes::WithinItem : Lanes::AcrossItems;
    const Version chunked = [&](const Exprs& own) { return after_inner_reductions(with_results(map, own), lanes); };
    if (Map trial = map; take_inner_reductions(function_, trial).outputs.empty()) return chunked(results);
    const Version whole = [&](const Exprs& own) { return launch(with_results(map, own), lanes, span); };
    const double enough = span ? machine_.fewest_items() : machine_.wanted_items(true);
    return choose_version(function_, site_, results, scalar::product(pool_, extents_of(map)) >= enough, whole, chunked);
  }

  // With lanes across items. A second kernel would then only copy the results of the first.
  Expr is_one_chunk_across(const Map& map, const Exprs& reductions) const {
    Expr are_short = pool_.boolean(true);
    for (const Expr reduction : reductions) {
      are_short = is_nested(reduction) ? pool_.boolean(false)
                                       : are_short & (reduction[0][0] < 2 * machine_.shortest_chunk(true));
    }
    return are_short | (scalar::product(pool_, extents_of(map)) >= machine_.wanted_items(true));
  }

  Region element_by_element(const Map& map, const Exprs& results) {
    scalar::Rewriter unexpanded;
    Expr is_usual = pool_.boolean(true);
    for (const Expr factor : is_rare_ ? Exprs() : costly_expansions(map)) {
      unexpanded.replace(factor, like(factor, 1));
      is_usual = is_usual & factor[0];
    }
    const Version usual = [&](const Exprs& own) {
      Map copy = with_results(map, own);
      for (Output& output : copy.outputs) output.value = unexpanded(output.value);
      return launch(std::move(copy), Lanes::AcrossItems);
    };
    return choose_version(function_, site_, results, is_usual, usual, [&](const Exprs& own) {
      const Rebind rare(is_rare_, true);
      return launch(with_results(map, own), Lanes::AcrossItems);
    });
  }

  Region total(const Map& map, Expr reduction, const Exprs& results) {
    // In a short loop, the host sums a short stretch sooner than it could launch a kernel.
    constexpr double kLittleWork = 1 << 16;
    const Expr is_little =
        is_in_short_loop_ && !machine_.is_gpu() ? work_of(reduction) < kLittleWork : pool_.boolean(false);
    return choose_version(
        function_, site_, results, is_little, [&](const Exprs& own) { return Region{{with_results(map, own), site_}}; },
        [&](const Exprs& own) { return in_chunks(with_results(map, own), Lanes::WithinItem); });
  }

  Region kernels_for(const Map& map) {
    if (is_reshape(map)) return Region{{Reshape{map.outputs[0].result, map.outputs[0].value[0]}, site_}};
    const Exprs reductions = outer_reductions(map);
    Exprs results;
    for (const Output& output : map.outputs) results.push_back(output.result);
    if (reductions.empty()) return element_by_element(map, results);
    if (map.axes.empty()) return total(map, reductions[0], results);
    Kernel trial = kernel_for(function_, map, site_);
    Expr span = span_for_lanes(trial, machine_.is_gpu());
    if (span && !is_independent(span, {trial.counters.begin(), trial.counters.end()})) span = {};
    const Expr longest = std::ranges::max(reductions, {}, [](Expr e) { return e[0][0]->range.high; });
    const bool is_beside_longer = span && span->range.high < machine_.shortest_span() &&
                                  longest[0][0]->range.high >= machine_.shortest_span() &&
                                  !has_reduction(longest[1], [&](Expr extent) { return extent == span; });
    if (machine_.is_gpu() && is_beside_longer) span = {};
    Expr is_short = (span ? span : longest[0][0]) < machine_.shortest_span();
    if (machine_.is_gpu() && !span) is_short = is_short | is_one_chunk_across(map, reductions);
    if (is_seldom_short_ && !is_short.is(1)) is_short = pool_.boolean(false);
    const Version as_long = [&](const Exprs& own) { return long_reductions(map, span, own); };
    // Lanes within an item must combine their parts, which costs as much as some hundreds of terms.
    constexpr double kModerateSpan = 512;
    const Expr transposes = span && trial.counters.size() > 1 ? pays_to_transpose(trial) & (span < kModerateSpan) &
                                                                    (trial.extents[0] >= machine_.vector_bytes())
                                                              : pool_.boolean(false);
    const Version transposed = [&](const Exprs& own) {
      return transposing_first(launch(with_results(map, own), Lanes::AcrossItems));
    };
    const Version staged = [&](const Exprs& own) { return launch(with_results(map, own), Lanes::AcrossItems, span); };
    const Version usual = [&](const Exprs& own) {
      return choose_version(function_, site_, own, is_short, staged, as_long);
    };
    if (machine_.is_gpu()) return spreading_few_points(map, longest, span, results, usual);
    return choose_version(function_, site_, results, transposes, transposed, usual);
  }

  // A GPU thread is slow, so where there are few points, none should have a whole reduction to itself.
  Region spreading_few_points(const Map& map, Expr reduction, Expr span, const Exprs& results, const Version& usual) {
    constexpr double kFewPoints = 4096;
    constexpr double kFewTerms = 1 << 19;
    const Expr extent = reduction[0][0];
    if (is_rare_ || is_seldom_short_ || is_nested(reduction) != static_cast<bool>(span) || span == extent)
      return usual(results);
    const Expr points = scalar::product(pool_, extents_of(map));
    const Expr pays = (points <= kFewPoints) & (extent >= machine_.shortest_span()) &
                      (span ? span < machine_.shortest_span() : points * extent <= kFewTerms);
    const Version spread = [&](const Exprs& own) {
      return span ? after_inner_reductions(with_results(map, own), Lanes::AcrossItems)
                  : launch(with_results(map, own), Lanes::WithinItem, extent);
    };
    return choose_version(function_, site_, results, pays, spread, usual);
  }

  Function& function_;
  Machine machine_;
  Pool& pool_;
  int site_ = 0;
  bool is_in_short_loop_ = false;
  bool is_rare_ = false;
  bool is_seldom_short_ = false;
};

}  // namespace

void form_kernels(Function& function, const Machine& machine) {
  KernelFormer(function, machine).run(function.body, count_launches(function.body) > 0);
}

}  // namespace matfuse::plan
