#include "plan/stencils/tiles.hpp"

#include <algorithm>
#include <cmath>

#include "graph/traverse.hpp"
#include "plan/costs/cost.hpp"
#include "plan/interior.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr int kTilesOfVector = 4;  // In a block.

int words_of(Expr array) { return std::max(size_of(array.type()) / 4, 1); }
// Where there is no element, 1 is the value that keeps divisions off their slow path.
Expr read_if(Expr exists, Expr element) {
  return cond(exists, element,
              like(element, std::clamp(1.0, element->range.low, std::max(element->range.low, element->range.high))));
}

}  // namespace

Tiles::Tiles(Function& function, const Machine& machine, Stencil stencil, int site, Expr trips, Expr counter)
    : StencilSchedule(function, std::move(stencil), site, trips, counter) {
  for (const Dependence& dependence : stencil_.axes) {
    const Expr extent = largest_extent(dependence);
    const bool stays_inside = dependence.wraps || axes_.size() >= 2;
    axes_.push_back(
        {extent, stays_inside ? pool_.counter(extent) : pool_.symbol(Element::I64, {}, {-kLargest, kLargest})});
    Expr& widest = axes_.back().widest = extent;
    for (const Map& input : std::span(stencil_.stages).first(stencil_.inputs))
      widest = max(widest, extents_of(input.outputs[0].result)[dependence.axis]);
    assume_for(dependence, extent);
    for (const Span& span : dependence.spans) applies_ = applies_ & (span.count > 0);
    for (const Expr array : stencil_.carried) applies_ = applies_ & (extents_of(array)[dependence.axis] > 0);
  }
  choose_shape(machine);
  // Arrays that fit in a tile need no halo, so one launch can make very many steps.
  constexpr double kMostSteps = 1 << 16;
  const Expr fits = eq(halo_for(0, pool_.integer(1)) + halo_for(tiled_axes() - 1, pool_.integer(1)), 0);
  const Expr most = counter_ ? select(fits, like(trips_, kMostSteps), like(trips_, best_steps())) : trips_;
  most_steps_ = max(ceil_quot(trips_, max(ceil_quot(trips_, most), 1)), 1);
  // Most of each tile would be empty along a short axis, unless there are too few to fill the device anyway.
  constexpr double kFewTiles = 128;
  Expr is_wide = pool_.boolean(true);
  Expr count = pool_.integer(1);
  for (const Axis& axis : axes_) {
    is_wide = is_wide & (axis.extent * 3 >= axis.side);
    count = count * ceil_quot(axis.extent, like(count, axis.side));
  }
  applies_ = applies_ & (is_wide | (count <= kFewTiles)) & pool_.boolean(best_steps() > 0);
}

// A neighbour's value costs next to nothing.
int Tiles::step_cost() const {
  int cost = 0;
  ExprSet seen;
  for (const Map& stage : std::span(stencil_.stages).subspan(stencil_.inputs)) {
    for (const Output& output : stage.outputs) {
      scalar::walk(output.value, seen, [&](Expr e) {
        if (e.type() == Element::I64 || e->traits == 0 || (e.is(Kind::Read) && stencil_.kept.contains(e[0])))
          return false;
        cost += own_cost(e) * words_of(e);
        return true;
      });
    }
  }
  return cost;
}

// For each row of a warp's part, by the stage that passes the most to other warps.
int Tiles::exchanged_bytes() const {
  int most = 0;
  for (const std::vector<Dependence::Read>& reads : stencil_.axes[1].reads) {
    ExprMap<std::pair<std::int64_t, std::int64_t>> reaches;
    for (const auto& [array, shift, reader] : reads)
      reaches[array] = {std::min(reaches[array].first, shift.least), std::max(reaches[array].second, shift.most)};
    int bytes = 0;
    for (const auto& [array, reach] : reaches)
      bytes += size_of(array.type()) * std::min(static_cast<int>(reach.second - reach.first), held_[1]);
    most = std::max(most, bytes);
  }
  return most;
}

