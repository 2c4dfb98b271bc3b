// The instructions that only GPUs have, for NVIDIA's.
#include <fmt/format.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include "base/diagnostic.hpp"
#include "target/llvm_emitter.hpp"

namespace matfuse::target {
namespace {

using llvm::Value;
using loop::Opcode;
namespace intrinsic = llvm::Intrinsic;

constexpr unsigned kGlobalSpace = 1;
constexpr unsigned kSharedSpace = 3;
constexpr unsigned kConstantSpace = 4;

// The hardware exchanges 32 bits at a time.
Value* emit_exchange(llvm::IRBuilder<>& b, Value* value, Value* distance, std::uint64_t partner) {
  constexpr std::array kWays{intrinsic::nvvm_shfl_sync_bfly_i32, intrinsic::nvvm_shfl_sync_up_i32,
                             intrinsic::nvvm_shfl_sync_down_i32, intrinsic::nvvm_shfl_sync_idx_i32};
  const unsigned bits = value->getType()->getPrimitiveSizeInBits();
  const auto exchange = [&](Value* word) {
    return b.CreateIntrinsic(kWays.at(partner), {},
                             {b.getInt32(~0U), b.CreateZExtOrTrunc(word, b.getInt32Ty()), distance,
                              b.getInt32(partner == loop::kBelow ? 0 : loop::kWarpSize - 1)});
  };
  Value* raw = b.CreateBitCast(value, b.getIntNTy(bits));
  Value* result = b.CreateZExtOrTrunc(exchange(raw), raw->getType());
  if (bits == 64)
    result = b.CreateOr(result, b.CreateShl(b.CreateZExt(exchange(b.CreateLShr(raw, 32)), raw->getType()), 32));
  return b.CreateBitCast(result, value->getType());
}

Value* shared_memory(llvm::IRBuilder<>& b) {
  llvm::Module& module = *b.GetInsertBlock()->getModule();
  llvm::Type* type = llvm::ArrayType::get(b.getInt8Ty(), 0);
  llvm::Constant* memory = module.getOrInsertGlobal("shared", type, [&] {
    auto* variable = new llvm::GlobalVariable(module, type, false, llvm::GlobalValue::ExternalLinkage, nullptr,
                                              "shared", nullptr, llvm::GlobalValue::NotThreadLocal, kSharedSpace);
    variable->setAlignment(llvm::Align(16));
    return variable;
  });
  return b.CreateAddrSpaceCast(memory, b.getPtrTy());
}

unsigned lanes_of(llvm::Type* type) {
  return type->isVectorTy() ? llvm::cast<llvm::FixedVectorType>(type)->getNumElements() : 1;
}

char register_class(llvm::Type* type) {
  if (type->isFloatingPointTy()) return type->isFloatTy() ? 'f' : 'd';
  return type->isIntegerTy(1) ? 'b' : type->isIntegerTy(16) ? 'h' : type->isIntegerTy(32) ? 'r' : 'l';
}

// `result` is null if there is none.
Value* emit_assembly(llvm::IRBuilder<>& b, const std::string& text, llvm::Type* result, llvm::ArrayRef<Value*> operands,
                     bool has_effects) {
  const llvm::SmallVector<llvm::Type*> outputs(result != nullptr ? lanes_of(result) : 0,
                                               result != nullptr ? result->getScalarType() : nullptr);
  std::vector<std::string> constraints;
  for (llvm::Type* type : outputs) constraints.push_back({'=', register_class(type)});
  llvm::SmallVector<Value*> inputs;
  llvm::SmallVector<llvm::Type*> types;
  for (Value* operand : operands) {
    for (unsigned lane = 0; lane < lanes_of(operand->getType()); ++lane) {
      inputs.push_back(operand->getType()->isVectorTy() ? b.CreateExtractElement(operand, lane) : operand);
      constraints.push_back({register_class(types.emplace_back(inputs.back()->getType()))});
    }
  }
  if (has_effects) constraints.emplace_back("~{memory}");
  llvm::Type* returned = outputs.size() > 1 ? llvm::StructType::get(b.getContext(), outputs)
                         : outputs.empty()  ? b.getVoidTy()
                                            : result;
  llvm::CallInst* call = b.CreateCall(llvm::InlineAsm::get(llvm::FunctionType::get(returned, types, false), text,
                                                           fmt::to_string(fmt::join(constraints, ",")), has_effects),
                                      inputs);
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  has_effects ? call->setConvergent() : call->setDoesNotAccessMemory();
  if (outputs.size() < 2) return call;
  Value* vector = llvm::PoisonValue::get(result);
  for (unsigned lane = 0; lane < outputs.size(); ++lane)
    vector = b.CreateInsertElement(vector, b.CreateExtractValue(call, lane), lane);
  return vector;
}

// LLVM would branch around a masked access, and may split a vector. So these go as PTX, in whole registers.
struct Transfer {
  Transfer(llvm::IRBuilder<>& b, llvm::Type* type, Value* pointer, Opcode origin)
      : word_bits(std::min<unsigned>(type->getPrimitiveSizeInBits(), std::max(type->getScalarSizeInBits(), 32U))),
        count(type->getPrimitiveSizeInBits() / word_bits),
        is_global(origin == Opcode::Parameter || origin == Opcode::Table),
        space(is_global                        ? ".global"
              : origin == Opcode::SharedMemory ? ".shared"
                                               : ""),
        address(space.empty() ? pointer
                              : b.CreateAddrSpaceCast(pointer, b.getPtrTy(is_global ? kGlobalSpace : kSharedSpace))),
        packed(b.getIntNTy(word_bits)) {
    if (count > 1) packed = llvm::FixedVectorType::get(packed, count);
  }

