// Loop IR to SPIR-V. Each kernel is a module of its own, and each lane of a vector a scalar.
#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/diagnostic.hpp"
#include "format/shaders.hpp"
#include "target/spirv/memory.hpp"
#include "target/target.hpp"

namespace matfuse::target {
namespace spirv {
namespace {

using abi::ShaderConstants;
using loop::Id;
using loop::Instruction;
using loop::Opcode;

/// What the functions of one module share.
struct Module {
  Writer w;
  plan::Machine machine;
  std::string& tables;
  std::vector<std::pair<std::string, Word>> helpers{};
};

class FunctionEmitter {
 public:
  FunctionEmitter(const loop::Function& source, Module& module, Word name)
      : source_(source), module_(module), w_(module.w), values_(source.instructions.size()) {
    std::vector<Element> types;
    if (!is_kernel()) std::ranges::transform(source.parameters, std::back_inserter(types), &loop::Type::element);
    const Scalars parameters =
        w_.begin_function(name, source.result ? std::optional(source.result->element) : std::nullopt, types);
    if (is_kernel()) find_block();
    for (Id id = 0; id < std::ssize(source.instructions); ++id) {
      if (at(id).opcode == Opcode::Table) values_[id] = {table(at(id).text)};
      if (at(id).opcode == Opcode::Parameter)
        values_[id] = {is_kernel() ? word(at(id).immediate + 1, held(at(id).type)) : parameters[at(id).immediate]};
      if (at(id).opcode == Opcode::Leave) left_.insert(at(id).operands[0]);
    }
    emit(source.body);
    if (is_kernel() && !w_.is_terminated()) probe_loops();
    w_.terminate(source.result ? spv::OpUnreachable : spv::OpReturn);
    w_.end_function();
  }

 private:
  /// A construct that can be left.
  struct Scope {
    Id id;
    Word end;
    bool is_left_from_inside = false;  ///< That is, from within another.
    bool is_passed = false;            ///< On the way out of one around it.
  };

  bool is_kernel() const { return source_.role == loop::Role::GpuKernel; }
  const Instruction& at(Id id) const { return source_.instructions[id]; }
  static Element held(loop::Type type) { return type.element == Element::Pointer ? Element::U64 : type.element; }
  Scalar index(std::int64_t value) { return w_.integer(value, Element::I64); }
  Scalar get(Scalar variable) { return w_.compute(spv::OpLoad, variable.type, {variable.id}); }
  void set(Scalar variable, Scalar value) { w_.effect(spv::OpStore, {variable.id, value.id}); }
  Scalar new_variable(Element type) { return {&w_, w_.variable(spv::StorageClassFunction, w_.type_of(type)), type}; }

  Scalar word(std::uint64_t position, Element type) {
    const Scalar address =
        w_.pushed(offsetof(ShaderConstants, words)) + static_cast<double>(position * sizeof position);
    return from_words(type, device_.load(address, Element::U32, size_of(type) == 8 ? 2 : 1, true));
  }

  void find_block() {
    const auto grid = [&](spv::BuiltIn which, int axis) { return w_.builtin(which, axis); };
    block_ = convert(Element::I64, grid(spv::BuiltInWorkgroupId, 0) +
                                       grid(spv::BuiltInWorkgroupId, 1) * grid(spv::BuiltInNumWorkgroups, 0));
    blocks_ = word(0, Element::I64);
    w_.when(block_ >= blocks_, [&] { w_.terminate(spv::OpReturn); });
  }

  // Drivers copy a constant array into each thread, so tables lie in the device's memory.
  Scalar table(std::string bytes) {
    bytes.resize((bytes.size() + loop::kWidestAccess - 1) / loop::kWidestAccess * loop::kWidestAccess);
    std::string& all = module_.tables;
    std::size_t start = 0;
    while (start < all.size() && all.compare(start, bytes.size(), bytes) != 0) start += loop::kWidestAccess;
    if (start == all.size()) all += bytes;
    return w_.pushed(offsetof(ShaderConstants, tables)) + static_cast<double>(start);
  }

  // Once lavapipe has counted too many passes in a kernel, it ends each loop after one.
  void probe_loops() {
    if (!w_.has_loops() && module_.helpers.empty()) return;
    w_.when(ne(w_.specialization(abi::kIsLavapipe, Element::U32), 0), [&] {
      const Scalar wanted = convert(Element::U32, w_.pushed(offsetof(ShaderConstants, probe_passes)));
      const Scalar passes = new_variable(Element::U32);
      set(passes, w_.integer(0));
      w_.loop(true, spv::LoopControlDontUnrollMask, [&](Word end) {
        set(passes, get(passes) + 1);
        w_.leave_if(get(passes) >= wanted, end);
      });
      w_.when(ne(get(passes), wanted),
              [&] { device_.store(w_.pushed(offsetof(ShaderConstants, cut_flag)), {w_.integer(1)}); });
    });
  }

