#include "plan/stencils/wavefront.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/costs/cost.hpp"
#include "plan/slices/prefetch.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr double kMostStepsPerPass = 24;
constexpr double kFewStepsPerPass = 4;
constexpr double kFewestColumns = 8;
constexpr double kSmallestShared = 3e5;

}  // namespace

Wavefront::Wavefront(Function& function, const Machine& machine, Stencil stencil, int site, Expr trips, Expr counter)
    : StencilSchedule(function, std::move(stencil), site, trips, counter) {
  Region all;
  for (const Map& stage : stencil_.stages) add(all, stage);
  work_ = work_of(pool_, all, counter ? ExprSet{counter} : ExprSet{});
  strips_.extent = largest_extent(stencil_.along);
  bands_.extent = stencil_.across ? largest_extent(*stencil_.across) : pool_.integer(1);
  choose_sizes(machine);
  assume_for(stencil_.along, strips_.extent);
}

// Nothing here changes a result, so it may depend on the number of threads.
void Wavefront::choose_sizes(const Machine& machine) {
  const auto reach = static_cast<double>(stencil_.along.reach);
  const Expr budget = like(trips_, 1.25 * machine.local_bytes());
  const Expr one = pool_.integer(1);
  const Expr whole = stencil_.across ? bands_.extent : Expr();
  const Expr fixed = ring_bytes(pool_.integer(0), whole);
  const Expr fitting = quot(max(budget - fixed, 0), ring_bytes(one, whole) - fixed);
  const Expr by_halo = quot(strips_.extent, function_.threads * (8 * reach));
  const Expr most = max(min(min(max(fitting, kFewStepsPerPass), like(one, kMostStepsPerPass)), max(by_halo, 2)), 1);
  most_steps_ = counter_ ? max(ceil_quot(trips_, max(ceil_quot(trips_, most), 1)), 1) : one;

  bands_.width = bands_.extent;
  if (stencil_.across) {
    const Expr halo = most_steps_ * static_cast<double>(stencil_.across->reach);
    const Expr widest = max(quot(budget, ring_bytes(most_steps_, one)) - 2 * halo, max(2 * halo, 1));
    bands_.width = ceil_quot(bands_.extent, ceil_quot(bands_.extent, widest));
  }
  const Expr is_large = work_ * convert(Element::F64, most_steps_) >= kSmallestShared;
  const Expr threads = select(is_large, function_.threads, one);
  const Expr each = max(min(quot(strips_.extent, threads * most_steps_ * (32 * reach)), like(one, 4)), 1);
  strips_.width = ceil_quot(strips_.extent, threads * each);
  // Rings as large as the arrays would save nothing.
  const Expr depth = like(one, kFewStepsPerPass * (4 * reach + 2 * static_cast<double>(stencil_.step_lag)));
  applies_ = applies_ & (strips_.extent >= std::max(kFewestColumns, 2 * reach)) &
             ((strips_.extent >= depth) | (fitting >= kFewStepsPerPass));
}

Expr Wavefront::carried_depth(Expr steps) const {
  std::int64_t last_lag = 0;
  for (const Field& field : stencil_.fields) last_lag = std::max(last_lag, field.slot >= 0 ? field.last_lag : 0);
  return steps * static_cast<double>(stencil_.step_lag) + static_cast<double>(last_lag + 1);
}

// A ring has the field's axes, with slots in place of columns. What is carried has one set of slots for all steps, so
// that a column is written where one has just been read. Anything else has a set for each step, unless it needs one
// slot.
Exprs Wavefront::ring_extents(const Field& field, Expr steps, Expr band) const {
  Exprs extents = extents_of(field.array);
  const auto depth = static_cast<double>(field.last_lag - field.lag + 1);
  const bool is_doubled = field.slot >= 0 && stencil_.fields[stencil_.field_of.at(stencil_.next[field.slot])].is_next;
  extents[stencil_.along.axis] = field.slot >= 0 ? carried_depth(steps) * (is_doubled ? 2 : 1)
                                 : depth > 1     ? steps * depth
                                                 : like(steps, 1);
  if (band) extents[stencil_.across->axis] = band;
  Expr& fastest = function_.order == Layout::RowMajor ? extents.back() : extents.front();
  if (!fastest.is(Kind::Constant)) fastest = view::in_odd_cache_lines(fastest, field.array.type());
  return extents;
}

