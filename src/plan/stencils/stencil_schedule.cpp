#include "plan/stencils/stencil_schedule.hpp"

#include <algorithm>

#include "graph/traverse.hpp"

namespace matfuse::plan {

using namespace graph;

StencilSchedule::StencilSchedule(Function& function, Stencil stencil, int site, Expr trips, Expr counter)
    : function_(function),
      pool_(*function.pool),
      stencil_(std::move(stencil)),
      site_(site),
      trips_(trips ? trips : pool_.integer(1)),
      counter_(counter),
      applies_(trips_ > 0) {
  for (const Expr condition : stencil_.assumed) applies_ = applies_ & condition;
}

Map StencilSchedule::blank(Expr array) {
  Pool& pool = array.pool();
  return {{pool.index(0, pool.integer(0))},
          {{array, {}, Exprs(extents_of(array).size(), pool.integer(0)), like(array, 0)}}};
}

void StencilSchedule::add(Region& region, Statement::Node node) const { region.push_back({std::move(node), site_}); }

// So that the arithmetic of offsets does not look inside it.
Expr StencilSchedule::named(Region& region, Expr value, double least) const {
  if (value.is(Kind::Constant) || value.is(Kind::Symbol)) return value;
  const Expr symbol = pool_.symbol(Element::I64, {}, {least, kLargest});
  add(region, fill(symbol, value));
  return symbol;
}

Expr StencilSchedule::largest_extent(const Dependence& dependence) const {
  Expr largest = pool_.integer(1);
  for (const Field& field : stencil_.fields) largest = max(largest, extents_of(field.array)[dependence.axis]);
  for (std::size_t stage = stencil_.inputs; stage < stencil_.stages.size(); ++stage) {
    const Output& output = stencil_.stages[stage].outputs[0];
    if (!output.base || !stencil_.kept.contains(output.result)) largest = max(largest, dependence.spans[stage].count);
  }
  return largest;
}

// What lies beyond the ends of an axis that wraps is that from the other end, of every array alike.
void StencilSchedule::assume_for(const Dependence& dependence, Expr extent) {
  if (!dependence.wraps) return;
  for (const Map& stage : stencil_.stages) {
    for (const Output& output : stage.outputs) {
      if (stencil_.kept.contains(output.result))
        applies_ = applies_ & eq(extents_of(output.result)[dependence.axis], extent);
    }
  }
}

Region StencilSchedule::once(const Exprs& arrays, const Exprs& results) {
  Region region;
  name_sizes(region);
  steps_ = most_steps_;
  Kernel kernel = begin_kernel();
  ExprMap<Expr> bases;
  for (const Map& stage : stencil_.stages) {
    for (const Output& output : stage.outputs) {
      if (!stencil_.kept.contains(output.result)) bases[output.result] = output.base;
    }
  }
  for (std::size_t i = 0; i < arrays.size(); ++i)
    kernel.results.push_back({.array = results_[arrays[i]] = results[i], .base = bases[arrays[i]]});
  add_step(kernel);
  add(region, std::move(kernel));
  return region;
}

Region StencilSchedule::repeatedly(const Exprs& initial, const Exprs& results) {
  Region region;
  name_sizes(region);
  const Expr passes = ceil_quot(trips_, most_steps_);
  Loop outer{function_.label_count++, pool_.counter(passes), passes, {}, initial, results, {}};
  first_step_ = outer.counter * most_steps_;
  steps_ = named(outer.body, min(most_steps_, trips_ - first_step_));
  Exit next{outer.label};
  Exprs sources;
  for (std::size_t slot = 0; slot < initial.size(); ++slot) {
    const Expr model = stencil_.carried[slot];
    const Exprs axes = pool_.axes(extents_of(model));
    sources.push_back(read(outer.carried.emplace_back(clone_symbol(model)), axes));
    next.values.push_back(clone_symbol(model));
    // A loop would begin by copying an argument.
    if (std::ranges::count(function_.parameters, initial[slot], &Parameter::array) == 0) continue;
    sources.back() = cond(outer.counter < 1, read(initial[slot], axes), sources.back());
    add(region, blank(outer.initial[slot] = clone_symbol(model)));
  }
  Kernel kernel = begin_kernel();
  add_steps(kernel, sources, next.values);
  for (const Expr array : next.values) kernel.results.push_back({array});
  add(outer.body, std::move(kernel));
  add(outer.body, std::move(next));
  add(region, std::move(outer));
  return region;
}

}  // namespace matfuse::plan
