#include "plan/stencils/stencil.hpp"

#include <algorithm>

#include <ranges>
#include "graph/traverse.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// A shift such as circshift's is a constant once the axis is taken to be longer than it.
Map for_long_axes(Map stage, Exprs& assumed) {
  constexpr double kShort = 16;
  scalar::Rewriter rewriter([&](Expr e) {
    const bool tests_size = e.is(Op::Select) && e.type() == Element::I64 && e[0].is(Op::Lt) &&
                            e[0][0].is(Kind::Constant) && e[0][0]->range.high <= kShort && e[0][1].is(Kind::Symbol) &&
                            !e[0][1].symbol().bound && e[1].is(Kind::Constant);
    if (tests_size) assumed.push_back(e[0]);
    const bool is_limited = e.is(Op::Min) && e[1].is(Kind::Constant) && std::ranges::count(assumed, e[1] < e[0]) > 0;
    return tests_size || is_limited ? e[1] : e;
  });
  for (Output& output : stage.outputs) output.value = rewriter(output.value);
  return stage;
}

std::optional<Span> span_of(const Map& stage, std::size_t axis, const ExprSet& kept) {
  const Output& output = stage.outputs[0];
  if (!output.base || !kept.contains(output.result)) {
    if (axis >= stage.axes.size()) return {};
    return Span{stage.axes[axis], like(stage.axes[axis], 0), stage.axes[axis][0]};
  }
  if (axis >= output.at.size() || output.at[axis]->traits != 0) return {};
  const Expr at = output.at[axis];
  if (at->levels == 0) return Span{{}, at, like(at, 1)};
  const Expr index = stage.axes[std::countr_zero(at->levels)];
  const auto uses_index = std::ranges::count_if(output.at, [&](Expr e) { return mentions(e, index); });
  return (at - index)->levels == 0 && uses_index == 1 ? std::optional(Span{index, at - index, index[0]}) : std::nullopt;
}

std::optional<std::vector<Dependence::Read>> reads_of(const Map& stage, const Span& span, std::size_t axis,
                                                      const ExprSet& kept) {
  std::vector<Dependence::Read> reads;
  bool is_bounded = true;
  for (const Output& output : stage.outputs) {
    with_shifts(output.value, span, axis, kept, [&](Expr read, const std::optional<Shift>& shift) {
      if (shift) reads.push_back({read[0], *shift, output.result});
      is_bounded &= shift.has_value();
      return read;
    });
    is_bounded &= std::ranges::none_of(output.at, [&](Expr e) { return mentions_any(e, kept); });
    // An update passes on all of its base, so what it reads of that must be kept too.
    if (output.base && kept.contains(output.base) != kept.contains(output.result)) return {};
    if (output.base && kept.contains(output.base))
      reads.push_back({output.base, {like(span.count, 0), 0, 0, false}, output.result});
  }
  return is_bounded ? std::optional(reads) : std::nullopt;
}

std::optional<Dependence> find_dependence(const Stencil& stencil, std::size_t axis) {
  Dependence found{axis};
  for (const Map& stage : stencil.stages) {
    const std::optional<Span> span = span_of(stage, axis, stencil.kept);
    const auto reads = span ? reads_of(stage, *span, axis, stencil.kept) : std::nullopt;
    if (!reads) return {};
    found.spans.push_back(*span);
    found.reads.push_back(*reads);
  }
  ExprMap<std::int64_t> needed;
  found.reaches.resize(stencil.stages.size());
  for (std::size_t stage = stencil.stages.size(); stage-- > 0;) {
    std::int64_t& reach = found.reaches[stage];
    for (const Output& output : stencil.stages[stage].outputs) reach = std::max(reach, needed[output.result]);
    for (const auto& [array, shift, reader] : found.reads[stage]) {
      needed[array] = std::max(needed[array], reach + std::max(-shift.least, shift.most));
      found.reach = std::max(found.reach, needed[array]);
      found.wraps |= shift.wraps;
    }
  }
  return found;
}

class Scheduler {
 public:
  explicit Scheduler(Stencil& stencil) : stencil_(stencil) {}

  bool run() {
    for (std::size_t slot = 0; slot < stencil_.carried.size(); ++slot)
      add_field({.array = stencil_.carried[slot], .slot = static_cast<int>(slot)});
    for (std::size_t stage = 0; stage < stencil_.stages.size(); ++stage) {
      if (!place(stencil_.stages[stage], stencil_.along.reads[stage])) return false;
    }
    for (std::size_t slot = 0; slot < stencil_.next.size(); ++slot) {
      if (!pass_on(static_cast<int>(slot))) return false;
    }
    return true;
  }

 private:
  Field& field(Expr array) { return stencil_.fields[stencil_.field_of.at(array)]; }

  void add_field(const Field& added) {
    stencil_.field_of[added.array] = stencil_.fields.size();
    stencil_.fields.push_back(added);
    ready_[added.array] = added.lag;
  }

  bool place(const Map& stage, const std::vector<Dependence::Read>& reads) {
    std::int64_t lag = 0;
    for (const auto& [array, shift, reader] : reads) {
      if (!ready_.contains(array)) return false;
      lag = std::max(lag, ready_[array] + shift.most);
    }
    // An update waits until the older version has been read.
    const Expr base = stencil_.kept.contains(stage.outputs[0].base) ? stage.outputs[0].base : Expr();
    if (base) lag = std::max(lag, field(base).last_lag);
    for (const auto& [array, shift, reader] : reads)
      field(array).last_lag = std::max(field(array).last_lag, lag - shift.least);
    for (const Output& output : stage.outputs) {
      if (!base && stencil_.kept.contains(output.result)) add_field({output.result, lag, lag});
    }
    if (base) {
      stencil_.field_of[stage.outputs[0].result] = stencil_.field_of[base];
      ready_.erase(base);
      ready_[stage.outputs[0].result] = lag;
    }
    stencil_.lags.push_back(lag);
    return true;
  }

