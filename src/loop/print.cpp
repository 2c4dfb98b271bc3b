#include <fmt/core.h>

#include "loop/ir.hpp"

namespace matfuse::loop {
namespace {

constexpr std::array kOpcodeNames{"constant",
                                  "parameter",
                                  "table",
                                  "stack",
                                  "variable",
                                  "halves",
                                  "address",
                                  "apply",
                                  "splat",
                                  "ramp",
                                  "shuffle",
                                  "extract",
                                  "insert",
                                  "lane_bits",
                                  "first_lane",
                                  "offset",
                                  "load",
                                  "store",
                                  "prefetch",
                                  "get",
                                  "set",
                                  "call",
                                  "scale",
                                  "exponent",
                                  "mantissa",
                                  "is_subnormal_or_nan",
                                  "lookup",
                                  "permute",
                                  "if",
                                  "block",
                                  "loop",
                                  "leave",
                                  "return",
                                  "thread_index",
                                  "block_index",
                                  "block_size",
                                  "grid_size",
                                  "barrier",
                                  "exchange",
                                  "fixed",
                                  "assembly",
                                  "estimate",
                                  "shared_memory",
                                  "atomic",
                                  "claim"};
static_assert(kOpcodeNames.size() == static_cast<std::size_t>(Opcode::Claim) + 1);

std::string spell(Type type) {
  return fmt::format("{}{}", name_of(type.element), type.lanes > 1 ? fmt::format("x{}", type.lanes) : "");
}

std::string operand(const Function& function, Id id) {
  const Instruction& source = function.instructions[id];
  if (source.opcode == Opcode::Constant) return to_string(scalar::Constant{source.type.element, source.immediate});
  if (source.opcode == Opcode::Parameter) return fmt::format("parameter{}", source.immediate);
  if (source.opcode == Opcode::FunctionAddress) return source.text;
  return fmt::format("{}{}", source.opcode < Opcode::Apply ? kOpcodeNames[static_cast<int>(source.opcode)] : "%", id);
}

void print(const Function& function, const std::vector<Id>& body, std::size_t depth, std::string& text) {
  const std::string indent(2 * depth, ' ');
  for (const Id id : body) {
    const Instruction& instruction = function.instructions[id];
    const bool is_control = instruction.opcode >= Opcode::If && instruction.opcode <= Opcode::Loop;
    text += indent + (is_control              ? fmt::format("%{}: ", id)
                      : instruction.has_value ? fmt::format("%{}: {} = ", id, spell(instruction.type))
                                              : "");
    text += instruction.opcode == Opcode::Apply ? info(instruction.op).name
                                                : kOpcodeNames[static_cast<int>(instruction.opcode)];
    if (instruction.opcode == Opcode::Call || instruction.opcode == Opcode::Assembly) text += " " + instruction.text;
    for (const Id source : instruction.operands) text += " " + operand(function, source);
    text += "\n";
    print(function, instruction.body, depth + 1, text);
    if (!instruction.otherwise.empty()) text += indent + "else\n";
    print(function, instruction.otherwise, depth + 1, text);
  }
}

}  // namespace

std::string to_string(const Program& program) {
  std::string text;
  for (const Unit* unit : {&program.host, &program.device}) {
    for (const Function& function : *unit) {
      text += "function " + function.name + "\n";
      print(function, function.body, 1, text);
    }
  }
  return text;
}

}  // namespace matfuse::loop
