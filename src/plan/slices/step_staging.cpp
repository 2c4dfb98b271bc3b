#include "plan/slices/step_staging.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/access.hpp"
#include "scalar/polynomial.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr double kGranule = 16;
constexpr double kLongestBlock = 256;
constexpr double kBytesPerItem = 32768;

// The index of a map or a reduction that a read depends on.
Expr index_in(Expr read) {
  Expr index;
  scalar::walk(read, [&](Expr e) {
    if (e.is(Kind::Index)) index = e;
    return e->levels != 0 && !index;
  });
  return index;
}

class StepStager {
 public:
  StepStager(Function& function, Kernel& kernel, Loop& loop)
      : function_(function),
        pool_(*function.pool),
        item_(kernel.counters[0]),
        loop_(loop),
        inner_(symbols_defined(kernel.body)) {
    for (const KernelResult& result : kernel.results) inner_.insert(result.array);
    inner_.erase(loop.counter);
    // What follows a check or a branch may be out of range ahead of it.
    for (Statement& statement : loop.body) {
      const auto* map = statement.as<Map>();
      if (map == nullptr) break;
      for (const Output& output : map->outputs) collect(output.value);
    }
    ExprSet of_items = inner_;
    of_items.insert(kernel.counters.begin(), kernel.counters.end());
    if (!is_independent(loop.trips, of_items)) reads_.clear();
  }

  bool pays() const { return !reads_.empty(); }

  Loop in_blocks(int site) {
    Expr bytes = pool_.integer(0);
    for (const Expr read : reads_)
      bytes = bytes + (read->levels != 0 ? index_in(read)[0] : pool_.integer(1)) * size_of(read.type());
    const Expr length =
        max(min(quot(like(bytes, kBytesPerItem / kGranule), max(bytes, 1)), kLongestBlock / kGranule), 1) * kGranule;
    const Expr blocks = ceil_quot(loop_.trips, length);
    Loop outer{.label = function_.label_count++,
               .counter = pool_.counter(blocks),
               .trips = blocks,
               .initial = loop_.initial,
               .results = loop_.results};
    const Expr first = outer.counter * length;
    const Expr steps = min(loop_.trips - first, length);
    const Expr step = pool_.counter(steps);

    ExprMap<Expr> locals;
    for (const Expr read : reads_) locals[read] = stage(read, first, steps, length, outer.body, site);
    scalar::Rewriter staged([&](Expr e) {
      const auto local = e.is(Kind::Read) && std::popcount(e->levels) <= 1 ? locals.find(canonical(e)) : locals.end();
      return local == locals.end() ? e : read(local->second, e->levels != 0 ? Exprs{step, index_in(e)} : Exprs{step});
    });
    rewrite_operands(loop_.body, staged);
    scalar::Rewriter counted;
    counted.replace(loop_.counter, first + step);
    rewrite(loop_.body, counted);

    Loop inner = std::move(loop_);
    inner.counter = step;
    inner.trips = steps;
    for (std::size_t slot = 0; slot < inner.carried.size(); ++slot) {
      outer.carried.push_back(inner.initial[slot] = clone_symbol(inner.carried[slot]));
      inner.results[slot] = clone_symbol(inner.results[slot]);
    }
    const Exit next{outer.label, inner.results};
    outer.body.push_back({std::move(inner), site});
    outer.body.push_back({next, site});
    return outer;
  }

 private:
  // Its index is at level 1, which leaves level 0 for the steps.
  Expr canonical(Expr read) const {
    if (read->levels == 0) return read;
    const Expr index = index_in(read);
    Exprs indices(index.level() + 1);
    indices.back() = pool_.index(1, index[0]);
    return substitute_indices(read, indices);
  }

  // Locals of this extent are known to fit in the cache.
  bool is_modest(Expr extent) const {
    constexpr double kLongest = 512;
    const auto has_it = [&](Expr carried) {
      return carried.is_array() && std::ranges::count(extents_of(carried), extent) > 0;
    };
    return extent->levels == 0 && !mentions(extent, loop_.counter) &&
           (extent->range.high <= kLongest || std::ranges::any_of(loop_.carried, has_it));
  }

  bool is_worth_staging(Expr e) const {
    if (size_of(e.type()) < 4 || std::popcount(e->levels) > 1 || e[0].symbol().home || mentions_any(e, inner_) ||
        (e->levels != 0 && (!is_modest(index_in(e)[0]) || mentions(index_in(e)[0], item_))))
      return false;
    const Expr offset = view::offset_of(e);
    const auto along = offset->traits == 0 ? as_affine(offset, loop_.counter) : std::nullopt;
    const auto across = along && along->slope.is(1) ? as_affine(along->base, item_) : std::nullopt;
    return across && across->slope->levels == 0 && across->slope->range.high >= kGranule &&
           stride_along(offset, item_) == Stride::Other;
  }

  void collect(Expr value) {
    for (const Expr e : unconditional_reads(value)) {
      if (is_worth_staging(e) && std::ranges::count(reads_, canonical(e)) == 0) reads_.push_back(canonical(e));
    }
  }

  Expr stage(Expr read, Expr first, Expr steps, Expr length, Region& region, int site) {
    Exprs axes{pool_.index(0, steps)};
    Exprs extents{length};
    if (read->levels != 0) axes.push_back(index_in(read)), extents.push_back(axes.back()[0]);
    const Expr local = pool_.symbol(read.type(), extents, read->range);
    local.symbol().strides = view::dense_strides(extents, Layout::ColumnMajor);
    region.push_back(
        {Map{axes, {{local, {}, axes, substitute(read, loop_.counter, first + axes[0])}}, false, true}, site});
    return local;
  }

  Function& function_;
  Pool& pool_;
  Expr item_;
  Loop& loop_;
  ExprSet inner_;
  Exprs reads_;
};

}  // namespace

void stage_steps(Function& function, Kernel& kernel) {
  if (kernel.counters.empty() || kernel.lanes != Lanes::AcrossItems || kernel.span || kernel.is_rare) return;
  for (Statement& statement : kernel.body) {
    if (statement.as<Map>() != nullptr) continue;
    auto* loop = statement.as<Loop>();
    if (loop == nullptr || !loop->trips || is_left_early(*loop) || !outward_exits(statement).empty()) return;
    if (loop->trips->range.high < kGranule) continue;
    if (StepStager stager(function, kernel, *loop); stager.pays()) *loop = stager.in_blocks(statement.site);
  }
}

}  // namespace matfuse::plan
