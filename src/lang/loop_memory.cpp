#include "lang/loop_memory.hpp"

#include "base/diagnostic.hpp"

namespace matfuse::lang {
namespace {

constexpr int kShallowLoops = 3;
constexpr int kFewBuilds = 64;
constexpr int kMostBuilds = 2000;

// Makes `value` differ in what `to` differs from `from`. The result is good only for widening a Form.
void vary(Value& value, const Value& from, const Value& to) {
  if (from == to || !value.has_layout_of(to) || !from.has_layout_of(to)) return;
  for (std::size_t i = 0; value.is_container() && i < value.items.size(); ++i)
    vary(value.items[i], from.items[i], to.items[i]);
  Tensor& x = value.tensor;
  if (!value.is(Value::Kind::Array) || x.is_complex() != to.tensor.is_complex()) return;
  graph::Shape shape = x.shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (from.tensor.extent(axis) != to.tensor.extent(axis)) shape[axis] = to.tensor.extent(axis);
  }
  if (shape != to.tensor.shape && (graph::fits_registers(shape) || graph::has_at_most_one(shape))) return;
  x.shape = std::move(shape);
  x.element = to.tensor.element;
}

}  // namespace

bool LoopMemory::widen_as_before(const Statement& loop, Join& head, const Trace& trace) {
  if (depth == 1) builds_.clear();
  if (depth <= kShallowLoops) return false;
  auto& [count, before, in_pass] = builds_[&loop];
  if (++count <= kFewBuilds) return false;
  if (count > kMostBuilds) throw Error(error_text(trace, "the loops are nested too deeply"));
  Scope varied = head.before();
  for (auto& [name, value] : varied) {
    if (before.contains(name) && in_pass.contains(name)) vary(value, before.at(name), in_pass.at(name));
  }
  head.include(varied);
  return true;
}

void LoopMemory::remember(const Statement& loop, const Join& head, const Scope& in_pass) {
  if (depth > kShallowLoops) builds_[&loop] = {builds_[&loop].count, head.before(), in_pass};
}

}  // namespace matfuse::lang