  // What belongs to the function as a whole is made on first use.
  const Scalars& value(Id id) {
    Scalars& lanes = values_[id];
    const Instruction& instruction = at(id);
    while (std::ssize(lanes) < instruction.type.lanes) {
      const Element type = held(instruction.type);
      ensure(instruction.opcode <= Opcode::Variable, "a value is used outside its scope");
      lanes.push_back(instruction.opcode == Opcode::Variable   ? new_variable(type)
                      : instruction.opcode == Opcode::Constant ? w_.constant({type, instruction.immediate})
                                                               : w_.integer(0));
    }
    return lanes;
  }

  Id origin_of(Id pointer) const {
    return at(pointer).opcode == Opcode::Offset ? origin_of(at(pointer).operands[0]) : pointer;
  }

  const Memory& memory_of(const Instruction& access) {
    const Id origin = origin_of(access.operands[0]);
    if (at(origin).opcode == Opcode::Parameter || at(origin).opcode == Opcode::Table) return device_;
    if (at(origin).opcode == Opcode::Stack) {
      if (!stacks_.contains(origin)) stacks_.emplace(origin, Memory::of_thread(w_, at(origin).immediate));
      return stacks_.at(origin);
    }
    ensure(at(origin).opcode == Opcode::SharedMemory, "a pointer's memory is not known");
    const auto needs_wide_cells = [&](const Instruction& other) {
      return other.opcode == Opcode::Atomic && size_of(at(other.operands[1]).type.element) == 8 &&
             at(origin_of(other.operands[0])).opcode == Opcode::SharedMemory;
    };
    if (!shared_)
      shared_ = Memory::of_block(
          w_, std::ranges::any_of(source_.instructions, needs_wide_cells) ? Element::U64 : Element::U32);
    return *shared_;
  }

  void emit(const std::vector<Id>& body) {
    for (const Id id : body) {
      if (w_.is_terminated()) return;
      const Instruction& instruction = at(id);
      if (instruction.opcode >= Opcode::If && instruction.opcode <= Opcode::Return) {
        emit_control(id, instruction);
        continue;
      }
      std::vector<Scalars> operands;
      for (const Id operand : instruction.operands) operands.push_back(value(operand));
      values_[id] =
          instruction.opcode >= Opcode::ThreadIndex ? emit_for_gpu(instruction, operands) : emit(instruction, operands);
    }
  }

  void emit_control(Id id, const Instruction& instruction) {
    if (instruction.opcode == Opcode::Leave) return leave(instruction.operands[0]);
    if (instruction.opcode == Opcode::Return) {
      return instruction.operands.empty() ? w_.terminate(spv::OpReturn)
                                          : w_.terminate(spv::OpReturnValue, {value(instruction.operands[0])[0].id});
    }
    const auto body = [&] {
      if (instruction.opcode != Opcode::If) return emit(instruction.body);
      w_.when(
          value(instruction.operands[0])[0], [&] { emit(instruction.body); },
          instruction.otherwise.empty() ? Action() : [&] { emit(instruction.otherwise); });
    };
    instruction.opcode == Opcode::Loop || left_.contains(id) ? emit_scope(id, body) : body();
  }

  // SPIR-V can leave only the innermost loop. So a thread notes where it is bound, and each loop on the way passes it
  // on.
  void emit_scope(Id id, const Action& body) {
    if (scopes_.empty()) set(destination_ = new_variable(Element::U32), w_.integer(0));
    const bool repeats = at(id).opcode == Opcode::Loop;
    w_.loop(repeats, repeats && at(id).immediate != 0 ? spv::LoopControlDontUnrollMask : spv::LoopControlMaskNone,
            [&](Word end) {
              scopes_.push_back({id, end});
              body();
            });
    const Scope scope = scopes_.back();
    scopes_.pop_back();
    if (scope.is_left_from_inside)
      set(destination_, select(eq(get(destination_), id + 1), w_.integer(0), get(destination_)));
    if (scope.is_passed) w_.leave_if(ne(get(destination_), 0), scopes_.back().end);
  }

  void leave(Id target) {
    if (scopes_.back().id != target) {
      set(destination_, w_.integer(target + 1));
      auto scope = scopes_.rbegin();
      for (; scope->id != target; ++scope) scope->is_passed = true;
      scope->is_left_from_inside = true;
    }
    w_.terminate(spv::OpBranch, {scopes_.back().end});
  }

