#include "loop/gpu/scan_staging.hpp"

#include "graph/traverse.hpp"
#include "plan/access.hpp"
#include "view/layout.hpp"

namespace matfuse::loop {
namespace {

using graph::Kind;

// The most that a thread's registers may hold of the next tile.
constexpr int kMostWords = 96;

class Stager {
 public:
  Stager(graph::Kernel& kernel, graph::Loop& loop)
      : loop_(loop),
        first_line_(kernel.counters[0]),
        counters_(kernel.counters.begin(), kernel.counters.end()),
        changing_(graph::symbols_defined(kernel.body)) {
    changing_.erase(loop.counter);
    const std::function<bool(Expr)> enter = [&](Expr e) {
      if (e.is(Kind::Cond)) scalar::walk(e[0], certain_, enter);
      return !e.is(Kind::Cond);
    };
    for (const Expr value : values_in(loop.body)) scalar::walk(value, certain_, enter);
    graph::for_each_node(loop.body, [&](Expr e) {
      if (e.is(Kind::Read)) add_read(e);
    });
    for (const graph::Statement& statement : loop.body) {
      const auto* map = statement.as<graph::Map>();
      for (std::size_t k = 0; map != nullptr && k < map->outputs.size(); ++k) add_output(map->outputs[k]);
    }
  }

  Staging staging;

 private:
  std::optional<Staged> staged(Expr array, Expr offset) const {
    const auto course = offset->traits == 0 ? as_affine(offset, loop_.counter) : std::nullopt;
    if (!course || graph::mentions_any(offset, changing_) || graph::mentions_any(course->slope, counters_)) return {};
    if (!graph::mentions_any(offset, counters_)) return Staged{array, offset, *course, Along::CommonSteps};
    const bool is_crosswise = plan::stride_along(offset, loop_.counter) == plan::Stride::Unit &&
                              plan::stride_along(offset, first_line_) != plan::Stride::Unit;
    return Staged{array, offset, *course, is_crosswise ? Along::Steps : Along::Lines};
  }

  void add_read(Expr e) {
    const bool is_certain = certain_.contains(e);
    if (!mentions(e, loop_.counter)) {
      if (is_certain && !graph::mentions_any(e, changing_)) staging.invariant.push_back(e);
      return;
    }
    std::optional<Staged> found = staged(e[0], e[1]);
    const int more = found && found->along != Along::CommonSteps ? std::max(size_of(e.type()) / kWordBytes, 1) : 0;
    if (!found || (!is_certain && !view::is_dense(e[0])) || (staging.words + more) * kSmallestShare > kMostWords)
      return;
    found->held = e;
    found->may_be_outside = !is_certain;
    staging.words += more;
    staging.reads.push_back(*found);
  }

  void add_output(const graph::Output& output) {
    std::optional<Staged> found = output.result.is_array() ? staged(output.result, output.at[0]) : std::nullopt;
    if (!found) return staging.others.outputs.push_back(output);
    found->stored = output.value;
    found->held = source_of(output.value);
    staging.writes.push_back(*found);
  }

  // The innermost part of which the value is a function. The threads that store it do the rest, off the line's path.
  Expr source_of(Expr value) const {
    graph::ExprSet varying = changing_;
    varying.insert(counters_.begin(), counters_.end());
    varying.insert(loop_.counter);
    Expr source = value;
    scalar::walk(value, [&](Expr e) {
      if (!certain_.contains(e) || e.is_array() || !graph::mentions_any(e, changing_)) return false;
      scalar::Rewriter without;
      without.replace(e, e.pool().symbol(e.type()));
      if (e->depth < source->depth && size_of(e.type()) <= std::max(size_of(value.type()), kWordBytes) &&
          !graph::mentions_any(without(value), varying))
        source = e;
      return value->depth - e->depth < kDeepestSearch;
    });
    return source;
  }

  static constexpr std::uint32_t kDeepestSearch = 8;

  graph::Loop& loop_;
  Expr first_line_;
  graph::ExprSet counters_;
  graph::ExprSet changing_;
  graph::ExprSet certain_;
};

}  // namespace

Staging stage_scan(graph::Kernel& kernel, graph::Loop& loop) { return Stager(kernel, loop).staging; }

}  // namespace matfuse::loop
