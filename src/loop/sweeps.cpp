// The loops of maps and reductions.
#include <algorithm>

#include "base/rebind.hpp"
#include "graph/tensor.hpp"
#include "loop/emitter.hpp"
#include "loop/gpu/team.hpp"
#include "loop/lanes.hpp"
#include "plan/access.hpp"
#include "plan/costs/cost.hpp"
#include "scalar/rewrite.hpp"
#include "view/layout.hpp"

namespace matfuse::loop {
namespace {

using graph::Kind;

Exprs bodies_of(const Exprs& reductions) {
  Exprs bodies;
  for (const Expr reduction : reductions) bodies.push_back(reduction[1]);
  return bodies;
}

bool is_float_sum(Expr reduction) { return reduction.reducer() == scalar::Reducer::Sum && is_float(reduction.type()); }

// The pairs of a term that is a product, or a chain of multiply-adds that starts with one. Otherwise none.
Exprs factors_of(Expr term) {
  if (!term.is(Op::MulAdd) || (term->traits & scalar::kReduces) != 0)
    return term.is(Op::Mul) ? term->operands : Exprs();
  Exprs factors = factors_of(term[2]);
  if (!factors.empty()) factors.insert(factors.end(), {term[0], term[1]});
  return factors;
}

bool may_end_early(Expr reduction) {
  const bool is_logical = reduction.reducer() == scalar::Reducer::Any || reduction.reducer() == scalar::Reducer::All;
  return is_logical && reduction.type() == Element::Bool && (reduction->traits & scalar::kChecks) == 0;
}

// How well lanes along `index` would suit the reads in `bodies`.
int contiguity(Expr index, const Exprs& bodies) {
  int score = 0;
  graph::ExprSet seen;
  for (const Expr body : bodies) {
    scalar::walk(body, seen, [&](Expr e) {
      if (e.is(Kind::Read) && mentions(e, index))
        score += plan::stride_along(e[1], index) == plan::Stride::Unit ? 1 : -1;
      return mentions(e, index);
    });
  }
  return score;
}

// How many outputs from the first on fill neighbouring elements in turn, as real and imaginary parts do, so that one
// store serves them all. 1 if there is no such group.
int interleaved_count(std::span<const graph::Output> outputs, Value offset) {
  if (outputs[0].accumulates || offset.definition().opcode != Opcode::Ramp) return 1;
  const auto stride = Value{offset.builder, offset.definition().operands[1]}.constant();
  const std::int64_t count = stride ? stride->as_integer() : 0;
  if (count < 2 || count > std::min<std::int64_t>(Builder::kWidestInterleaving, std::ssize(outputs))) return 1;
  for (int k = 1; k < count; ++k) {
    if (outputs[k].result != outputs[0].result || !(outputs[k].at[0] - outputs[0].at[0]).is(k)) return 1;
  }
  return static_cast<int>(count);
}

}  // namespace

void Emitter::in_interior(const Interior& interior, const Action& body) {
  const Rebind current(interior_, &interior);
  body();
}

void Emitter::sweep(Expr variable, Value begin, Value end, Width width, const Interior& interior, Alignment alignment,
                    const Action& body) {
  const Variable next = b_.variable(begin);
  const auto at = [&](Value index) { with(variable, index, body); };
  if (width.wide == 1 || (width.is_heavy && interior.facts.empty()))
    return for_masked_vectors(b_, next, end, width.narrow, at);
  const auto wide_run = [&] {
    for_whole_vectors(b_, next, min(end, emit(interior.end)), width.wide,
                      [&](Value index) { with(variable, index, [&] { in_interior(interior, body); }); });
  };
  if (interior.begin.is(0) && !alignment.offset) {
    wide_run();
    return for_masked_vectors(b_, next, end, width.narrow, at);
  }
  // One loop serves the head and then the tail, which halves the code.
  const Value first = max(begin, emit(interior.begin));
  const Value is_long = end - begin >= 2 * width.wide;
  const Value skew = alignment.offset ? select(is_long, emit(alignment.offset), b_.integer(0)) : b_.integer(0);
  const int granule = std::clamp(alignment.elements, width.narrow, width.wide);
  const Variable stop = b_.variable(min(first + (-(first + skew) & (granule - 1)), end));
  b_.labelled(Opcode::Loop, [&](Value done) {
    for_masked_vectors(b_, next, stop.get(), width.narrow, at);
    b_.when(stop.get() >= end, [&] { b_.leave(done); });
    next.set(stop.get());
    wide_run();
    stop.set(end);
  });
}

// Evaluates what does not change with `levels` before the loop. The caller has made sure that the loop runs.
void Emitter::hoist(const Exprs& bodies, std::uint32_t levels) {
  Exprs invariant;
  graph::ExprSet seen;
  const std::function<bool(Expr)> find = [&](Expr e) {
    if ((e->levels & levels) == 0 && !e.is_array()) invariant.push_back(e);
    if ((e->levels & levels) != 0 && e.is(Kind::Cond)) scalar::walk(e[0], seen, find);
    return (e->levels & levels) != 0 && !e.is(Kind::Cond) && !e.is(Kind::Reduce) && !e.is(Kind::Index);
  };
  for (const Expr body : bodies) scalar::walk(body, seen, find);
  emit_all(invariant);
}

// The lanes go to this loop unless a reduction inside it suits them better.
bool Emitter::should_share(Expr index, const Exprs& bodies) {
  constexpr double kShortestShared = 4;
  if (sharing_ == Sharing::Nobody || (sharing_ == Sharing::VectorLanes && index[0]->range.high < kShortestShared))
    return false;
  if (is_team() && team().holds(index)) return true;
  const int own = contiguity(index, bodies);
  bool is_best = true;
  for (const Expr body : bodies) {
    scalar::walk(body, [&](Expr e) {
      if (e.is(Kind::Reduce) && mentions(e, index))
        is_best &= contiguity(e[0], {e[1]}) <= own && !(is_team() && team().spans(e[0]) && !team().spans(index));
      return (e->traits & scalar::kReduces) != 0;
    });
  }
  return is_best;
}

void Emitter::emit_point(const graph::Map& map) {
  Exprs all;
  for (const graph::Output& output : map.outputs) all.push_back(output.value);
  // All loads come before any store, since a result may lie on top of an operand.
  const Values values = emit_all(all);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const graph::Output& output = map.outputs[i];
    if (!output.result.is_array()) {
      bind(output.result, values[i]);
      continue;
    }
    const auto offset_of_output = [&] {
      return element_offset(memory(output.result, abi::Access::Modify), output.at[0]);
    };
    const Value offset = b_.mask() || b_.machine().is_gpu() ? Value() : offset_of_output();
    if (const int count = offset ? interleaved_count(std::span(map.outputs).subspan(i), offset) : 1; count > 1) {
      Values parts;
      std::vector<int> order;
      for (int k = 0; k < count; ++k) parts.push_back(b_.splat(values[i + k], offset.lanes()));
      for (int k = 0; k < count * offset.lanes(); ++k) order.push_back(k % count * offset.lanes() + k / count);
      const Value all_parts = b_.shuffle(parts, order);
      store_at(output.result, output.at[0],
               b_.ramp({&b_, offset.definition().operands[0]}, b_.integer(1), all_parts.lanes()), all_parts);
      i += count - 1;
      continue;
    }
    b_.when(!is_team()           ? b_.integer(1, Element::Bool)
            : output.accumulates ? team().adds()
                                 : team().is_leader(),
            [&] {
              if (!output.accumulates) return scoped([&] { store(output.result, output.at[0], values[i]); });
              scoped([&] {
                b_.accumulate(output.combiner, memory(output.result, abi::Access::Modify).pointer, offset_of_output(),
                              values[i]);
              });
            });
  }
}

