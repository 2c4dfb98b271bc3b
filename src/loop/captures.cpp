#include "loop/captures.hpp"

#include <algorithm>

#include "graph/traverse.hpp"

namespace matfuse::loop {

Captures::Captures(Builder& inner, Emitter& host, graph::Kernel& kernel) : b_(inner), host_(host) {
  for (const Expr symbol : graph::symbols_defined(kernel.body)) inner_[symbol] = true;
  for (const Expr counter : kernel.counters) inner_[counter] = true;
}

Value Captures::capture(Value value) {
  if (const auto known = value.constant()) return b_.constant(*known);
  const bool is_flag = value.element() == Element::Bool;
  values_.push_back(is_flag ? convert(Element::U8, value) : value);
  return b_.parameter(values_.back().element());
}

Value Captures::promise(std::function<Value()> compute) {
  promises_.emplace_back(values_.size(), std::move(compute));
  values_.emplace_back();
  return b_.parameter(Element::I64);
}

Value Captures::source_of(Value parameter) const {
  return values_[parameter.definition().immediate - (b_.function().parameters.size() - values_.size())];
}

const Values& Captures::values() {
  for (const auto& [position, compute] : std::exchange(promises_, {})) values_[position] = compute();
  return values_;
}

bool Captures::is_inner(Expr e) {
  if (e->levels != 0 || e->traits != 0) return true;
  if (const auto found = inner_.find(e); found != inner_.end()) return found->second;
  const bool inner = std::ranges::any_of(e->operands, [&](Expr operand) { return is_inner(operand); });
  return inner_[e] = inner;
}

Value Captures::import(Expr e) {
  if (is_inner(e)) return {};
  if (!imports_.contains(e)) imports_[e] = capture(host_.emit(e));
  return e.type() == Element::Bool && imports_[e].element() != Element::Bool ? ne(imports_[e], 0) : imports_[e];
}

}  // namespace matfuse::loop