Expr Wavefront::ring_bytes(Expr steps, Expr band) const {
  Expr bytes = pool_.integer(0);
  for (const Field& field : stencil_.fields) {
    if (!field.is_next)
      bytes = bytes + scalar::product(pool_, ring_extents(field, steps, band)) * size_of(field.array.type());
  }
  return bytes;
}

void Wavefront::name_sizes(Region& region) {
  for (Expr* size : {&most_steps_, &strips_.extent, &strips_.width, &bands_.extent, &bands_.width})
    *size = named(region, *size);
  const Expr band_halo = most_steps_ * static_cast<double>(stencil_.across ? stencil_.across->reach : 0);
  const Expr band = stencil_.across ? min(bands_.width + 2 * band_halo, bands_.extent) : Expr();
  for (const Field& field : stencil_.fields) {
    if (field.is_next) {
      rings_.push_back(rings_[field.slot]);
      continue;
    }
    Exprs extents = ring_extents(field, most_steps_, band);
    for (Expr& extent : extents) extent = named(region, extent, 0);
    const Expr ring = rings_.emplace_back(pool_.symbol(field.array.type(), extents, field.array->range));
    ring.symbol().strides = view::dense_strides(extents, function_.order);
  }
}

Kernel Wavefront::begin_kernel() {
  Kernel kernel{.lanes = Lanes::WithinItem, .span = strips_.width};
  for (Cut* cut : {&bands_, &strips_}) {
    kernel.extents.push_back(ceil_quot(cut->extent, cut->width));
    cut->first = kernel.counters.emplace_back(pool_.counter(kernel.extents.back())) * cut->width;
  }
  kernel.work = work_ * convert(Element::F64, steps_) / convert(Element::F64, scalar::product(pool_, kernel.extents));
  for (std::size_t i = 0; i < rings_.size(); ++i) {
    if (!stencil_.fields[i].is_next) add(kernel.body, blank(rings_[i]));
  }
  return kernel;
}

void Wavefront::cross(Kernel& kernel, const std::function<void(Region&)>& at_front) {
  const Expr halo = steps_ * static_cast<double>(stencil_.along.reach);
  const auto longest_lag = static_cast<double>(std::max(std::ranges::max(stencil_.lags), stencil_.step_lag));
  const Expr trips = halo + strips_.width + (steps_ - 1) * static_cast<double>(stencil_.step_lag) + longest_lag;
  Loop loop{function_.label_count++, pool_.counter(trips), trips, {}, {}, {}, {}};
  position_ = loop.counter;
  front_ = strips_.first - halo + position_;
  for (const Field& field : stencil_.fields) {
    const Expr depth = field.slot >= 0 ? carried_depth(most_steps_) : pool_.integer(field.last_lag - field.lag + 1);
    if (!phases_.contains(depth)) phases_[depth] = named(loop.body, position_ - quot(position_, depth) * depth, 0);
  }
  at_front(loop.body);
  add(loop.body, Exit{loop.label});
  add(kernel.body, std::move(loop));
}

// The column that lies `lag` behind where `step` finds the front.
Expr Wavefront::ring_element(Expr array, Exprs indices, Expr lag, Expr step) {
  const std::size_t number = stencil_.field_of.at(array);
  const Field& field = stencil_.fields[number];
  const Expr depth = field.slot >= 0 ? carried_depth(most_steps_) : pool_.integer(field.last_lag - field.lag + 1);
  const Expr age =
      field.slot >= 0 ? step * static_cast<double>(stencil_.step_lag) + lag : lag - static_cast<double>(field.lag);
  const Expr behind = phases_.at(depth) - age;
  const bool is_doubled = field.slot >= 0 && stencil_.fields[stencil_.field_of.at(stencil_.next[field.slot])].is_next;
  const Expr set = field.slot < 0 ? step : is_doubled ? (step + (field.is_next ? 1 : 0)) & 1 : like(step, 0);
  indices[stencil_.along.axis] = depth.is(1) ? like(step, 0) : select(behind < 0, behind + depth, behind) + set * depth;
  if (stencil_.across) {
    Expr& index = indices[stencil_.across->axis];
    index = index - max(bands_.first - most_steps_ * static_cast<double>(stencil_.across->reach), 0);
  }
  return read(rings_[number], indices);
}