  // A step writes where the one before it reads, or in the very place that it reads itself.
  bool pass_on(int slot) {
    const Expr next = stencil_.next[slot];
    if (!ready_.contains(next)) return false;
    Field& given = field(stencil_.carried[slot]);
    Field& made = field(next);
    if (&made != &given && made.slot >= 0) return false;
    made.is_next = &made != &given;
    made.slot = slot;
    const std::int64_t wait = made.is_next ? std::max(given.last_lag, made.last_lag) - made.lag : made.last_lag;
    // The next step may update it in place.
    const std::int64_t done = ready_.contains(given.array) ? ready_[next] : made.last_lag;
    stencil_.step_lag = std::max({stencil_.step_lag, done, wait});
    return true;
  }

  Stencil& stencil_;
  ExprMap<std::int64_t> ready_;  ///< The lag at which a column is final, for the arrays that no update has replaced.
};

// Tiles compute every stage everywhere, so a result need be right only as far out as it is itself read.
std::int64_t reach_of_results(const Dependence& dependence) {
  std::int64_t reach = 0;
  ExprMap<std::int64_t> needed;
  for (const auto& reads : std::views::reverse(dependence.reads)) {
    for (const auto& [array, shift, reader] : reads) {
      const std::int64_t distance = needed[reader] + std::max(-shift.least, shift.most);
      reach = std::max(reach, needed[array] = std::max(needed[array], distance));
    }
  }
  return reach;
}

bool find_all_axes(Stencil& stencil, std::size_t rank, Layout order) {
  constexpr std::int64_t kFarthest = 8;
  stencil.axes.clear();
  for (std::size_t k = 0; k < rank; ++k) {
    std::optional<Dependence> found = find_dependence(stencil, order == Layout::RowMajor ? rank - 1 - k : k);
    if (found) found->reach = reach_of_results(*found);
    if (!found || found->reach > (k < 2 ? kFarthest : 0)) return false;
    stencil.axes.push_back(std::move(*found));
  }
  return true;
}

// Makes an array from outside one of those that are kept.
Stencil with_input(Stencil stencil, Expr array) {
  const Expr copy = array.pool().symbol(array.type(), extents_of(array), array->range);
  scalar::Rewriter copied([&](Expr e) { return e.is(Kind::Read) && e[0] == array ? read(copy, indices_of(e)) : e; });
  for (Map& stage : stencil.stages) {
    for (Output& output : stage.outputs) output.value = copied(output.value);
  }
  stencil.stages.insert(stencil.stages.begin(), fill(copy, read(array, array.pool().axes(extents_of(array)))));
  stencil.kept.insert(copy);
  ++stencil.inputs;
  return stencil;
}

}  // namespace

bool analyze_tiles(Stencil& stencil, Layout order) {
  Stencil tiled = stencil;
  const std::size_t rank = extents_of(stencil.stages[0].outputs[0].result).size();
  Exprs outside;
  ExprSet seen;
  for (Map& stage : tiled.stages) {
    stage = for_long_axes(std::move(stage), tiled.assumed);
    for (const Output& output : stage.outputs) {
      if ((output.value->traits & scalar::kReduces) != 0) return false;
      scalar::walk(output.value, seen, [&](Expr e) {
        if (e.is_array() && extents_of(e).size() == rank && !tiled.kept.contains(e)) outside.push_back(e);
        return true;
      });
    }
  }
  const auto has_rank = [&](Expr array) { return extents_of(array).size() == rank; };
  if (!std::ranges::all_of(tiled.kept, has_rank) || !find_all_axes(tiled, rank, order)) return false;
  for (const Expr array : outside) {
    Stencil trial = with_input(tiled, array);
    if (find_all_axes(trial, rank, order)) tiled = std::move(trial);
  }
  if (std::ranges::max(tiled.axes, {}, &Dependence::reach).reach == 0) return false;
  for (const Expr array : tiled.carried) tiled.fields.push_back({array});
  stencil = std::move(tiled);
  return true;
}

bool reads_nearby(const Map& original, std::size_t axis, const ExprSet& arrays) {
  Exprs assumed;
  const Map stage = for_long_axes(original, assumed);
  ExprSet kept = arrays;
  if (arrays.contains(stage.outputs[0].base)) kept.insert(stage.outputs[0].result);
  const std::optional<Span> span = span_of(stage, axis, kept);
  return span && reads_of(stage, *span, axis, kept);
}

bool analyze(Stencil& stencil, std::size_t axis, Layout order) {
  Stencil scheduled = stencil;
  for (Map& stage : scheduled.stages) stage = for_long_axes(std::move(stage), scheduled.assumed);
  std::optional<Dependence> along = find_dependence(scheduled, axis);
  if (!along || along->reach == 0) return false;
  scheduled.along = std::move(*along);
  if (!Scheduler(scheduled).run()) return false;
  const std::size_t rank = extents_of(scheduled.fields[0].array).size();
  if (std::ranges::any_of(scheduled.fields, [&](const Field& f) { return extents_of(f.array).size() != rank; }))
    return false;
  const std::size_t faster = order == Layout::RowMajor ? axis + 1 : axis - 1;
  if (faster != (order == Layout::RowMajor ? rank - 1 : 0)) scheduled.across = find_dependence(scheduled, faster);
  if (scheduled.across && scheduled.across->wraps) scheduled.across.reset();
  stencil = std::move(scheduled);
  return true;
}

}  // namespace matfuse::plan