  static Scalars by_lanes(int lanes, const std::function<Scalar(int)>& make) {
    Scalars all;
    for (int k = 0; k < lanes; ++k) all.push_back(make(k));
    return all;
  }

  static Scalar lane_of(const Scalars& value, int k) { return value[value.size() > 1 ? k : 0]; }

  static Scalar first_of(const Scalars& choices, const std::function<Scalar(int)>& is_chosen) {
    Scalar chosen = choices.back();
    for (int k = static_cast<int>(choices.size()) - 2; k >= 0; --k) chosen = select(is_chosen(k), choices[k], chosen);
    return chosen;
  }

  Scalar call(const Instruction& instruction, const std::vector<Scalars>& x) {
    auto& helpers = module_.helpers;
    auto known = std::ranges::find(helpers, instruction.text, [](const auto& helper) { return helper.first; });
    if (known == helpers.end()) known = helpers.emplace(known, instruction.text, w_.new_id());
    Words operands{known->second};
    for (const Scalars& argument : x) operands.push_back(argument[0].id);
    return w_.compute(spv::OpFunctionCall, instruction.type.element, operands);
  }

  Scalars emit_lane_access(const Instruction& instruction, const std::vector<Scalars>& x) {
    const Instruction& lane = at(instruction.operands[1]);
    const bool is_known = lane.opcode == Opcode::Constant;
    if (instruction.opcode == Opcode::Extract)
      return {is_known ? x[0].at(lane.immediate) : first_of(x[0], [&](int k) { return eq(x[1][0], k); })};
    return by_lanes(instruction.type.lanes, [&](int k) {
      if (!is_known) return select(eq(x[1][0], k), x[2][0], x[0][k]);
      return std::cmp_equal(k, lane.immediate) ? x[2][0] : x[0][k];
    });
  }

  Scalars emit_access(const Instruction& instruction, const std::vector<Scalars>& x) {
    ensure(x[0].size() == 1, "a GPU's accesses have one pointer");
    const Memory& memory = memory_of(instruction);
    if (instruction.opcode == Opcode::Store) {
      const auto store = [&] { memory.store(x[0][0], x[1]); };
      x.size() > 2 ? w_.when(x[2][0], store) : store();
      return {};
    }
    const bool is_invariant = (instruction.immediate & (loop::kInvariant | loop::kUnchanged)) != 0;
    const auto load = [&] {
      return memory.load(x[0][0], held(instruction.type), instruction.type.lanes, is_invariant);
    };
    return x.size() > 1 ? w_.or_zeros(x[1][0], load) : load();
  }

  Scalars emit(const Instruction& instruction, const std::vector<Scalars>& x) {
    const int lanes = instruction.type.lanes;
    switch (instruction.opcode) {
      case Opcode::Apply:
        return by_lanes(lanes, [&](int k) {
          return apply(instruction.op, held(instruction.type),
                       by_lanes(static_cast<int>(x.size()), [&](int i) { return x[i][k]; }));
        });
      case Opcode::Splat: return Scalars(lanes, x[0][0]);
      case Opcode::Ramp: return by_lanes(lanes, [&](int k) { return k == 0 ? x[0][0] : x[0][0] + x[1][0] * k; });
      case Opcode::Shuffle:
        return by_lanes(lanes, [&](int k) {
          const std::size_t source = instruction.order[k];
          return x.at(source / x[0].size())[source % x[0].size()];
        });
      case Opcode::Extract:
      case Opcode::Insert: return emit_lane_access(instruction, x);
      case Opcode::FirstLane:
        return {first_of(by_lanes(static_cast<int>(x[0].size()), [&](int k) { return index(k); }),
                         [&](int k) { return x[0][k]; })};
      case Opcode::Offset:
        return by_lanes(lanes, [&](int k) {
          const Scalar start = lane_of(x[0], k);
          return start + convert(start.type, lane_of(x[1], k)) * static_cast<double>(instruction.immediate);
        });
      case Opcode::Load:
      case Opcode::Store: return emit_access(instruction, x);
      case Opcode::Prefetch: return {};
      case Opcode::Get: return by_lanes(lanes, [&](int k) { return get(x[0][k]); });
      case Opcode::Set:
        for (std::size_t k = 0; k < x[0].size(); ++k) set(x[0][k], x[1][k]);
        return {};
      case Opcode::Call: return {call(instruction, x)};
      default: throw InternalError("SPIR-V has no such instruction");
    }
  }