// `axes` are those still to open, the outermost last.
void Emitter::emit_axes(const graph::Map& map, Exprs axes, const Exprs& bodies) {
  if (axes.empty()) return emit_point(map);
  const Expr axis = axes.back();
  std::uint32_t levels = 0;
  for (const Expr open : axes) levels |= open->levels;
  axes.pop_back();
  hoist(bodies, levels);
  const Value extent = emit(axis[0]);
  const auto body = [&](Value index) { with(axis, index, [&] { emit_axes(map, axes, bodies); }); };
  const auto in_order = [&] { b_.for_range(b_.integer(0), extent, b_.integer(1), body); };
  // The lines of a block lie far apart.
  constexpr double kLinesAhead = 4;
  if (axes.size() == 1 && !ahead_.first) return looking_ahead(axis, kLinesAhead, in_order);
  if (!axes.empty() || !should_share(axis, bodies)) return in_order();
  const Sharing sharing = sharing_;
  const Rebind taken(sharing_, Sharing::Nobody);
  if (sharing == Sharing::VectorLanes) {
    return sweep(axis, b_.integer(0), extent, choose_width(b_.machine(), bodies), find_interior(bodies, axis, axis[0]),
                 alignment_for(map, axis), [&] { emit_point(map); });
  }
  team().share(axis, bodies, b_.integer(0), extent, body);
}

