#include "loop/builder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/diagnostic.hpp"
#include "loop/math/routines.hpp"
#include "loop/math/shortcuts.hpp"

namespace matfuse::loop {
namespace {

bool is_ramp(Value value) { return value.definition().opcode == Opcode::Ramp; }
bool equals(Value value, std::int64_t number) { return value.constant() && value.constant()->as_integer() == number; }
Value operand(Value value, int i) { return {value.builder, value.definition().operands[i]}; }
Value base_of(Value value) { return is_ramp(value) ? operand(value, 0) : value; }
Value stride_of(Value value) { return is_ramp(value) ? operand(value, 1) : like(value, 0); }

// The divider works beside the other units, which take about three instructions in a cycle.
double lag_of(Op op, Element type) {
  const double division = size_of(type) / 2.0;
  return op == Op::Div ? division : op == Op::Sqrt ? 2 * division : -1.0 / 3;
}

}  // namespace

std::optional<scalar::Constant> Value::constant() const {
  if (definition().opcode != Opcode::Constant) return {};
  return scalar::Constant{element(), definition().immediate};
}

Value Variable::get() const { return slot.builder->emit(Opcode::Get, slot.type(), {slot}); }

void Variable::set(Value value) const {
  Builder& b = *slot.builder;
  if (slot.lanes() > 1 && b.mask() && b.mask().id != mask) value = select(b.mask(), value, get());
  b.effect(Opcode::Set, {slot, b.splat(value, slot.lanes())});
}

Builder::Builder(Unit& unit, std::string name, Role role, const plan::Machine& machine)
    : unit_(unit),
      function_(unit.emplace_back(Function{std::move(name), role})),
      machine_(machine),
      body_(&function_.body) {}

Value Builder::emit(Instruction instruction) {
  const auto id = static_cast<Id>(function_.instructions.size());
  if (instruction.opcode >= Opcode::Apply) body_->push_back(id);
  if (instruction.opcode == Opcode::Loop) divider_lag_ = 0;
  function_.instructions.push_back(std::move(instruction));
  return {this, id};
}

Value Builder::emit(Opcode opcode, Type type, const Values& operands, std::uint64_t immediate) {
  Instruction instruction{opcode, type, {}, immediate};
  for (const Value value : operands) {
    ensure(value.builder == this, "an operand belongs to another function");
    instruction.operands.push_back(value.id);
  }
  return emit(std::move(instruction));
}

void Builder::effect(Opcode opcode, const Values& operands, std::uint64_t immediate) {
  function_.instructions[emit(opcode, {}, operands, immediate).id].has_value = false;
}

Value Builder::constant(scalar::Constant value) {
  Value& known = constants_[{value.type, value.bits}];
  return known ? known : known = emit(Opcode::Constant, {value.type}, {}, value.bits);
}

Value Builder::parameter(Element type) {
  function_.parameters.push_back({type});
  return emit(Opcode::Parameter, {type}, {}, function_.parameters.size() - 1);
}

Value Builder::staging(std::size_t bytes, int area) {
  if (!staging_[area]) staging_[area] = stack(sizeof(std::uint64_t));
  std::uint64_t& size = function_.instructions[staging_[area].id].immediate;
  size = std::max(size, bytes);
  return staging_[area];
}

Value Builder::table(std::string bytes) {
  Value& known = tables_[bytes];
  return known ? known : known = emit({.opcode = Opcode::Table, .type = {Element::Pointer}, .text = std::move(bytes)});
}

// Lanes of a rising index that lie below a limit are found by comparing lane numbers, which are narrow.
Value Builder::compare_ramp(Op op, Value a, Value b) {
  const bool rises_left = is_ramp(a);
  const Value index = rises_left ? a : b;
  const Value limit = rises_left ? b : a;
  if (limit.lanes() > 1 || !equals(stride_of(index), 1)) return {};
  const Element narrow =
      machine_.has_cheap_masks() && !machine_.is_gpu() && index.lanes() >= 16 ? Element::I8 : Element::I32;
  const Value distance = convert(narrow, min(max(limit - base_of(index), -1), index.lanes()));
  const Value lane = ramp(integer(0, narrow), integer(1, narrow), index.lanes());
  return rises_left ? loop::apply(op, {lane, distance}) : loop::apply(op, {distance, lane});
}

Value Builder::simplify(Op op, Element type, const Values& operands) {
  const Value a = operands.front();
  const Value b = operands.back();
  if ((op == Op::Convert || op == Op::Bitcast) && a.element() == type) return a;
  if (op == Op::Convert && a.element() == Element::Bool && is_float(type))
    return select(a, real(type, 1), real(type, 0));
  if (const Value entry = through_table(op, type, operands)) return entry;
  if (op == Op::Select && a.constant()) return equals(a, 1) ? operands[1] : b;
  if (operands.size() > 2) return {};
  if (op == Op::FromHalf) return from_half(a);
  if (a.constant() && b.constant()) {
    const std::array values{*a.constant(), *b.constant()};
    if (const auto folded = fold(op, type, std::span(values).first(operands.size()))) return constant(*folded);
  }
  if ((op == Op::And || op == Op::Or) && type == Element::Bool && (a.constant() || b.constant()))
    return equals(a.constant() ? a : b, op == Op::And ? 1 : 0) == a.constant().has_value() ? b : a;
  if (op == Op::SubSat && is_signed(type) && equals(a, 0)) {
    // The general form tests the sign of the wrapped result, which NVIDIA's assembler gets wrong for -(-32768).
    return -max(b, integer(-scalar::Constant::real(type, INFINITY).as_integer(), type));
  }
  if (a.element() != Element::I64) return {};
  if (op == Op::Mul || op == Op::Quot ? equals(b, 1) : op <= Op::Sub && equals(b, 0)) return a;
  if (op == Op::Mul ? equals(a, 1) : op == Op::Add && equals(a, 0)) return b;
  if (op == Op::Quot && std::max(a.lanes(), b.lanes()) > 1 && !b.constant() && !machine_.is_gpu()) {
    return convert(type,
                   convert(Element::F64, a) / convert(Element::F64, max(b, 1)));  // No CPU divides vectors of integers.
  }
  const auto is_linear = [](Value x) { return x.lanes() == 1 || is_ramp(x); };
  if ((!is_ramp(a) && !is_ramp(b)) || !is_linear(a) || !is_linear(b)) return {};
  const int lanes = std::max(a.lanes(), b.lanes());
  if (op == Op::Add || op == Op::Sub)
    return ramp(loop::apply(op, {base_of(a), base_of(b)}), loop::apply(op, {stride_of(a), stride_of(b)}), lanes);
  if (op == Op::Mul && a.lanes() != b.lanes())
    return ramp(base_of(a) * base_of(b), is_ramp(a) ? stride_of(a) * b : a * stride_of(b), lanes);
  return is_comparison(op) ? compare_ramp(op, a, b) : Value();
}

Value Builder::apply(Op op, Element type, Values operands) {
  if (const Value simpler = simplify(op, type, operands)) return simpler;
  if (op == Op::MulAdd) return has_fma() ? apply(Op::Fma, type, operands) : operands[0] * operands[1] + operands[2];
  const double lag = divider_lag_;
  if (const Value quicker = math::shortcut(op, type, operands)) {
    divider_lag_ = lag - 1;  // What it leaves for rare cases does not count.
    if (op == Op::Sqrt) routine_operands_[{quicker.id, op}] = operands;
    return quicker;
  }
  if (info(op).is_routine) {
    const Value result = math::expand(op, type, operands);
    routine_operands_[{result.id, op}] = std::move(operands);
    return result;
  }
  const int lanes = std::ranges::max(operands, {}, &Value::lanes).lanes();
  for (Value& value : operands) value = splat(value, lanes);
  const Value result = emit(Opcode::Apply, {type, lanes}, operands);
  function_.instructions[result.id].op = op;
  if (lanes > 1) divider_lag_ += lag_of(op, type);
  return result;
}

Values Builder::operands_of(Op op, Value value) {
  if (const auto found = routine_operands_.find({value.id, op}); found != routine_operands_.end()) return found->second;
  const Instruction& source = value.definition();
  Values operands;
  if (source.opcode != Opcode::Apply || source.op != op) return operands;
  for (const Id id : source.operands) {
    const Value wide{this, id};
    operands.push_back(wide.definition().opcode == Opcode::Splat ? operand(wide, 0) : wide);
  }
  return operands;
}

Value apply(Op op, const Values& operands) {
  ensure(operands.size() == 1 || operands.back().element() == operands[operands.size() - 2].element(),
         "operands differ in type");
  return operands[0].builder->apply(op, is_comparison(op) ? Element::Bool : operands.back().element(), operands);
}

Value Builder::splat(Value value, int lanes) {
  if (value.lanes() == lanes) return value;
  ensure(value.lanes() == 1, "vectors differ in length");
  return emit(Opcode::Splat, {value.element(), lanes}, {value});
}

Value Builder::ramp(Value base, Value stride, int lanes) {
  return lanes == 1 || equals(stride, 0) ? base : emit(Opcode::Ramp, {base.element(), lanes}, {base, stride});
}

Value Builder::shuffle(Value a, Value b, std::vector<int> order) {
  if (order.size() == 1)
    return emit(Opcode::Extract, {a.element()}, {order[0] < a.lanes() ? a : b, integer(order[0] % a.lanes())});
  const Value result = emit(Opcode::Shuffle, {a.element(), static_cast<int>(order.size())}, {a, b});
  function_.instructions[result.id].order = std::move(order);
  return result;
}

Value Builder::shuffle(const Values& vectors, std::vector<int> order) {
  if (vectors.size() == 2) return shuffle(vectors[0], vectors[1], std::move(order));
  std::vector<int> both(2UL * vectors[0].lanes());
  std::iota(both.begin(), both.end(), 0);
  return shuffle(shuffle(vectors[0], vectors[1], both), shuffle(vectors[2], vectors.back(), both), std::move(order));
}

Value Builder::slice(Value vector, int first, int lanes) {
  std::vector<int> order(lanes);
  std::iota(order.begin(), order.end(), first);
  return lanes == vector.lanes() ? vector : shuffle(vector, vector, std::move(order));
}

Value Builder::any(Value mask) {
  if (mask.lanes() == 1) return mask;
  // A GPU's lanes are separate predicates, and LaneBits holds only 64.
  if (machine_.is_gpu() || mask.lanes() > 64)
    return any(slice(mask, 0, mask.lanes() / 2)) | any(slice(mask, mask.lanes() / 2, mask.lanes() / 2));
  return ne(emit(Opcode::LaneBits, {Element::U64}, {mask}), 0);
}

Value Builder::all(Value mask) { return ~any(~mask); }

Variable Builder::variable(Value initial, int lanes) {
  const Variable result{emit(Opcode::Variable, {initial.element(), std::max(initial.lanes(), lanes)}), mask_.id};
  result.set(initial);
  return result;
}

}  // namespace matfuse::loop