void Tiles::choose_shape(const Machine& machine) {
  int words = 0;
  for (const Expr array : stencil_.carried) words += 2 * words_of(array);
  for (std::size_t number = 0; number < stencil_.stages.size(); ++number) {
    for (const Output& output : stencil_.stages[number].outputs) {
      if (stencil_.kept.contains(output.result) && !output.base &&
          std::ranges::count(stencil_.next, output.result) == 0)
        words += words_of(output.result) * (number < stencil_.inputs ? 2 : 1);
    }
  }
  constexpr int kLight = 24;
  if (axes_.size() == 1) {
    held_ = {words <= 4 && step_cost() <= kLight ? 16 : 8, 1};
    axes_[0].side = held_[0] * machine.warp_size;
    return;
  }
  held_ = words <= 3 && step_cost() <= kLight ? std::array{4, 8} : words <= 8 ? std::array{4, 4} : std::array{2, 4};
  // A single pass is bound by memory, and smaller blocks take turns at it more evenly.
  int warps = counter_ ? 16 : 8;
  const int most_exchanged = std::min(32 << 10, machine.shared_bytes() / 2);
  while (warps > 1 && exchanged_bytes() * held_[0] * machine.warp_size * warps > most_exchanged) warps /= 2;
  axes_[0].side = held_[0] * machine.warp_size;
  axes_[1].side = held_[1] * warps;
}

// More steps share the cost of loading a tile, and leave less of it. Gives 0 if the halo of one step is too much.
int Tiles::best_steps() const {
  constexpr int kCostOfByte = 10;
  constexpr int kMostSteps = 32;
  constexpr double kLeastUseful = 0.3;
  double moving = 0;
  for (const Expr array : stencil_.carried) moving += 2 * kCostOfByte * std::max(size_of(array.type()), 2);
  for (const Map& input : std::span(stencil_.stages).first(stencil_.inputs))
    moving += kCostOfByte * size_of(input.outputs[0].result.type());
  int best = 0;
  double least = INFINITY;
  for (int steps = 1; steps <= kMostSteps; ++steps) {
    double useful = 1;
    for (std::size_t k = 0; k < tiled_axes(); ++k)
      useful *= std::max(1 - 2 * halo_for(k, pool_.integer(steps))->range.high / axes_[k].side, 0.0);
    const double cost = (moving / steps + step_cost() + 2) / useful;
    if (useful >= kLeastUseful && cost < least) best = steps, least = cost;
  }
  return best;
}

// A thread's rows are all in the halo or all not.
Expr Tiles::halo_for(std::size_t k, Expr steps) const {
  const Dependence& dependence = stencil_.axes[k];
  const Expr granule = like(steps, k == 0 ? held_[0] : 1);
  const Expr halo = ceil_quot(steps * static_cast<double>(dependence.reach), granule) * granule;
  return dependence.wraps ? halo : select(axes_[k].widest <= axes_[k].side, like(halo, 0), halo);
}

void Tiles::name_sizes(Region& region) {
  most_steps_ = named(region, most_steps_);
  for (std::size_t k = 0; k < axes_.size(); ++k) axes_[k].halo = named(region, halo_for(k, most_steps_), 0);
}

// Narrow arrays leave some of a tile's warps out.
Expr Tiles::columns_in_block() const {
  Expr columns = pool_.integer(axes_[1].side);
  for (int fewer = axes_[1].side / 2; fewer >= held_[1] && !stencil_.axes[1].wraps; fewer /= 2)
    columns = select(axes_[1].widest <= fewer, like(columns, fewer), columns);
  return columns;
}

Kernel Tiles::begin_kernel() {
  Kernel kernel{.held = {held_[0], held_[1]}};
  is_owned_ = pool_.boolean(true);
  const int together = axes_.size() == 1 ? kTilesOfVector : 1;
  kernel.extents = {pool_.integer(axes_[0].side), together > 1 ? pool_.integer(together) : columns_in_block()};
  for (const Axis& axis : axes_)
    kernel.extents.push_back(ceil_quot(axis.extent, (axis.side - 2 * axis.halo) * together));
  for (const Expr extent : kernel.extents) kernel.counters.push_back(pool_.counter(extent));
  for (std::size_t k = 0; k < axes_.size(); ++k) {
    Axis& axis = axes_[k];
    const Expr width = axis.side - 2 * axis.halo;
    const Expr first = kernel.counters[k + 2] * width * together - axis.halo;
    axis.origin = together > 1 ? first + kernel.counters[1] * width : first;
    axis.outer_origins = {first, first + width * (together - 1)};
    const Expr within = axis.within = kernel.counters[k];
    if (k < 2)
      is_owned_ =
          is_owned_ & ((within >= axis.halo) & (within < min(axis.side - axis.halo, axis.extent - axis.origin)));
  }
  kernel.work = convert(Element::F64, steps_) * (step_cost() + 1);
  return kernel;
}

