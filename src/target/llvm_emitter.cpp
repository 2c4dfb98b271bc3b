#include "target/llvm_emitter.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

namespace matfuse::target {
namespace {

using llvm::Value;
using loop::Id;
using loop::Instruction;
using loop::Opcode;

constexpr std::uint64_t kCacheLine = 64;

class FunctionEmitter {
 public:
  FunctionEmitter(const loop::Function& source, llvm::Module& module, bool is_gpu)
      : source_(source),
        module_(module),
        context_(module.getContext()),
        function_(module.getFunction(source.name)),
        is_gpu_(is_gpu),
        prologue_(llvm::BasicBlock::Create(context_, "", function_)),
        b_(new_block()),
        values_(source.instructions.size()) {
    if (source.most_registers > 0) limit_gpu_registers(*function_, source.most_registers);
    llvm::BasicBlock* first = b_.GetInsertBlock();
    emit(source.body);
    source.result ? static_cast<void>(b_.CreateUnreachable()) : static_cast<void>(b_.CreateRetVoid());
    prologue_.CreateBr(first);
  }

 private:
  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(context_, "", function_); }
  llvm::Type* type_of(Id id) const { return llvm_type(context_, source_.instructions[id].type); }

  Value* value(Id id) {
    if (values_[id] == nullptr) values_[id] = declare(source_.instructions[id], type_of(id));
    return values_[id];
  }

  Value* parameter(std::uint64_t position, llvm::Type* type) {
    if (position < function_->arg_size()) return function_->getArg(position);
    const std::uint64_t slot = position - loop::kCpuKernelParameters;
    return prologue_.CreateLoad(type, prologue_.CreateConstGEP1_64(prologue_.getInt64Ty(), function_->getArg(1), slot));
  }

  Value* table(const std::string& bytes) {
    llvm::Constant* data = llvm::ConstantDataArray::getString(context_, bytes, false);
    auto* variable = new llvm::GlobalVariable(module_, data->getType(), true, llvm::GlobalValue::InternalLinkage, data,
                                              "table" + std::to_string(module_.global_size()), nullptr,
                                              llvm::GlobalValue::NotThreadLocal, is_gpu_ ? 1 : 0);
    variable->setAlignment(llvm::Align(16));
    return prologue_.CreateAddrSpaceCast(variable, prologue_.getPtrTy());
  }

  Value* stack(std::uint64_t bytes) {
    llvm::AllocaInst* area = prologue_.CreateAlloca(llvm::ArrayType::get(prologue_.getInt64Ty(), (bytes + 7) / 8));
    if (source_.role == loop::Role::CpuKernel && bytes >= kCacheLine) area->setAlignment(llvm::Align(kCacheLine));
    return area;
  }

  // What belongs to the function as a whole is made on first use.
  Value* declare(const Instruction& instruction, llvm::Type* type) {
    const scalar::Constant number{instruction.type.element, instruction.immediate};
    switch (instruction.opcode) {
      case Opcode::Constant:
        return is_float(number.type) ? llvm::ConstantFP::get(type, number.as_real())
                                     : llvm::ConstantInt::get(type, number.bits, is_signed(number.type));
      case Opcode::Parameter: return parameter(instruction.immediate, type);
      case Opcode::Table: return table(instruction.text);
      case Opcode::Stack: return stack(instruction.immediate);
      case Opcode::Variable: return prologue_.CreateAlloca(type);
      case Opcode::Halves:
        return prologue_.CreateCall(
            module_.getOrInsertFunction(abi::kImportNames[static_cast<int>(abi::Import::Halves)], type));
      default: return module_.getFunction(instruction.text);
    }
  }

  void emit(const std::vector<Id>& body) {
    for (const Id id : body) {
      const Instruction& instruction = source_.instructions[id];
      if (instruction.opcode >= Opcode::If && instruction.opcode <= Opcode::Return) {
        emit_control(id, instruction);
        continue;
      }
      llvm::SmallVector<Value*> operands;
      for (const Id operand : instruction.operands) operands.push_back(value(operand));
      values_[id] = emit(instruction, type_of(id), operands);
    }
  }

  llvm::MDNode* no_unrolling() {
    llvm::MDNode* hint = llvm::MDNode::get(context_, llvm::MDString::get(context_, "llvm.loop.unroll.disable"));
    llvm::MDNode* loop = llvm::MDNode::getDistinct(context_, {nullptr, hint});
    loop->replaceOperandWith(0, loop);
    return loop;
  }

