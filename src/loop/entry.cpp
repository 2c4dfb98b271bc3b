// The entry point: it unpacks the arguments, and describes the results.
#include "loop/gpu/load_overlap.hpp"
#include "loop/host_emitter.hpp"
#include "loop/lower.hpp"

namespace matfuse::loop {
namespace {

using abi::Operand;

class EntryEmitter final : public HostEmitter {
 public:
  EntryEmitter(Builder& b, Host& host, const plan::Machine& machine)
      : HostEmitter(b, host, host.function.body, machine) {
    const graph::Function& function = host.function;
    const Value arguments = b.parameter(Element::Pointer);
    results_ = b.parameter(Element::Pointer);
    state_ = b.parameter(Element::Pointer);
    for (std::size_t i = 0; i < function.parameters.size(); ++i) unpack(function.parameters[i], operand(arguments, i));
    for (std::int64_t i = 0; i < std::ssize(function.state); ++i)
      bind(function.state[i], b.load(Element::I64, state_, b.integer(i)));
  }

 private:
  Value operand(Value all, std::size_t i) {
    return b_.address(all, b_.integer(static_cast<std::int64_t>(i)), sizeof(Operand));
  }
  Value word(std::size_t byte_offset, std::size_t index = 0) {
    return b_.integer(static_cast<std::int64_t>(byte_offset / 8 + index));
  }

  void unpack(const graph::Parameter& parameter, Value source) {
    const auto bind_all = [&](const Exprs& symbols, std::size_t field) {
      for (std::size_t axis = 0; axis < symbols.size(); ++axis) {
        if (symbols[axis].is(graph::Kind::Symbol) && !bound_.contains(symbols[axis]))
          bind(symbols[axis], b_.load(Element::I64, source, word(field, axis)));
        bound_.insert(symbols[axis]);
      }
    };
    bind_all(parameter.extents, offsetof(Operand, extents));
    bind_all(parameter.strides, offsetof(Operand, strides));
    if (parameter.successor) own(parameter.array);
    if (parameter.array)
      storage_[parameter.array] = storage_of(b_.load(Element::Pointer, source, word(offsetof(Operand, buffer))));
  }

  void emit_other(graph::Statement& statement) override {
    statement.as<graph::Return>() != nullptr ? emit_return(*statement.as<graph::Return>())
                                             : HostEmitter::emit_other(statement);
  }

  void describe(const graph::Result& result, Value target) {
    const auto put = [&](std::size_t field, std::size_t index, Value value) {
      b_.store(target, word(field, index), value);
    };
    put(offsetof(Operand, type), 0, b_.integer(static_cast<int>(result.type)));
    put(offsetof(Operand, is_complex), 0, b_.integer(result.is_complex ? 1 : 0));
    put(offsetof(Operand, rank), 0, b_.integer(std::ssize(result.shape)));
    std::size_t stored_axis = result.is_complex ? 1 : 0;
    for (std::size_t axis = 0; axis < result.shape.size(); ++axis) {
      const Value stride = result.shape[axis].is(1)
                               ? b_.integer(1)
                               : emit(result.array.symbol().strides[stored_axis++]) >> (result.is_complex ? 1 : 0);
      put(offsetof(Operand, extents), axis, emit(result.shape[axis]));
      put(offsetof(Operand, strides), axis, stride);
    }
  }

  void emit_return(const graph::Return& node) {
    for (std::size_t i = 0; i < node.results.size(); ++i) {
      const graph::Result& result = node.results[i];
      describe(result, operand(results_, i));
      b_.store(operand(results_, i), word(offsetof(Operand, buffer)), taken(result.array, claim(result.array)).buffer);
    }
    for (std::int64_t i = 0; i < std::ssize(node.state); ++i) {
      if (node.state[i] == host_.function.state[i]) continue;
      host_.program.uses_state = true;
      b_.store(state_, b_.integer(i), emit(node.state[i]));
    }
    b_.effect(Opcode::Return, {b_.integer(0, Element::I32)});
  }

  Value results_;
  Value state_;
  graph::ExprSet bound_;
};

}  // namespace

Program lower(graph::Function& function, const plan::Machine& machine) {
  Program program;
  Host host{function, program, machine.is_gpu()};
  decide_ownership(host);
  Builder b(program.host, std::string(kEntryName), Role::Entry, machine.host());
  b.function().result = {Element::I32};
  EntryEmitter(b, host, machine).emit_region(function.body);
  merge_equal_kernels(program);
  for (Function& kernel : program.device) overlap_loads(kernel);
  return program;
}

}  // namespace matfuse::loop