Tiles::Place Tiles::place_of(const std::function<Span(const Dependence&)>& span_along) const {
  Place place{Exprs(axes_.size()), pool_.boolean(true)};
  for (std::size_t k = 0; k < axes_.size(); ++k) {
    const Span span = span_along(stencil_.axes[k]);
    const Expr index = axes_[k].position - span.offset;
    place.exists = place.exists & ((index >= 0) & (index < span.count));
    if (span.index) place.indices[span.index.level()] = index;
  }
  return place;
}

Tiles::Place Tiles::place_in(Expr array) const {
  const Exprs axes = pool_.axes(extents_of(array));
  return place_of(
      [&](const Dependence& along) { return Span{axes[along.axis], pool_.integer(0), axes[along.axis][0]}; });
}

Expr Tiles::let(Region& region, Expr value) const {
  const Expr symbol = pool_.symbol(value.type(), {}, value->range);
  add(region, fill(symbol, value));
  return symbol;
}

// The neighbours are named first, since all threads must take part in passing them. Only the owner of an element
// reports a failed check.
Expr Tiles::with_neighbours(Region& region, Expr value, std::size_t stage, const Place& place) {
  const Expr here = pool_.symbol(Element::I64);
  for (const Dependence& along : stencil_.axes) {
    value = with_shifts(
        value, along.spans[stage], along.axis, stencil_.kept, [&](Expr e, const std::optional<Shift>& shift) {
          Exprs operands = e->operands;
          Expr chosen;
          for (std::int64_t distance = shift->least; distance <= shift->most; ++distance) {
            operands[along.axis + 1] = here + pool_.integer(distance);
            const Expr element = pool_.make(Kind::Read, e.type(), operands);
            chosen = chosen ? select(eq(shift->distance, pool_.integer(distance)), element, chosen) : element;
          }
          return chosen;
        });
  }
  Map passed;
  scalar::Rewriter rewriter([&](Expr e) {
    if (e.is(Kind::Checked)) {
      Exprs operands = e->operands;
      operands[0] = operands[0] | ~(is_owned_ & place.exists);
      return rebuild(e, operands);
    }
    if (!e.is(Kind::Read)) return e;
    if (!stencil_.kept.contains(e[0])) return read_if(place.exists, e);
    Exprs operands{elements_.at(e[0]), like(here, 0), like(here, 0)};
    for (std::size_t k = 0; k < tiled_axes(); ++k) operands[k + 1] = e[stencil_.axes[k].axis + 1] - here;
    if (operands[1].is(0) && operands[2].is(0)) return operands[0];
    const Expr shifted = pool_.make(Kind::Apply, e.type(), operands, 0, Op::Shifted);
    if (!neighbours_.contains(shifted))
      passed.outputs.push_back(
          {neighbours_[shifted] = pool_.symbol(e.type(), {}, operands[0]->range), {}, {}, shifted});
    return neighbours_[shifted];
  });
  value = rewriter(substitute_indices(value, place.indices));
  if (!passed.outputs.empty()) add(region, std::move(passed));
  return value;
}

void Tiles::add_stage(Region& region, std::size_t stage) {
  const Place place = place_of([&](const Dependence& along) { return along.spans[stage]; });
  for (const Output& output : stencil_.stages[stage].outputs) {
    const Expr value = with_neighbours(region, output.value, stage, place);
    if (stencil_.kept.contains(output.result)) {
      elements_[output.result] =
          let(region, output.base ? select(place.exists, value, elements_.at(output.base)) : value);
      continue;
    }
    Exprs at = output.at;
    for (Expr& index : at) index = substitute_indices(index, place.indices);
    store(region, results_.at(output.result), at, let(region, value), place.exists);
  }
}

void Tiles::store(Region& region, Expr result, Exprs at, Expr value, Expr exists) {
  // An owner's position never wraps.
  scalar::Rewriter unwrapped;
  for (std::size_t k = 0; k < tiled_axes(); ++k) {
    if (stencil_.axes[k].wraps) unwrapped.replace(axes_[k].position, axes_[k].origin + axes_[k].within);
  }
  for (Expr& index : at) index = unwrapped(index);
  const Expr version = version_in(result);
  If owned{function_.label_count++, is_owned_ & exists};
  add(owned.then, Map{{}, {{version, {}, at, value}}});
  for (Region* side : {&owned.then, &owned.otherwise}) add(*side, Exit{owned.label});
  add(region, std::move(owned));
}

