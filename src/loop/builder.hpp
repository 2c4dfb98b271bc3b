// Builds loop IR from code that is written for one lane. Scalars widen where they meet vectors, a condition that
// differs between lanes becomes a mask, and indices that rise with the lane stay symbolic, so loads can be contiguous.
#pragma once

#include <functional>
#include <map>
#include <span>

#include <utility>
#include "loop/ir.hpp"
#include "plan/machine.hpp"
#include "scalar/operators.hpp"

namespace matfuse::loop {

class Builder;

struct Value {
  Builder* builder = nullptr;
  Id id = -1;

  explicit operator bool() const { return builder != nullptr; }
  const Instruction& definition() const;
  Type type() const { return definition().type; }
  Element element() const { return type().element; }
  int lanes() const { return type().lanes; }
  std::optional<scalar::Constant> constant() const;
};
using Values = std::vector<Value>;

struct Variable {
  Value slot;
  Id mask = -1;  ///< The mask under which it was declared.

  Value get() const;
  /// Changes only the lanes that are active.
  void set(Value value) const;
};

using Action = std::function<void()>;

class Builder {
 public:
  /// Adds a function to `unit`. `machine` is that of the processor that will run it.
  Builder(Unit& unit, std::string name, Role role, const plan::Machine& machine);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Function& function() const { return function_; }
  const plan::Machine& machine() const { return machine_; }
  /// Whether Fma is a single instruction. Vulkan lets it round twice.
  bool has_fma() const { return machine_.is_gpu() ? machine_.is_nvidia() : machine_.isa != Isa::Baseline; }
  /// Whether the latest divisions and roots take longer than the rest of the vector code around them.
  bool is_divider_behind() const { return divider_lag_ > 0; }

  Value emit(Instruction instruction);
  Value emit(Opcode opcode, Type type, const Values& operands = {}, std::uint64_t immediate = 0);
  void effect(Opcode opcode, const Values& operands = {}, std::uint64_t immediate = 0);

  Value constant(scalar::Constant value);
  Value real(Element type, double value) { return constant(scalar::Constant::real(type, value)); }
  Value integer(std::int64_t value, Element type = Element::I64) {
    return constant(scalar::Constant::integer(type, value));
  }
  Value parameter(Element type);
  Value table(std::string bytes);
  Value stack(std::size_t bytes) { return emit(Opcode::Stack, {Element::Pointer}, {}, bytes); }
  /// One of two areas of the stack for what a single call takes.
  Value staging(std::size_t bytes, int area);

  /// Routines are expanded in place.
  Value apply(Op op, Element type, Values operands);
  /// The operands that `op` was applied to, if that is where `value` came from, and else none.
  Values operands_of(Op op, Value value);
  Value splat(Value value, int lanes);
  Value ramp(Value base, Value stride, int lanes);
  Value shuffle(Value a, Value b, std::vector<int> order);
  static constexpr int kWidestInterleaving = 4;
  /// Of two to four vectors in a row.
  Value shuffle(const Values& vectors, std::vector<int> order);
  Value slice(Value vector, int first, int lanes);
  Value any(Value mask);
  Value all(Value mask);

  /// A variable with at least the lanes of `initial`.
  Variable variable(Value initial, int lanes = 1);

  // tables.cpp
  /// The entry of a table of 16 singles for each lane's code, where one instruction can do that; and else null.
  Value look_up(Value code, const std::string& entries);

  // memory.cpp. Offsets count elements, and inactive lanes touch nothing.
  Value address(Value pointer, Value offset, int element_bytes);
  /// `may_be_unit`: a stride that is not a constant is worth testing for 0 and 1.
  Value load(Element type, Value pointer, Value offset, std::uint8_t hints = 0, bool may_be_unit = false);
  void store(Value pointer, Value offset, Value value, std::uint8_t hints = 0);
  /// Combines a value with memory, as other lanes, and on a GPU other threads, may do at the same time.
  void accumulate(Op combiner, Value pointer, Value offset, Value value);

