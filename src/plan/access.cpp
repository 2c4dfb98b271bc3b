#include "plan/access.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "scalar/polynomial.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

void collect(Expr value, const Exprs& loops, std::vector<Access>& accesses) {
  scalar::walk(value, [&](Expr e) {
    if (e.is(Kind::Read)) accesses.push_back({e[0], view::offset_of(e), loops});
    if (!e.is(Kind::Reduce)) return (e->traits & scalar::kReads) != 0;
    Exprs inner = loops;
    std::erase_if(inner, [&](Expr loop) { return loop.level() == e[0].level(); });
    inner.push_back(e[0]);
    collect(e[1], inner, accesses);
    return false;
  });
}

// An access that moves with more loops touches more memory.
int importance(const Access& access, const Exprs& counters) {
  const auto moving = std::popcount(access.offset->levels) +
                      std::ranges::count_if(counters, [&](Expr c) { return mentions(access.offset, c); });
  return 1 << std::min<int>(2 * static_cast<int>(moving), 16);
}

int vote(const Access& access, Expr variable, const Exprs& counters) {
  const Stride stride = stride_along(access.offset, variable);
  return stride == Stride::None ? 0 : importance(access, counters) * (stride == Stride::Unit ? 1 : -1);
}

// Local arrays are laid out to suit the lanes, so they have no say.
std::vector<Access> shared_accesses(Kernel& kernel) {
  ExprSet locals;
  for_each_statement(kernel.body, [&](Statement& statement) {
    for_each_result(statement, [&](Expr& e) { locals.insert(e); });
    for_each_parameter(statement, [&](Expr& e) { locals.insert(e); });
  });
  for (const KernelResult& result : kernel.results) locals.erase(result.array);
  std::erase_if(locals, [](Expr array) { return static_cast<bool>(array.symbol().home); });
  std::vector<Access> accesses = accesses_in(kernel.body);
  std::erase_if(accesses, [&](const Access& access) { return locals.contains(access.array); });
  return accesses;
}

}  // namespace

std::vector<Access> accesses_in(Region& region) {
  std::vector<Access> accesses;
  for_each_statement(region, [&](Statement& statement) {
    const auto* map = statement.as<Map>();
    if (map == nullptr) return;
    for (const Output& output : map->outputs) {
      if (output.result.is_array())
        accesses.push_back({output.result, view::offset_of(output.result, output.at), map->axes});
      collect(output.value, map->axes, accesses);
    }
  });
  return accesses;
}

Stride stride_along(Expr offset, Expr variable) {
  if (!mentions(offset, variable)) return Stride::None;
  const auto line = as_affine(offset, variable);
  return line && line->slope->range.within({-1, 1}) ? Stride::Unit : Stride::Other;
}

bool is_reshape(const Map& map) {
  const Output& output = map.outputs[0];
  if (map.outputs.size() != 1 || output.base || output.result.symbol().home || is_let(map) ||
      !output.value.is(Kind::Read))
    return false;
  const Expr source = output.value[0];
  return (view::is_dense(source, Layout::ColumnMajor) || view::is_dense(source, Layout::RowMajor)) &&
         element_count(source) == element_count(output.result) &&
         view::offset_of(output.value) == view::offset_of(output.result, output.at);
}

void order_counters(Kernel& kernel, Layout order) {
  Exprs& counters = kernel.counters;
  if (order == Layout::RowMajor) std::ranges::reverse(counters);
  const std::vector<Access> accesses = shared_accesses(kernel);
  const auto promote = [&](std::size_t position, auto score) {
    const auto best = std::max_element(counters.begin() + static_cast<std::ptrdiff_t>(position), counters.end(),
                                       [&](Expr a, Expr b) { return score(a) < score(b); });
    std::rotate(counters.begin() + static_cast<std::ptrdiff_t>(position), best, best + 1);
    return score(counters[position]);
  };
  if (counters.size() > 1) {
    promote(0, [&](Expr counter) {
      int total = 0;
      for (const Access& access : accesses) total += vote(access, counter, counters);
      return total;
    });
    kernel.is_tiled = 0 < promote(1, [&](Expr counter) {
                        return std::ranges::count_if(accesses, [&](const Access& access) {
                          return access.loops.empty() && stride_along(access.offset, counters[0]) == Stride::Other &&
                                 stride_along(access.offset, counter) == Stride::Unit;
                        });
                      });
  }
  kernel.extents.clear();
  for (const Expr counter : counters) kernel.extents.push_back(counter.symbol().bound);
}

Expr span_for_lanes(Kernel& kernel, bool takes_pairs) {
  const std::vector<Access> accesses = shared_accesses(kernel);
  const auto is_strided_across = [&](const Access& access) {
    return access.offset->levels != 0 && stride_along(access.offset, kernel.counters[0]) == Stride::Other;
  };
  if (!kernel.counters.empty() && std::ranges::none_of(accesses, is_strided_across)) return {};
  Exprs spans;
  ExprMap<int> votes;
  for (const Access& access : accesses) {
    for (const Expr loop : access.loops) {
      if (!votes.contains(loop[0])) spans.push_back(loop[0]);
      const auto line = takes_pairs ? as_affine(access.offset, loop) : std::nullopt;
      votes[loop[0]] +=
          line && line->slope.is(2) ? importance(access, kernel.counters) : vote(access, loop, kernel.counters);
    }
  }
  const auto best = std::ranges::max_element(spans, {}, [&](Expr span) { return votes[span]; });
  return best != spans.end() && (votes[*best] > 0 || kernel.counters.empty()) ? *best : Expr();
}

}  // namespace matfuse::plan