void Emitter::emit_unrolled(const graph::Map& map) {
  graph::Pool& pool = map.axes[0].pool();
  const Exprs extents = extents_of(map);
  for (std::int64_t k = 0; k < scalar::product(pool, extents).integer(); ++k) {
    const Exprs indices = view::coordinates(pool.integer(k), extents);
    graph::Map point{{}, map.outputs};
    for (graph::Output& output : point.outputs) {
      output.value = substitute_indices(output.value, indices);
      output.at[0] = substitute_indices(output.at[0], indices);
    }
    emit_point(point);
  }
}

void Emitter::emit_map(const graph::Map& map) {
  const bool synchronizes = is_team() && team().must_wait_for(map);
  if (synchronizes) team().barrier();
  if (map.axes.empty()) {
    // Vectors would make the few partial results of a reduction slower to compile, and no quicker to combine.
    const Rebind serial(sharing_, map.is_ordered && plan::is_tiny(map) ? Sharing::Nobody : sharing_);
    emit_point(map);
  } else if (map.transposes && b_.lanes() > 1) {
    emit_transposing_copy(map);
  } else if (is_unrolled(map) && !(is_team() && team().holds(map.axes[0]))) {
    emit_unrolled(map);
  } else {
    Exprs bodies;
    for (const graph::Output& output : map.outputs)
      bodies.insert(bodies.end(), {output.value, read(output.result, output.at)});
    Exprs axes = map.axes;
    if (!map.is_ordered)
      std::ranges::sort(axes, {}, [&](Expr axis) { return std::pair(-contiguity(axis, bodies), axis.level()); });
    // What is written takes part in the choice of loops, but must not be read.
    for (std::size_t i = 1; i < bodies.size(); i += 2) bodies[i] = bodies[i][1];
    Expr runs = map.axes[0].pool().boolean(true);
    for (const Expr axis : axes) runs = runs & (axis[0] > 0);
    const Rebind serial(sharing_, map.is_ordered ? Sharing::Nobody : sharing_);
    if (is_team() && team().holds(axes[0]) && axes.size() == 1) runs = like(runs, 1);
    b_.when(emit(runs), [&] { scoped([&] { emit_axes(map, axes, bodies); }); });
  }
  if (synchronizes) team().barrier();
}

Emitter::Accumulators Emitter::accumulators(const Exprs& group, int lanes) {
  Accumulators all;
  for (const Expr reduction : group) all.emplace_back(b_, reduction.reducer(), reduction[1].type(), lanes);
  return all;
}

void Emitter::accumulate(const Exprs& group, const Accumulators& into, Value index) {
  with(group[0][0], index, [&] {
    Exprs operands;
    std::vector<Exprs> factors;
    for (const Expr reduction : group) {
      const Exprs& own = factors.emplace_back(is_float_sum(reduction) ? factors_of(reduction[1]) : Exprs());
      own.empty() ? operands.push_back(reduction[1])
                  : (void)operands.insert(operands.end(), own.begin(), own.begin() + 2);
    }
    emit_all(operands);
    for (std::size_t i = 0; i < group.size(); ++i) {
      if (factors[i].empty()) into[i].add(emit(group[i][1]), index);
    }
    // The sums take turns, so that what they share need not stay in registers for long.
    for (std::size_t k = 0; k < std::ranges::max(factors, {}, &Exprs::size).size(); k += 2) {
      for (std::size_t i = 0; i < group.size(); ++i) {
        if (k < factors[i].size()) into[i].add_product(emit(factors[i][k]), emit(factors[i][k + 1]));
      }
    }
  });
}

void Emitter::reduce_in_order(const Exprs& group, const Accumulators& totals, Value begin, Value end) {
  const auto step = [&](Value index) { accumulate(group, totals, index); };
  if (b_.machine().is_gpu())
    return for_unrolled(b_, begin, end, steps_in_flight(bodies_of(group), std::max(b_.lanes(), 2)), step);
  constexpr double kStepsAhead = 8;
  bool prefetches = false;
  for (const Expr reduction : group)
    scalar::walk(reduction[1], [&](Expr e) { return !(prefetches |= e.is(Op::Ahead)); });
  looking_ahead(prefetches ? Expr() : group[0][0], kStepsAhead, [&] { b_.for_range(begin, end, b_.integer(1), step); });
}