  llvm::Type* registers() const { return packed->getWithNewBitWidth(std::max(word_bits, 16U)); }
  std::string suffix() const {
    return count > 1 ? fmt::format(".v{}.u{}", count, word_bits) : fmt::format(".u{}", word_bits);
  }
  std::string list(unsigned first) const {
    std::string text;
    for (unsigned k = 0; k < count; ++k) text += fmt::format("{}${}", k > 0 ? ", " : "", first + k);
    return count > 1 ? "{" + text + "}" : text;
  }

  unsigned word_bits;
  unsigned count;
  bool is_global;
  std::string_view space;
  Value* address;
  llvm::Type* packed;
};

// An instruction has room for only the upper half of a double. It takes two more to make any other, and none to read
// it.
Value* from_constant_memory(llvm::IRBuilder<>& b, Value* operand) {
  auto* constant = llvm::dyn_cast<llvm::Constant>(operand);
  auto* number = llvm::dyn_cast_or_null<llvm::ConstantFP>(
      constant != nullptr && constant->getType()->isVectorTy() ? constant->getSplatValue() : constant);
  const std::uint64_t bits =
      number != nullptr && number->getType()->isDoubleTy() ? number->getValue().bitcastToAPInt().getZExtValue() : 0;
  if (static_cast<std::uint32_t>(bits) == 0) return operand;
  llvm::Module& module = *b.GetInsertBlock()->getModule();
  const std::string name = fmt::format("double_{:x}", bits);
  llvm::Constant* place = module.getOrInsertGlobal(name, number->getType(), [&] {
    return new llvm::GlobalVariable(module, number->getType(), false, llvm::GlobalValue::InternalLinkage, number, name,
                                    nullptr, llvm::GlobalValue::NotThreadLocal, kConstantSpace);
  });
  llvm::LoadInst* load = b.CreateLoad(number->getType(), place);
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(b.getContext(), {}));
  return operand->getType()->isVectorTy() ? b.CreateVectorSplat(lanes_of(operand->getType()), load) : load;
}

Value* emit_atomic(llvm::IRBuilder<>& b, scalar::Op op, Value* pointer, Value* value) {
  using Kind = llvm::AtomicRMWInst;
  const bool is_integer = value->getType()->isIntegerTy();
  const Kind::BinOp kind = op == scalar::Op::Add   ? (is_integer ? Kind::Add : Kind::FAdd)
                           : op == scalar::Op::Max ? (is_integer ? Kind::Max : Kind::FMax)
                                                   : (is_integer ? Kind::Min : Kind::FMin);
  return b.CreateAtomicRMW(kind, pointer, value, {}, llvm::AtomicOrdering::Monotonic);
}

}  // namespace

Value* emit_gpu_fma(llvm::IRBuilder<>& b, llvm::ArrayRef<Value*> operands) {
  llvm::SmallVector<Value*> placed;
  for (Value* operand : operands) placed.push_back(from_constant_memory(b, operand));
  return b.CreateIntrinsic(intrinsic::fma, {operands[0]->getType()}, placed);
}