// The part of a map that lies in one column and in the item's band, unless the item does not need that column.
void Wavefront::add_column(Region& region, Map map, const Span& span, const Span& band_span, const Place& place) {
  const Expr column = front_ - place.step * static_cast<double>(stencil_.step_lag) - place.lag;
  const Expr end = min(strips_.first + strips_.width, strips_.extent);
  Expr is_needed = (column >= strips_.first - place.halo) & (column < end + place.halo);
  const Expr n = strips_.extent;
  const Expr actual =
      stencil_.along.wraps ? select(column < 0, column + n, select(column < n, column, column - n)) : column;
  const Expr along = named(region, actual - span.offset, -kLargest);
  is_needed = is_needed & (along >= 0) & (along < span.count);

  Expr band_begin = pool_.integer(0);
  Expr band_length = band_span.count;
  if (stencil_.across) {
    band_begin = named(region, max(bands_.first - place.band_halo - band_span.offset, 0), 0);
    const Expr band_end = min(bands_.first + bands_.width + place.band_halo - band_span.offset, band_span.count);
    band_length = named(region, max(band_end - band_begin, 0), 0);
    is_needed = is_needed & (band_length > 0);
  }
  Exprs indices;
  for (const Expr axis : std::exchange(map.axes, {})) {
    const bool is_banded = stencil_.across && axis == band_span.index;
    if (axis != span.index)
      map.axes.push_back(pool_.index(static_cast<int>(map.axes.size()), is_banded ? band_length : axis[0]));
    indices.push_back(axis == span.index ? along : is_banded ? band_begin + map.axes.back() : map.axes.back());
  }
  for (Output& output : map.outputs) {
    output.value = substitute_indices(output.value, indices);
    for (Expr& index : output.at) index = substitute_indices(index, indices);
    if (std::ranges::count(rings_, output.result) > 0) output.result = version_in(output.result);
  }
  If needed{function_.label_count++, is_needed};
  add(needed.then, std::move(map));
  for (Region* side : {&needed.then, &needed.otherwise}) add(*side, Exit{needed.label});
  add(region, std::move(needed));
}

// `streams` are elements in terms of their own arrays' axes. The steps of a pass share the work.
void Wavefront::prefetch(Map& stage, Exprs streams, Expr step) const {
  const std::size_t rank = extents_of(stencil_.fields[0].array).size();
  if (stage.axes.size() != rank) return;
  ExprSet seen = stencil_.kept;
  Region all;
  for (const Map& each : stencil_.stages) add(all, each);
  for_each_node(all, [&](Expr e) {
    const bool is_whole = e.is(Kind::Read) && std::popcount(e->levels) == static_cast<int>(rank) &&
                          extents_of(e[0]).size() == rank && view::is_dense(e[0], function_.order);
    if (is_whole && seen.insert(e[0]).second) streams.push_back(read(e[0], pool_.axes(extents_of(e[0]))));
  });
  constexpr int kSharingSteps = 4;
  constexpr double kColumnsAhead = 2;
  Exprs indices = stage.axes;
  indices[stencil_.along.axis] = front_ + kColumnsAhead;
  Expr& fastest = function_.order == Layout::RowMajor ? indices.back() : indices.front();
  if (counter_) fastest = (fastest + (step & (kSharingSteps - 1)) * fastest[0]) >> 2;
  for (const Expr stream : streams)
    add_prefetch(stage, substitute_indices(stream, indices), counter_ ? kSharingSteps : 1);
}

