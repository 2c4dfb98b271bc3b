#include "loop/gpu/load_overlap.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace matfuse::loop {
namespace {

using Body = std::vector<Id>;

// It can run early. A division would bring a branch of its own.
bool only_computes(const Instruction& instruction) {
  if (instruction.opcode == Opcode::Apply)
    return instruction.op != Op::Div && instruction.op != Op::Quot && instruction.op != Op::Sqrt;
  return (instruction.opcode > Opcode::Apply && instruction.opcode <= Opcode::Offset) ||
         (instruction.opcode >= Opcode::ThreadIndex && instruction.opcode <= Opcode::GridSize) ||
         instruction.opcode == Opcode::Fixed || (instruction.opcode == Opcode::Assembly && instruction.immediate == 0);
}

class Overlapper {
 public:
  explicit Overlapper(Function& kernel) : all_(kernel.instructions) {}

  void run(Body& body) {
    for (const Id id : body) {
      run(all_[id].body);
      run(all_[id].otherwise);
    }
    body = with_early_loads(body);
  }

 private:
  bool reads_array(const Instruction& instruction) const {
    if (instruction.opcode != Opcode::Load || (instruction.immediate & kVolatile) != 0) return false;
    Id pointer = instruction.operands[0];
    while (all_[pointer].opcode == Opcode::Offset) pointer = all_[pointer].operands[0];
    return all_[pointer].opcode == Opcode::Parameter;
  }

  bool holds(Id id, auto is_wanted) const {
    const auto inner = [&](Id other) { return holds(other, is_wanted); };
    return is_wanted(all_[id]) || std::ranges::any_of(all_[id].body, inner) ||
           std::ranges::any_of(all_[id].otherwise, inner);
  }

  // What comes after may not run, or not soon.
  bool stops_loads(Id id) const {
    const auto stops = [](const Instruction& inner) {
      return (inner.opcode >= Opcode::Block && inner.opcode <= Opcode::Return) || inner.opcode == Opcode::Barrier;
    };
    return holds(id, stops);
  }

  bool writes(Id id) const {
    return holds(id, [](const Instruction& inner) {
      return inner.opcode == Opcode::Store || inner.opcode >= Opcode::Atomic ||
             (inner.opcode == Opcode::Assembly && inner.immediate != 0);
    });
  }

  // Adds to `needed` what a value takes of `late`. Fails if that must stay where it is.
  bool collect(Id id, const std::set<Id>& late, std::set<Id>& needed) const {
    if (!late.contains(id) || !needed.insert(id).second) return true;
    return only_computes(all_[id]) &&
           std::ranges::all_of(all_[id].operands, [&](Id operand) { return collect(operand, late, needed); });
  }

  // LLVM would move it down again, unless it has a mask and its memory may change.
  void pin(Instruction& load) {
    load.immediate &= ~std::uint64_t{kInvariant};
    if (load.operands.size() > 1) return;
    load.operands.push_back(static_cast<Id>(all_.size()));
    all_.push_back({.opcode = Opcode::Constant, .immediate = 1});
  }

  Body with_early_loads(const Body& body) {
    // What waits in registers. A vector is loaded either whole or by lanes, so each way has a count of its own.
    constexpr int kMostBytes = 64;
    std::array<int, 2> bytes{};
    Body early;
    Body late;  // From a branch on.
    bool has_written = false;
    const auto settle = [&] {
      early.insert(early.end(), late.begin(), late.end());
      late.clear(), bytes = {}, has_written = false;
    };
    for (const Id id : body) {
      const Instruction& load = all_[id];
      if (reads_array(load)) {
        int& count = bytes[load.type.lanes > 1 ? 1 : 0];
        const int size = std::max(load.type.lanes * size_of(load.type.element), 4);
        if (count + size > kMostBytes) settle();
        const std::set<Id> members(late.begin(), late.end());
        std::set<Id> needed;
        if ((!has_written || (load.immediate & kInvariant) != 0) &&
            std::ranges::all_of(load.operands, [&](Id operand) { return collect(operand, members, needed); })) {
          std::ranges::copy_if(late, std::back_inserter(early), [&](Id other) { return needed.contains(other); });
          std::erase_if(late, [&](Id other) { return needed.contains(other); });
          if (!late.empty()) pin(all_[id]);
          early.push_back(id);
          count += size;
          continue;
        }
      }
      (late.empty() && load.opcode != Opcode::If ? early : late).push_back(id);
      has_written |= !late.empty() && writes(id);
      if (stops_loads(id)) settle();
    }
    settle();
    return early;
  }

  std::deque<Instruction>& all_;
};

}  // namespace

void overlap_loads(Function& kernel) { Overlapper(kernel).run(kernel.body); }

}  // namespace matfuse::loop