  void emit_control(Id id, const Instruction& instruction) {
    llvm::BasicBlock* end = new_block();
    values_[id] = end;
    const auto run = [&](llvm::BasicBlock* from, const std::vector<Id>& body, llvm::BasicBlock* to) {
      b_.SetInsertPoint(from);
      emit(body);
      return b_.CreateBr(to);
    };
    if (instruction.opcode == Opcode::Return) {
      instruction.operands.empty() ? b_.CreateRetVoid() : b_.CreateRet(value(instruction.operands[0]));
    } else if (instruction.opcode == Opcode::Leave) {
      b_.CreateBr(llvm::cast<llvm::BasicBlock>(values_[instruction.operands[0]]));
    } else if (instruction.opcode == Opcode::If) {
      llvm::BasicBlock* then = new_block();
      llvm::BasicBlock* otherwise = new_block();
      b_.CreateCondBr(value(instruction.operands[0]), then, otherwise,
                      instruction.immediate != 0 ? llvm::MDBuilder(context_).createUnlikelyBranchWeights() : nullptr);
      run(then, instruction.body, end);
      run(otherwise, instruction.otherwise, end);
    } else {
      llvm::BasicBlock* start = new_block();
      b_.CreateBr(start);
      llvm::BranchInst* last = run(start, instruction.body, instruction.opcode == Opcode::Loop ? start : end);
      if (instruction.immediate != 0) last->setMetadata(llvm::LLVMContext::MD_loop, no_unrolling());
    }
    end->moveAfter(&function_->back());
    b_.SetInsertPoint(end);
  }

  llvm::Align alignment(llvm::Type* type, std::uint64_t hints) const {
    const llvm::DataLayout& layout = module_.getDataLayout();
    return llvm::Align(std::min<std::uint64_t>(
        layout.getTypeStoreSize((hints & loop::kAligned) != 0 ? type : type->getScalarType()), kCacheLine));
  }

  Opcode origin_of(const Instruction& access) const {
    const Instruction& pointer = source_.instructions[access.operands[0]];
    return pointer.opcode == Opcode::Offset ? origin_of(pointer) : pointer.opcode;
  }

  Value* load(llvm::Type* type, llvm::ArrayRef<Value*> x, std::uint64_t hints) {
    Value* mask = x.size() > 1 ? x[1] : nullptr;
    Value* zero = llvm::Constant::getNullValue(type);
    if (x[0]->getType()->isVectorTy()) return b_.CreateMaskedGather(type, x[0], alignment(type, 0), mask, zero);
    if (mask != nullptr) return b_.CreateMaskedLoad(type, x[0], alignment(type, 0), mask, zero);
    llvm::LoadInst* result = b_.CreateAlignedLoad(type, x[0], alignment(type, hints), (hints & loop::kVolatile) != 0);
    if ((hints & (loop::kInvariant | loop::kUnchanged)) != 0)
      result->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(context_, {}));
    return result;
  }

  Value* store(llvm::ArrayRef<Value*> x, std::uint64_t hints) {
    Value* mask = x.size() > 2 ? x[2] : nullptr;
    if (x[0]->getType()->isVectorTy()) return b_.CreateMaskedScatter(x[1], x[0], alignment(x[1]->getType(), 0), mask);
    if (mask != nullptr) return b_.CreateMaskedStore(x[1], x[0], alignment(x[1]->getType(), 0), mask);
    llvm::StoreInst* result = b_.CreateAlignedStore(x[1], x[0], alignment(x[1]->getType(), hints));
    if ((hints & loop::kStreaming) != 0) {
      result->setMetadata(llvm::LLVMContext::MD_nontemporal,
                          llvm::MDNode::get(context_, llvm::ConstantAsMetadata::get(b_.getInt32(1))));
    }
    return result;
  }

  Value* call(const Instruction& instruction, llvm::Type* result, llvm::ArrayRef<Value*> arguments) {
    llvm::SmallVector<llvm::Type*> types;
    for (const Value* argument : arguments) types.push_back(argument->getType());
    auto* signature = llvm::FunctionType::get(instruction.has_value ? result : b_.getVoidTy(), types, false);
    return b_.CreateCall(module_.getOrInsertFunction(instruction.text, signature), arguments);
  }

  Value* lane_bits(Value* mask) {
    if (!mask->getType()->isVectorTy()) return mask;
    return b_.CreateZExt(
        b_.CreateBitCast(mask, b_.getIntNTy(llvm::cast<llvm::FixedVectorType>(mask->getType())->getNumElements())),
        b_.getInt64Ty());
  }