  // A warp is a subgroup, or an aligned part of one.
  Scalar exchange(Scalar value, Scalar distance, std::uint64_t partner) {
    w_.require(spv::CapabilityGroupNonUniformShuffle);
    const Scalar own = w_.builtin(spv::BuiltInSubgroupLocalInvocationId);
    const Scalar wanted = partner == loop::kByXor   ? own ^ distance
                          : partner == loop::kBelow ? own - distance
                          : partner == loop::kAbove ? own + distance
                                                    : own - (own & (module_.machine.warp_size - 1)) + distance;
    const Scalar source = select((own ^ wanted) < module_.machine.warp_size, wanted, own);
    Scalars words = to_words(value);
    for (Scalar& part : words)
      part = w_.compute(spv::OpGroupNonUniformShuffle, Element::U32,
                        {w_.integer(spv::ScopeSubgroup).id, part.id, source.id});
    return from_words(value.type, words);
  }

  Scalars emit_for_gpu(const Instruction& instruction, const std::vector<Scalars>& x) {
    switch (instruction.opcode) {
      case Opcode::ThreadIndex: return {convert(Element::I64, w_.builtin(spv::BuiltInLocalInvocationId, 0))};
      case Opcode::BlockIndex: return {block_};
      case Opcode::BlockSize: return {convert(Element::I64, w_.specialization(abi::kBlockSize, Element::U32))};
      case Opcode::GridSize: return {blocks_};
      case Opcode::Barrier: return emit_barrier(w_, instruction.immediate != 0), Scalars();
      case Opcode::Exchange: return {exchange(x[0][0], convert(Element::U32, x[1][0]), instruction.immediate)};
      case Opcode::Fixed:
        return {w_.specialization(abi::kFirstFixed + at(instruction.operands[0]).immediate, Element::I64)};
      case Opcode::Estimate: return {estimate(static_cast<loop::Estimated>(instruction.immediate), x[0][0])};
      case Opcode::SharedMemory: return {w_.integer(0)};
      case Opcode::Atomic:
        memory_of(instruction)
            .accumulate(static_cast<Op>(instruction.immediate), x[0][0], x[1][0], module_.machine.is_nvidia());
        return {};
      case Opcode::Claim: return {memory_of(instruction).claim(x[0][0], x[1][0])};
      default: throw InternalError("a kernel for Vulkan holds PTX: " + instruction.text);
    }
  }

  const loop::Function& source_;
  Module& module_;
  Writer& w_;
  std::vector<Scalars> values_;
  std::set<Id> left_;
  std::vector<Scope> scopes_;
  Scalar destination_;  ///< A variable: one more than the id of the scope that is being left, or 0.
  Scalar block_;
  Scalar blocks_;
  Memory device_ = Memory::of_device(w_);
  std::optional<Memory> shared_;
  std::map<Id, Memory> stacks_;
};

std::string compile_kernel(const loop::Unit& unit, const std::string& name, const plan::Machine& machine,
                           std::string& tables) {
  Module module{{}, machine, tables};
  const auto define = [&](const std::string& wanted, Word id) {
    const FunctionEmitter emitter(*std::ranges::find(unit, wanted, &loop::Function::name), module, id);
  };
  const Word entry = module.w.new_id();
  define(name, entry);
  // NOLINTNEXTLINE(modernize-loop-convert): a helper may add others
  for (std::size_t i = 0; i < module.helpers.size(); ++i) define(module.helpers[i].first, module.helpers[i].second);
  return module.w.finish(entry);
}

}  // namespace
}  // namespace spirv

format::Shaders compile_spirv(const loop::Program& program, const plan::Machine& machine) {
  format::Shaders shaders{.subgroup_size = machine.warp_size};
  std::set<std::string> seen;
  for (const std::string& name : program.device_kernels)
    shaders.modules.push_back(
        seen.insert(name).second ? spirv::compile_kernel(program.device, name, machine, shaders.tables) : "");
  return shaders;
}

std::string spirv_assembly(const loop::Program& program, const plan::Machine& machine) {
  const format::Shaders shaders = compile_spirv(program, machine);
  const std::unique_ptr<spv_context_t, void (*)(spv_context)> context(spvContextCreate(SPV_ENV_VULKAN_1_2),
                                                                      spvContextDestroy);
  std::string all;
  for (std::size_t i = 0; i < shaders.modules.size(); ++i) {
    const std::string& bytes = shaders.modules[i];
    if (bytes.empty()) continue;
    spv_text text = nullptr;
    const spv_result_t status = spvBinaryToText(
        context.get(), reinterpret_cast<const std::uint32_t*>(bytes.data()), bytes.size() / sizeof(std::uint32_t),
        SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT, &text, nullptr);
    ensure(status == SPV_SUCCESS, "the SPIR-V is malformed");
    all += "; " + program.device_kernels[i] + "\n" + text->str + "\n";
    spvTextDestroy(text);
  }
  return all;
}

}  // namespace matfuse::target
