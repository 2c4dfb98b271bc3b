#include "plan/chunking.hpp"

#include <algorithm>

#include "graph/tensor.hpp"
#include "graph/traverse.hpp"
#include "plan/access.hpp"
#include "plan/costs/cost.hpp"
#include "plan/map_kernel.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

struct Chunks {
  Expr count;
  Expr length;
};

Expr inner_reduction(Expr body) {
  Expr found;
  scalar::walk(body, [&](Expr e) {
    if (e.is(Kind::Reduce) && e[0][0]->levels == 0) found = e;
    return !e.is(Kind::Reduce) && (e->traits & scalar::kReduces) != 0;
  });
  return found;
}

Expr inner_length(Expr body) {
  const Expr inner = inner_reduction(body);
  return inner ? max(inner[0][0], 1) * inner_length(inner[1]) : body.pool().integer(1);
}

Chunks cut(const Machine& machine, const Map& map, Expr reduction, bool lanes_across) {
  const Expr extent = reduction[0][0];
  const Expr inner = inner_length(reduction[1]);
  const Expr points = max(scalar::product(extent.pool(), extents_of(map)), 1);
  Expr wanted = ceil_quot(like(extent, machine.wanted_items(lanes_across)), points);
  constexpr double kMostForEachPoint = 256;
  if (!map.axes.empty() && !(machine.is_gpu() && lanes_across)) wanted = min(wanted, like(wanted, kMostForEachPoint));
  // Each line costs a GPU's team a merge, however short it is.
  const double shortest = machine.shortest_chunk(lanes_across || (machine.is_gpu() && !inner.is(1)));
  const Expr count = max(min(wanted, quot(extent * inner, like(extent, shortest))), 1);
  // Whole vectors in each chunk, where the lanes run along it.
  const double granule = lanes_across || !inner.is(1) ? 1 : 64;
  const Expr length = max(ceil_quot(ceil_quot(extent, count), like(extent, granule)), 1) * granule;
  return {max(min(ceil_quot(extent, length), wanted), 1), length};
}

class Chunker {
 public:
  Chunker(Function& function, const Map& map, Chunks chunks, Expr index)
      : function_(function), pool_(*function.pool), map_(map), chunks_(chunks), index_(index) {
    Exprs extents = extents_of(map);
    extents.push_back(chunks.count);
    partials_.axes = pool_.axes(extents);
  }

  /// The expression that gives `reduction` from its partial results.
  Expr combined(Expr reduction) {
    const Reducer reducer = reduction.reducer();
    const Expr array = partial(reducer, reduction[1]);
    if (!gives_position(reducer)) return across_chunks(reducer, array);
    const Expr extremes = partial(reducer == Reducer::ArgMin ? Reducer::Min : Reducer::Max, reduction[1]);
    return at_chunk(array, across_chunks(reducer, extremes));
  }

  Map take() { return std::move(partials_); }

 private:
  Expr at_chunk(Expr array, Expr chunk) const {
    Exprs indices = map_.axes;
    indices.push_back(chunk);
    return read(array, indices);
  }

  Expr across_chunks(Reducer reducer, Expr array) const {
    return reduce(reducer, chunks_.count, (1U << map_.axes.size()) - 1,
                  [&](Expr chunk) { return at_chunk(array, chunk); });
  }

  Expr partial(Reducer reducer, Expr body) {
    const Expr first = partials_.axes.back() * chunks_.length;
    Expr value =
        reduce(reducer, min(chunks_.length, index_[0] - first), (1U << partials_.axes.size()) - 1, [&](Expr k) {
          Exprs values(index_.level() + 1);
          values.back() = first + k;
          return substitute_indices(body, values);
        });
    if (gives_position(reducer)) value = value + first;
    if (const auto same = std::ranges::find(partials_.outputs, value, &Output::value); same != partials_.outputs.end())
      return same->result;
    const Expr array =
        pool_.symbol(value.type(), extents_of(partials_), gives_position(reducer) ? index_->range : value->range);
    array.symbol().strides = view::dense_strides(extents_of(map_), function_.order);
    array.symbol().strides.push_back(scalar::product(pool_, extents_of(map_)));
    partials_.outputs.push_back({array, {}, partials_.axes, value});
    return array;
  }

  Function& function_;
  Pool& pool_;
  const Map& map_;
  Chunks chunks_;
  Expr index_;
  Map partials_;
};

// The last chunk is shorter, and the lanes of a vector must all loop equally often.
void keep_chunks_out_of_lanes(Kernel& kernel, Expr chunk_count) {
  if (kernel.lanes != Lanes::AcrossItems || kernel.extents.empty() || kernel.extents[0] != chunk_count) return;
  if (kernel.counters.size() == 1) kernel.lanes = Lanes::WithinItem;
  std::ranges::rotate(kernel.counters, kernel.counters.begin() + 1);
  std::ranges::rotate(kernel.extents, kernel.extents.begin() + 1);
  kernel.is_tiled = false;
}

}  // namespace

