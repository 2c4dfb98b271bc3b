// Branches, loops and calls.
#include <algorithm>

#include "base/rebind.hpp"
#include "loop/builder.hpp"

namespace matfuse::loop {

void Builder::into(std::vector<Id>& body, const Action& build) {
  const Rebind current(body_, &body);
  if (build) build();
}

void Builder::branch(Value condition, bool is_rare, const Action& then, const Action& otherwise) {
  if (const auto known = condition.constant()) return into(*body_, known->bits != 0 ? then : otherwise);
  effect(Opcode::If, {condition}, is_rare ? 1 : 0);
  Instruction& instruction = function_.instructions.back();
  into(instruction.body, then);
  into(instruction.otherwise, otherwise);
}

// The body is skipped if no lane is active, so what is the same for all lanes needs no mask.
void Builder::masked(Value condition, bool is_rare, const Action& body) {
  const Value active = mask_ ? mask_ & condition : condition;
  branch(any(active), is_rare, [&] { with_lanes(active.lanes(), active, body); }, {});
}

void Builder::when(Value condition, const Action& then, const Action& otherwise) {
  if (condition.lanes() == 1) return branch(condition, false, then, otherwise);
  masked(condition, false, then);
  if (otherwise) masked(~condition, false, otherwise);
}

void Builder::rarely(Value condition, const Action& then) {
  condition.lanes() == 1 ? branch(condition, true, then, {}) : masked(condition, true, then);
}

void Builder::labelled(Opcode opcode, const std::function<void(Value label)>& body) {
  effect(opcode);
  const Value label{this, static_cast<Id>(function_.instructions.size()) - 1};
  into(function_.instructions.back().body, [&] { body(label); });
}

void Builder::repeat_while(const std::function<Value()>& condition, const Action& body) {
  labelled(Opcode::Loop, [&](Value loop) {
    branch(condition(), false, {}, [&] { leave(loop); });
    body();
  });
}

void Builder::for_range(Value begin, Value end, Value step, const std::function<void(Value)>& body) {
  const Variable counter = variable(begin);
  repeat_while([&] { return counter.get() < end; },
               [&] {
                 const Value index = counter.get();
                 body(index);
                 counter.set(index + step);
               });
}

void Builder::for_rolled_range(Value begin, Value end, Value step, const std::function<void(Value)>& body) {
  for_range(begin, end, step, body);
  function_.instructions[body_->back()].immediate = 1;
}

void Builder::with_lanes(int lanes, Value mask, const Action& body) {
  const Rebind width(lanes_, lanes);
  const Rebind active(mask_, mask);
  body();
}

void Builder::for_active_lanes(int lanes, const std::function<void(Value lane)>& body) {
  if (!mask_) return for_range(integer(0), integer(lanes), integer(1), body);
  if (machine_.is_gpu()) {
    for (int k = 0; k < lanes; ++k) branch(lane(mask_, k), false, [&] { body(integer(k)); }, {});
    return;
  }
  const Variable left = variable(emit(Opcode::LaneBits, {Element::U64}, {mask_}));
  repeat_while([&] { return ne(left.get(), 0); },
               [&] {
                 body(emit(Opcode::FirstLane, {Element::I64}, {left.get()}));
                 left.set(left.get() & (left.get() - 1));
               });
}

Value Builder::call(abi::Import import, std::optional<Element> result, const Values& arguments) {
  return call(std::string(abi::kImportNames[static_cast<int>(import)]), result, arguments);
}

Value Builder::call(std::string name, std::optional<Element> result, const Values& arguments) {
  const Value value = emit(Opcode::Call, {result.value_or(Element::Bool)}, arguments);
  function_.instructions.back().text = std::move(name);
  function_.instructions.back().has_value = result.has_value();
  return value;
}

Value Builder::call_helper(const std::string& name, Element result, const Values& arguments,
                           const std::function<Value(const Values&)>& define) {
  if (std::ranges::find(unit_, name, &Function::name) == unit_.end()) {
    Builder helper(unit_, name, Role::Helper, machine_);
    helper.function().result = {result};
    Values parameters;
    for (const Value argument : arguments) parameters.push_back(helper.parameter(argument.element()));
    helper.effect(Opcode::Return, {define(parameters)});
  }
  const int lanes = std::ranges::max(arguments, {}, &Value::lanes).lanes();
  if (lanes == 1) return call(name, result, arguments);
  const Variable results = variable(real(result, 0), lanes);
  for_active_lanes(lanes, [&](Value lane) {
    Values scalars = arguments;
    for (Value& x : scalars) x = x.lanes() == 1 ? x : emit(Opcode::Extract, {x.element()}, {x, lane});
    results.set(emit(Opcode::Insert, {result, lanes}, {results.get(), lane, call(name, result, scalars)}));
  });
  return results.get();
}

}  // namespace matfuse::loop