  // gpu_lanes.cpp
  Value lane(Value vector, int lane);
  /// The vector of what `make` gives for each lane.
  Value by_lanes(int lanes, const std::function<Value(int lane)>& make);
  /// An Opcode::Assembly. Without a `result` it has effects.
  Value assembly(std::string ptx, std::optional<Type> result, const Values& operands, bool has_effects = false);
  /// On a GPU, kAligned holds only where this does. It then also promises that the lanes are neighbours, and that the
  /// mask is the same for all of them. Gives the flag that held before.
  Value trust_alignment_if(Value flag) { return std::exchange(is_aligned_, flag); }

  // control.cpp
  /// With a vector condition, both sides may run, each for its own lanes.
  void when(Value condition, const Action& then, const Action& otherwise = {});
  void rarely(Value condition, const Action& then);
  /// A region that `leave(label)` jumps to the end of. A Loop's starts again when it runs out.
  void labelled(Opcode opcode, const std::function<void(Value label)>& body);
  void leave(Value label) { effect(Opcode::Leave, {label}); }
  /// `condition` gives a scalar.
  void repeat_while(const std::function<Value()>& condition, const Action& body);
  void for_range(Value begin, Value end, Value step, const std::function<void(Value)>& body);
  /// The same, for a body that is unrolled already or seldom repeats.
  void for_rolled_range(Value begin, Value end, Value step, const std::function<void(Value)>& body);
  /// Runs `body` with `lanes` lanes, of which those in `mask` are active; all, if it is null.
  void with_lanes(int lanes, Value mask, const Action& body);
  int lanes() const { return lanes_; }
  Value mask() const { return mask_; }

  Value call(abi::Import import, std::optional<Element> result, const Values& arguments);
  Value call(std::string name, std::optional<Element> result, const Values& arguments);
  /// Calls a scalar function for each active lane, building it on first use. For large code that seldom runs.
  Value call_helper(const std::string& name, Element result, const Values& arguments,
                    const std::function<Value(const Values&)>& define);

 private:
  Value simplify(Op op, Element type, const Values& operands);
  Value from_half(Value bits);
  Value through_table(Op op, Element type, const Values& operands);
  Value compare_ramp(Op op, Value a, Value b);
  void into(std::vector<Id>& body, const Action& build);
  void branch(Value condition, bool is_rare, const Action& then, const Action& otherwise);
  void for_active_lanes(int lanes, const std::function<void(Value lane)>& body);
  void masked(Value condition, bool is_rare, const Action& body);
  Value load_run(Type type, Value pointer, Value mask, std::uint8_t hints);
  void store_run(Value pointer, Value value, Value mask, std::uint8_t hints);

  Value load_lanes(Element type, Value pointer, Value offset, std::uint8_t hints);
  void store_lanes(Value pointer, Value offset, Value value, std::uint8_t hints);

  Unit& unit_;
  Function& function_;
  plan::Machine machine_;
  std::vector<Id>* body_;
  std::map<std::pair<Element, std::uint64_t>, Value> constants_;
  std::map<std::string, Value> tables_;
  std::map<std::pair<Id, Op>, Values> routine_operands_;
  std::array<Value, 2> staging_{};
  Value halves_;
  Value is_aligned_;
  double divider_lag_ = 0;  ///< In cycles for each register.
  int lanes_ = 1;
  Value mask_;
};

inline const Instruction& Value::definition() const { return builder->function().instructions[id]; }

/// An operation whose result type follows from its operands.
Value apply(Op op, const Values& operands);
inline Value like(Value model, double value) { return model.builder->real(model.element(), value); }
inline Value convert(Element type, Value x) { return x.builder->apply(Op::Convert, type, {x}); }
inline Value bitcast(Element type, Value x) { return x.builder->apply(Op::Bitcast, type, {x}); }
inline Value abs(Value a) { return apply(Op::Abs, {a}); }
inline Value mul_add(Value a, Value b, Value c) { return apply(Op::MulAdd, {a, b, c}); }

MATFUSE_OPERATORS(Value)

}  // namespace matfuse::loop
