#pragma once

#include <llvm/IR/IRBuilder.h>

#include <span>
#include "loop/ir.hpp"

namespace matfuse::target {

/// Defines some of a unit's functions. They may refer to the others.
void emit_llvm(const loop::Unit& unit, std::span<const loop::Function* const> part, llvm::Module& module, bool is_gpu);

llvm::Type* llvm_type(llvm::LLVMContext& context, loop::Type type);
/// A native op. `operand_type` is that of the last operand, and tells whether integers are signed.
llvm::Value* emit_op(llvm::IRBuilder<>& b, scalar::Op op, loop::Type type, Element operand_type,
                     llvm::ArrayRef<llvm::Value*> operands);
/// An instruction that only AVX-512 has, for any number of lanes.
llvm::Value* emit_avx512_instruction(llvm::IRBuilder<>& b, const loop::Instruction& instruction,
                                     llvm::ArrayRef<llvm::Value*> operands);
/// Accesses on a GPU, under a scalar mask. `origin` is the instruction from which the pointer descends.
llvm::Value* emit_gpu_load(llvm::IRBuilder<>& b, llvm::Type* type, llvm::Value* pointer, llvm::Value* mask,
                           loop::Opcode origin, bool is_invariant);
llvm::Value* emit_gpu_store(llvm::IRBuilder<>& b, llvm::Value* value, llvm::Value* pointer, llvm::Value* mask,
                            loop::Opcode origin);
llvm::Value* emit_gpu_fma(llvm::IRBuilder<>& b, llvm::ArrayRef<llvm::Value*> operands);
void limit_gpu_registers(llvm::Function& kernel, int most);
/// An instruction that only GPUs have.
llvm::Value* emit_gpu_instruction(llvm::IRBuilder<>& b, const loop::Instruction& instruction,
                                  llvm::ArrayRef<llvm::Value*> operands);

}  // namespace matfuse::target