Expr Tiles::wrapped(const Axis& axis, Expr position) {
  const Expr positive = position + axis.halo * axis.extent;
  return positive - quot(positive, axis.extent) * axis.extent;
}

// Tiles that are clear of the borders get a version without tests, unless the steps dwarf those.
void Tiles::place_items(Kernel& kernel) {
  constexpr int kHeavy = 100;
  ExprSet inner = symbols_defined(kernel.body);
  inner.insert(kernel.counters.begin(), kernel.counters.end());
  for (const Axis& axis : axes_) inner.insert(axis.position);
  scalar::Rewriter renamed;
  If version{function_.label_count++, pool_.boolean(!counter_ || step_cost() < kHeavy), {}, kernel.body};
  scalar::Rewriter anywhere;
  scalar::Rewriter inside;
  Region wrapping;
  for (std::size_t k = 0; k < axes_.size(); ++k) {
    const Axis& axis = axes_[k];
    const Expr position = k < 2 ? axis.origin + kernel.counters[k] : axis.origin;
    anywhere.replace(axis.position,
                     stencil_.axes[k].wraps && k < 2 ? let(wrapping, wrapped(axis, position)) : position);
    inside.replace(axis.position, position);
    if (k >= 2) continue;
    ExprSet others = inner;
    others.erase(axis.position);
    Exprs values;
    for_each_statement(version.then, [&](Statement& statement) {
      for_each_operand(statement, [&](Expr& e) { e ? values.push_back(e) : void(); });
    });
    const Interior interior = find_interior(values, axis.position, axis.extent, others, true);
    scalar::Rewriter facts;
    for (const auto& [test, outcome] : interior.facts) facts.replace(test, outcome);
    rewrite_operands(version.then, facts);
    version.condition = version.condition & (axis.outer_origins[0] >= interior.begin) &
                        (axis.outer_origins[1] + axis.side <= interior.end);
  }
  rewrite_operands(kernel.body, anywhere);
  kernel.body.splice(kernel.body.begin(), wrapping);
  if (version.condition.is(0)) return;
  rewrite_operands(version.then, inside);
  version.then = clone(function_, version.then, renamed);
  version.otherwise = std::exchange(kernel.body, {});
  for (Region* side : {&version.then, &version.otherwise}) add(*side, Exit{version.label});
  add(kernel.body, std::move(version));
}

void Tiles::add_step(Kernel& kernel) {
  for (std::size_t stage = 0; stage < stencil_.stages.size(); ++stage) {
    add_stage(kernel.body, stage);
    for (const Output& output : stencil_.stages[stage].outputs) {
      if (!results_.contains(output.result) || !stencil_.kept.contains(output.result)) continue;
      const Expr result = results_[output.result];
      const Place place = place_in(result);
      store(kernel.body, result, place.indices, elements_[output.result], place.exists);
    }
  }
  place_items(kernel);
}

void Tiles::add_steps(Kernel& kernel, const Exprs& sources, const Exprs& results) {
  for (std::size_t stage = 0; stage < stencil_.inputs; ++stage) add_stage(kernel.body, stage);
  Loop steps{function_.label_count++, pool_.counter(steps_), steps_, {}, {}, {}, {}};
  for (std::size_t slot = 0; slot < sources.size(); ++slot) {
    const Expr array = stencil_.carried[slot];
    const Place place = place_in(array);
    steps.initial.push_back(let(kernel.body, read_if(place.exists, substitute_indices(sources[slot], place.indices))));
    steps.carried.push_back(elements_[array] = pool_.symbol(array.type(), {}, array->range));
    steps.results.push_back(pool_.symbol(array.type(), {}, array->range));
  }
  for (std::size_t stage = stencil_.inputs; stage < stencil_.stages.size(); ++stage) add_stage(steps.body, stage);
  Exit next{steps.label};
  for (const Expr array : stencil_.next) next.values.push_back(elements_.at(array));
  add(steps.body, std::move(next));
  scalar::Rewriter counted;
  counted.replace(counter_, first_step_ + steps.counter);
  rewrite_operands(steps.body, counted);
  const Exprs last = steps.results;
  add(kernel.body, std::move(steps));
  for (std::size_t slot = 0; slot < results.size(); ++slot) {
    const Place place = place_in(results[slot]);
    store(kernel.body, results[slot], place.indices, last[slot], place.exists);
  }
  place_items(kernel);
}

}  // namespace matfuse::plan