void limit_gpu_registers(llvm::Function& kernel, int most) {
  llvm::LLVMContext& context = kernel.getContext();
  kernel.getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(llvm::MDNode::get(
          context, {llvm::ValueAsMetadata::get(&kernel), llvm::MDString::get(context, "maxnreg"),
                    llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), most))}));
}

Value* emit_gpu_load(llvm::IRBuilder<>& b, llvm::Type* type, Value* pointer, Value* mask, Opcode origin,
                     bool is_invariant) {
  const Transfer transfer(b, type, pointer, origin);
  std::string text;
  for (unsigned k = 0; k < transfer.count; ++k)
    text += fmt::format("mov.b{} ${}, 0; ", transfer.registers()->getScalarSizeInBits(), k);
  text +=
      fmt::format("@${} ld{}{}{} {}, [${}];", transfer.count + 1, transfer.space,
                  is_invariant && transfer.is_global ? ".nc" : "", transfer.suffix(), transfer.list(0), transfer.count);
  Value* words = emit_assembly(b, text, transfer.registers(), {transfer.address, mask}, !is_invariant);
  return b.CreateBitCast(b.CreateTrunc(words, transfer.packed), type);
}

Value* emit_gpu_store(llvm::IRBuilder<>& b, Value* value, Value* pointer, Value* mask, Opcode origin) {
  const Transfer transfer(b, value->getType(), pointer, origin);
  Value* words = b.CreateZExt(b.CreateBitCast(value, transfer.packed), transfer.registers());
  return emit_assembly(b, fmt::format("@$1 st{}{} [$0], {};", transfer.space, transfer.suffix(), transfer.list(2)),
                       nullptr, {transfer.address, mask, words}, true);
}

Value* emit_gpu_instruction(llvm::IRBuilder<>& b, const loop::Instruction& instruction,
                            llvm::ArrayRef<Value*> operands) {
  const auto special_register = [&](intrinsic::ID id) {
    return b.CreateZExt(b.CreateIntrinsic(id, {}, {}), b.getInt64Ty());
  };
  switch (instruction.opcode) {
    case Opcode::ThreadIndex: return special_register(intrinsic::nvvm_read_ptx_sreg_tid_x);
    case Opcode::BlockIndex: return special_register(intrinsic::nvvm_read_ptx_sreg_ctaid_x);
    case Opcode::BlockSize: return special_register(intrinsic::nvvm_read_ptx_sreg_ntid_x);
    case Opcode::GridSize: return special_register(intrinsic::nvvm_read_ptx_sreg_nctaid_x);
    case Opcode::Barrier:
      return instruction.immediate != 0 ? b.CreateIntrinsic(intrinsic::nvvm_bar_warp_sync, {}, {b.getInt32(~0U)})
                                        : b.CreateIntrinsic(intrinsic::nvvm_barrier0, {}, {});
    case Opcode::Exchange: return emit_exchange(b, operands[0], operands[1], instruction.immediate);
    case Opcode::Fixed:
      return emit_assembly(
          b, fmt::format("mov.u64 $0, $1{}{}", abi::kFixedMark, llvm::cast<llvm::Argument>(operands[0])->getArgNo()),
          b.getInt64Ty(), operands, false);
    case Opcode::Assembly:
      return emit_assembly(b, instruction.text,
                           instruction.has_value ? llvm_type(b.getContext(), instruction.type) : nullptr, operands,
                           instruction.immediate != 0);
    case Opcode::Estimate: {
      constexpr std::array kNames{"rcp", "rsqrt", "ex2", "lg2"};
      return emit_assembly(b, fmt::format("{}.approx.ftz.f32 $0, $1;", kNames.at(instruction.immediate)),
                           b.getFloatTy(), operands, false);
    }
    case Opcode::SharedMemory: return shared_memory(b);
    case Opcode::Atomic:
      return emit_atomic(b, static_cast<scalar::Op>(instruction.immediate), operands[0], operands[1]);
    case Opcode::Claim: {
      constexpr auto kRelaxed = llvm::AtomicOrdering::Monotonic;
      return b.CreateExtractValue(
          b.CreateAtomicCmpXchg(operands[0], b.getInt32(0), operands[1], llvm::Align(4), kRelaxed, kRelaxed), 1);
    }
    default: throw InternalError("unknown instruction");
  }
}

}  // namespace matfuse::target