void Emitter::reduce_range(const Exprs& group, const Accumulators& totals, Value begin, Value end, Sharing sharing) {
  const auto into = [&](const Accumulators& partials) {
    return [&](Value index) { accumulate(group, partials, index); };
  };
  const auto merge = [](const Accumulators& from, const Accumulators& to) {
    for (std::size_t i = 0; i < to.size(); ++i) to[i].merge(from[i].partial());
  };
  if (sharing == Sharing::Nobody) return reduce_in_order(group, totals, begin, end);
  if (sharing == Sharing::Team) {
    const Accumulators partials = accumulators(group, team().lanes());
    team().share(group[0][0], bodies_of(group), begin, end, into(partials));
    return merge(partials, totals);
  }
  const Width width = choose_width(b_.machine(), bodies_of(group));
  const Accumulators narrow = accumulators(group, width.narrow);
  const Variable next = b_.variable(begin);
  if (width.wide > width.narrow && group[0][0][0]->range.high >= width.wide) {
    b_.when(end - begin >= width.wide, [&] {
      const Accumulators wide = accumulators(group, width.wide);
      for_whole_vectors(b_, next, end, width.wide, into(wide));
      merge(wide, narrow);
    });
  }
  if (group[0][0][0].is(width.narrow)) {
    b_.with_lanes(width.narrow, {}, [&] { accumulate(group, narrow, b_.ramp(begin, b_.integer(1), width.narrow)); });
  } else {
    for_masked_vectors(b_, next, end, width.narrow, into(narrow));
  }
  merge(narrow, totals);
}

void Emitter::emit_reductions(const Exprs& group) {
  const Expr index = group[0][0];
  const bool is_shared = should_share(index, bodies_of(group));
  const Accumulators totals = accumulators(group, b_.lanes());
  const Value extent = emit(index[0]);
  // A long sum of singles goes in blocks, so that no accumulator grows far beyond its terms. So does a search, which
  // can end after any block.
  const bool is_search = !b_.machine().is_gpu() && std::ranges::all_of(group, may_end_early);
  const double shared_block = is_search ? 1024 : is_team() ? 1 << 18 : 16384;
  const double block = is_shared ? shared_block : is_search ? 16 : 256;
  const bool is_held = is_team() && team().holds(index);
  const bool is_blocked =
      !is_held && index[0]->range.high > block &&
      (is_search || std::ranges::any_of(group, [](Expr e) { return is_float_sum(e) && e.type() == Element::F32; }));
  const auto run = [&] {
    hoist(bodies_of(group), 1U << index.level());
    const Sharing sharing = is_shared ? sharing_ : Sharing::Nobody;
    const Rebind taken(sharing_, is_shared ? Sharing::Nobody : sharing_);
    if (!is_blocked) return reduce_range(group, totals, b_.integer(0), extent, sharing);
    b_.labelled(Opcode::Block, [&](Value end) {
      b_.for_range(b_.integer(0), extent, b_.real(Element::I64, block), [&](Value begin) {
        const Accumulators partials = accumulators(group, b_.lanes());
        reduce_range(group, partials, begin, min(begin + block, extent), sharing);
        Value is_open = b_.integer(0, Element::Bool);
        for (std::size_t i = 0; i < group.size(); ++i) {
          totals[i].merge(partials[i].partial());
          if (is_search)
            is_open = is_open | (group[i].reducer() == scalar::Reducer::All ? totals[i].result() : ~totals[i].result());
        }
        if (is_search) b_.when(~b_.any(b_.mask() ? is_open & b_.mask() : is_open), [&] { b_.leave(end); });
      });
    });
  };
  const auto in_loops = [&] {
    scoped([&] { b_.when(is_held ? b_.integer(1, Element::Bool) : emit(index[0] > 0), run); });
  };
  const Value steps = is_shared ? Value() : known_steps(index[0]);
  const auto unrolled = [&] {
    b_.for_range(b_.integer(0), steps, b_.integer(1), [&](Value k) { accumulate(group, totals, k); });
  };
  steps ? b_.when(steps > 0, unrolled, in_loops) : in_loops();
  for (std::size_t i = 0; i < group.size(); ++i) {
    if (is_shared && is_team()) team().merge(totals[i]);
    bind(group[i], totals[i].result());
  }
}

}  // namespace matfuse::loop