void Wavefront::add_stages(Region& region, Expr step, const Exprs& sources) {
  const auto costliest = std::ranges::max_element(stencil_.stages, {}, element_cost) - stencil_.stages.begin();
  const Dependence& along = stencil_.along;
  const Dependence& across = stencil_.across ? *stencil_.across : along;
  for (std::size_t number = 0; number < stencil_.stages.size(); ++number) {
    const Expr lag = pool_.integer(stencil_.lags[number]);
    Map map = stencil_.stages[number];
    for (Output& output : map.outputs) {
      output.value = with_shifts(output.value, along.spans[number], along.axis, stencil_.kept,
                                 [&](Expr read, const std::optional<Shift>& shift) {
                                   return ring_element(read[0], indices_of(read), lag - shift->distance, step);
                                 });
      const Expr kept =
          stencil_.kept.contains(output.result) ? ring_element(output.result, output.at, lag, step) : Expr();
      output = {kept ? kept[0] : results_.at(output.result), {}, kept ? indices_of(kept) : output.at, output.value};
      if (!counter_) continue;
      output.value = substitute(output.value, counter_, first_step_ + step);
      for (Expr& index : output.at) index = substitute(index, counter_, first_step_ + step);
    }
    if (std::cmp_equal(number, costliest)) prefetch(map, sources, step);
    const auto halo = [&](const Dependence& d) {
      return (steps_ - 1 - step) * static_cast<double>(d.reach) + static_cast<double>(d.reaches[number]);
    };
    add_column(region, std::move(map), along.spans[number], across.spans[number],
               {lag, step, halo(along), halo(across)});
  }
}

// `to` and `value` are elements in terms of the axes of `model`.
void Wavefront::add_copy(Region& region, Expr to, Expr value, Expr model, const Place& place) {
  const Exprs axes = pool_.axes(extents_of(model));
  const auto span = [&](std::size_t axis) { return Span{axes[axis], pool_.integer(0), axes[axis][0]}; };
  add_column(region, {axes, {{to[0], {}, indices_of(to), value}}}, span(stencil_.along.axis),
             span(stencil_.across ? stencil_.across->axis : 0), place);
}

void Wavefront::add_step(Kernel& kernel) {
  const Expr zero = pool_.integer(0);
  cross(kernel, [&](Region& body) {
    add_stages(body, zero, {});
    for (std::size_t stage = 0; stage < stencil_.stages.size(); ++stage) {
      for (const Output& output : stencil_.stages[stage].outputs) {
        const Expr array = output.result;
        if (!results_.contains(array) || !stencil_.kept.contains(array)) continue;
        const Exprs axes = pool_.axes(extents_of(array));
        const Expr lag = pool_.integer(stencil_.lags[stage]);
        add_copy(body, read(results_[array], axes), ring_element(array, axes, lag, zero), array,
                 {lag, zero, zero, zero});
      }
    }
  });
}

void Wavefront::add_steps(Kernel& kernel, const Exprs& sources, const Exprs& results) {
  const Expr zero = pool_.integer(0);
  cross(kernel, [&](Region& body) {
    const Expr halo = steps_ * static_cast<double>(stencil_.along.reach);
    const Expr band_halo = steps_ * static_cast<double>(stencil_.across ? stencil_.across->reach : 0);
    for (std::size_t slot = 0; slot < sources.size(); ++slot) {
      const Expr array = stencil_.carried[slot];
      add_copy(body, ring_element(array, pool_.axes(extents_of(array)), zero, zero), sources[slot], array,
               {zero, zero, halo, band_halo});
    }
    Loop steps{function_.label_count++, pool_.counter(steps_), steps_, {}, {}, {}, {}};
    add_stages(steps.body, steps.counter, sources);
    add(steps.body, Exit{steps.label});
    add(body, std::move(steps));
    for (std::size_t slot = 0; slot < sources.size(); ++slot) {
      const Expr array = stencil_.carried[slot];
      const Exprs axes = pool_.axes(extents_of(array));
      add_copy(body, read(results[slot], axes), ring_element(array, axes, zero, steps_), array,
               {zero, steps_, zero, zero});
    }
  });
}

}  // namespace matfuse::plan