  Value* emit(const Instruction& instruction, llvm::Type* type, llvm::ArrayRef<Value*> x) {
    const auto splat = [&](Value* scalar) { return b_.CreateVectorSplat(instruction.type.lanes, scalar); };
    switch (instruction.opcode) {
      case Opcode::Apply:
        if (is_gpu_ && instruction.op == scalar::Op::Fma) return emit_gpu_fma(b_, x);
        return emit_op(b_, instruction.op, instruction.type,
                       source_.instructions[instruction.operands.back()].type.element, x);
      case Opcode::Splat: return splat(x[0]);
      case Opcode::Ramp: {
        Value* steps = b_.CreateMul(splat(x[1]), b_.CreateStepVector(type));
        return b_.CreateAdd(splat(x[0]), steps);
      }
      case Opcode::Shuffle: return b_.CreateShuffleVector(x[0], x[1], instruction.order);
      case Opcode::Extract: return b_.CreateExtractElement(x[0], x[1]);
      case Opcode::Insert: return b_.CreateInsertElement(x[0], x[2], x[1]);
      case Opcode::LaneBits: return lane_bits(x[0]);
      case Opcode::FirstLane: return b_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lane_bits(x[0]), b_.getTrue());
      case Opcode::Offset: return b_.CreateGEP(llvm::ArrayType::get(b_.getInt8Ty(), instruction.immediate), x[0], x[1]);
      case Opcode::Load:
        return is_gpu_ && x.size() > 1 ? emit_gpu_load(b_, type, x[0], x[1], origin_of(instruction),
                                                       (instruction.immediate & loop::kInvariant) != 0)
                                       : load(type, x, instruction.immediate);
      case Opcode::Store:
        return is_gpu_ && x.size() > 2 ? emit_gpu_store(b_, x[1], x[0], x[2], origin_of(instruction))
                                       : store(x, instruction.immediate);
      case Opcode::Prefetch:
        return b_.CreateIntrinsic(llvm::Intrinsic::prefetch, {b_.getPtrTy()},
                                  {x[0], b_.getInt32(0), b_.getInt32(3 - instruction.immediate), b_.getInt32(1)});
      case Opcode::Get: return b_.CreateLoad(type, x[0]);
      case Opcode::Set: return b_.CreateStore(x[1], x[0]);
      case Opcode::Call: return call(instruction, type, x);
      case Opcode::Scale:
      case Opcode::Exponent:
      case Opcode::Mantissa:
      case Opcode::IsSubnormalOrNan:
      case Opcode::Permute:
      case Opcode::Lookup: return emit_avx512_instruction(b_, instruction, x);
      default: return emit_gpu_instruction(b_, instruction, x);
    }
  }

  const loop::Function& source_;
  llvm::Module& module_;
  llvm::LLVMContext& context_;
  llvm::Function* function_;
  bool is_gpu_;
  llvm::IRBuilder<> prologue_;
  llvm::IRBuilder<> b_;
  std::vector<Value*> values_;
};

void declare(const loop::Function& source, llvm::Module& module, bool is_gpu) {
  llvm::LLVMContext& context = module.getContext();
  llvm::SmallVector<llvm::Type*> parameters;
  for (const loop::Type type : source.parameters) parameters.push_back(llvm_type(context, type));
  if (source.role == loop::Role::CpuKernel) parameters.resize(loop::kCpuKernelParameters);
  auto* type = llvm::FunctionType::get(
      source.result ? llvm_type(context, *source.result) : llvm::Type::getVoidTy(context), parameters, false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, source.name, module);
  if (!is_gpu) function->setVisibility(llvm::Function::HiddenVisibility);
  if (is_gpu && source.role == loop::Role::Helper) function->setLinkage(llvm::Function::InternalLinkage);
  function->setDoesNotThrow();
  if (source.role == loop::Role::Helper) function->addFnAttr(llvm::Attribute::NoInline);
  if (source.role == loop::Role::GpuKernel) function->setCallingConv(llvm::CallingConv::PTX_Kernel);
  // Otherwise a vector that is spilled may straddle two cache lines.
  if (source.role == loop::Role::CpuKernel)
    function->addFnAttr(llvm::Attribute::getWithStackAlignment(context, llvm::Align(kCacheLine)));
  if (is_gpu) function->setConvergent();
  if (!is_gpu) function->addFnAttr("min-legal-vector-width", "512");
}

}  // namespace

void emit_llvm(const loop::Unit& unit, std::span<const loop::Function* const> part, llvm::Module& module, bool is_gpu) {
  for (const loop::Function& function : unit) declare(function, module, is_gpu);
  for (const loop::Function* function : part) const FunctionEmitter emitter(*function, module, is_gpu);
}

}  // namespace matfuse::target
