#include "plan/slices/staging.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/access.hpp"
#include "scalar/polynomial.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

class Stager {
 public:
  Stager(Kernel& kernel, Expr span)
      : counter_(kernel.counters[0]), axis_(span.pool().index(0, span)), inner_(symbols_defined(kernel.body)) {
    for (const KernelResult& result : kernel.results) inner_.erase(result.array);
  }

  void run(Region& region, ExprMap<Expr> staged) {
    for (auto at = region.begin(); at != region.end(); ++at) {
      auto* loop = at->as<Loop>();
      if (loop != nullptr && loop->trips && is_independent(loop->trips, inner_) && !is_left_early(*loop)) {
        inner_.erase(loop->counter);
        run(loop->body, staged);
      }
      auto* map = at->as<Map>();
      if (map == nullptr) continue;
      Region stores;
      for (Output& output : map->outputs) {
        for (const Expr element : unconditional_reads(output.value)) {
          const Expr slice = as_slice(element);
          if (!slice || staged.contains(slice)) continue;
          staged[slice] = new_local(slice);
          region.insert(at, {Map{{axis_}, {{staged[slice], {}, {axis_}, slice}}, false, true}, at->site});
        }
        output.value = scalar::Rewriter([&](Expr e) {
          const Expr slice = as_slice(e);
          return slice && staged.contains(slice) ? read(staged[slice], {index_in(e)}) : e;
        })(output.value);
        const Expr slice =
            map->axes == Exprs{axis_} && !output.base ? as_slice(read(output.result, output.at)) : Expr();
        if (!slice) continue;
        const Expr local = staged[slice] = new_local(slice);
        stores.push_back({Map{{axis_}, {{output.result, {}, output.at, read(local, {axis_})}}, false, true}, at->site});
        output = {local, {}, {axis_}, output.value};
      }
      const auto count = std::ssize(stores);
      region.splice(std::next(at), stores);
      std::advance(at, count);
    }
  }

 private:
  Expr index_in(Expr read) const { return read.pool().index(std::countr_zero(read->levels), axis_[0]); }

  // The same read along our own axis, if it covers a contiguous slice of each item's.
  Expr as_slice(Expr e) const {
    if (!e.is(Kind::Read) || std::popcount(e->levels) != 1 || e.type() == Element::Bool || mentions_any(e, inner_) ||
        std::ranges::count(e->operands, index_in(e)) != 1)
      return {};
    Exprs indices(index_in(e).level() + 1);
    indices.back() = axis_;
    const Expr slice = substitute_indices(e, indices);
    const Expr offset = view::offset_of(slice);
    const auto along = offset->traits == 0 ? as_affine(offset, axis_) : std::nullopt;
    const bool fits = along && along->slope.is(1) && as_affine(along->base, counter_) &&
                      stride_along(offset, counter_) == Stride::Other;
    return fits ? slice : Expr();
  }

  Expr new_local(Expr slice) {
    constexpr double kLargestBlock = 16;
    const Expr room = ceil_quot(axis_[0], like(axis_, kLargestBlock)) * kLargestBlock;
    const Expr local = slice.pool().symbol(slice.type(), {room}, slice->range);
    local.symbol().strides = {like(room, 1)};
    inner_.insert(local);
    return local;
  }

  Expr counter_;
  Expr axis_;
  ExprSet inner_;
};

}  // namespace

void stage_slices(Kernel& kernel, Expr span) {
  // Shorter ones are loaded and stored interleaved.
  constexpr double kShortestStaged = 5;
  if (!kernel.counters.empty() && span->levels == 0 && span->range.high >= kShortestStaged)
    Stager(kernel, span).run(kernel.body, {});
}

}  // namespace matfuse::plan