Exprs outer_reductions(const Map& map) {
  Exprs reductions;
  ExprSet seen;
  const std::function<bool(Expr)> enter = [&](Expr e) {
    if (e.is(Kind::Reduce) && e[0][0]->levels == 0) reductions.push_back(e);
    if (e.is(Kind::Cond)) scalar::walk(e[0], seen, enter);
    return !e.is(Kind::Reduce) && !e.is(Kind::Cond) && (e->traits & scalar::kReduces) != 0;
  };
  for (const Output& output : map.outputs) scalar::walk(output.value, seen, enter);
  return reductions;
}

bool has_reduction(Expr value, const std::function<bool(Expr)>& test) {
  bool found = false;
  scalar::walk(value, [&](Expr e) {
    found |= e.is(Kind::Reduce) && test(e[0][0]);
    return (e->traits & scalar::kReduces) != 0;
  });
  return found;
}

Map take_inner_reductions(Function& function, Map& map) {
  const std::uint32_t axes = (1U << map.axes.size()) - 1;
  bool hides_axis = false;
  for (const Output& output : map.outputs) {
    scalar::walk(output.value, [&](Expr e) {
      hides_axis |= e.is(Kind::Reduce) && (e[0]->levels & axes) != 0;
      return (e->traits & scalar::kReduces) != 0;
    });
  }
  Map inner{map.axes, {}};
  ExprSet seen;
  scalar::Rewriter rewriter;
  const std::function<bool(Expr)> enter = [&](Expr e) {
    if (e.is(Kind::Cond)) scalar::walk(e[0], seen, enter);
    if (!e.is(Kind::Reduce) || (e->levels & ~axes) != 0)
      return !e.is(Kind::Cond) && (e->traits & scalar::kReduces) != 0;
    if (e[0][0]->levels != 0 || e[0][0]->range.high <= kMostInRegisters) return false;
    const Expr array = function.pool->symbol(e.type(), extents_of(map), e->range);
    array.symbol().strides = view::dense_strides(extents_of(map), function.order);
    inner.outputs.push_back({array, {}, map.axes, e});
    rewriter.replace(e, read(array, map.axes));
    return false;
  };
  for (const Expr reduction : hides_axis ? Exprs() : outer_reductions(map)) scalar::walk(reduction[1], seen, enter);
  for (Output& output : map.outputs) output.value = rewriter(output.value);
  return inner;
}

void reduce_in_chunks(Function& function, const Machine& machine, Map& map, Lanes lanes, int site, Region& kernels) {
  ExprMap<Expr> combined;
  for (Exprs pending = outer_reductions(map); !pending.empty();) {
    const Expr index = pending[0][0];
    const Expr line = inner_reduction(pending[0][1]);
    const Chunks chunks = cut(machine, map, pending[0], lanes == Lanes::AcrossItems);
    // Named, so that the arithmetic of offsets does not look inside them.
    const auto named = [&](Expr value, const char* name) {
      if (value.is(Kind::Constant)) return value;
      const Expr symbol = function.pool->symbol(
          Element::I64, {}, {1, std::min(value->range.high, static_cast<double>(abi::kMaxExtent))}, name);
      kernels.push_back({fill(symbol, value), site});
      return symbol;
    };
    const Expr count = named(chunks.count, "chunks");
    const Expr length = named(chunks.length, "chunk_length");
    Chunker chunker(function, map, {count, length}, index);
    std::erase_if(pending, [&](Expr reduction) {
      return reduction[0] == index && (combined[reduction] = chunker.combined(reduction));
    });
    Kernel kernel = kernel_for(function, chunker.take(), site);
    kernel.lanes = lanes;
    keep_chunks_out_of_lanes(kernel, count);
    if (kernel.lanes == Lanes::WithinItem) {
      const Expr span = span_for_lanes(kernel, machine.is_gpu());
      // A chunk of long lines may hold only a few.
      const Expr usual =
          machine.is_gpu() && line && line[0][0]->range.high >= machine.shortest_span() ? line[0][0] : length;
      kernel.span = span && is_independent(span, {kernel.counters.begin(), kernel.counters.end()}) ? span : usual;
    }
    kernels.push_back({std::move(kernel), site});
  }
  // Only the outermost occurrences are replaced: inside another reduction, equal text may mean other indices.
  ExprMap<Expr> done = std::move(combined);
  const std::function<Expr(Expr)> replace = [&](Expr e) {
    if (done.contains(e)) return done[e];
    if (e.is(Kind::Reduce) || (e->traits & scalar::kReduces) == 0) return e;
    Exprs operands;
    for (const Expr operand : e->operands) operands.push_back(replace(operand));
    return done[e] = rebuild(e, operands);
  };
  for (Output& output : map.outputs) output.value = replace(output.value);
}

}  // namespace matfuse::plan
