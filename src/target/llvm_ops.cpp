#include <llvm/IR/Module.h>

#include "base/diagnostic.hpp"
#include "target/llvm_emitter.hpp"

namespace matfuse::target {
namespace {

using llvm::Value;
using scalar::Op;
namespace intrinsic = llvm::Intrinsic;

Value* emit_float_op(llvm::IRBuilder<>& b, Op op, llvm::ArrayRef<Value*> x) {
  const auto call = [&](intrinsic::ID id) { return b.CreateIntrinsic(id, {x[0]->getType()}, x); };
  switch (op) {
    case Op::Add: return b.CreateFAdd(x[0], x[1]);
    case Op::Sub: return b.CreateFSub(x[0], x[1]);
    case Op::Mul: return b.CreateFMul(x[0], x[1]);
    case Op::Div: return b.CreateFDiv(x[0], x[1]);
    case Op::Neg: return b.CreateFNeg(x[0]);
    case Op::Abs: return call(intrinsic::fabs);
    case Op::Min: return call(intrinsic::minnum);
    case Op::Max: return call(intrinsic::maxnum);
    case Op::Sqrt: return call(intrinsic::sqrt);
    case Op::Floor: return call(intrinsic::floor);
    case Op::Ceil: return call(intrinsic::ceil);
    case Op::Trunc: return call(intrinsic::trunc);
    case Op::RoundEven: return call(intrinsic::rint);
    case Op::CopySign: return call(intrinsic::copysign);
    case Op::Fma: return call(intrinsic::fma);
    case Op::Eq: return b.CreateFCmpOEQ(x[0], x[1]);
    case Op::Ne: return b.CreateFCmpUNE(x[0], x[1]);
    case Op::Lt: return b.CreateFCmpOLT(x[0], x[1]);
    case Op::Le: return b.CreateFCmpOLE(x[0], x[1]);
    default: throw InternalError("not an operation on floats");
  }
}

Value* emit_integer_op(llvm::IRBuilder<>& b, Op op, bool is_signed, llvm::ArrayRef<Value*> x) {
  llvm::Type* type = x[0]->getType();
  const auto call = [&](intrinsic::ID with_sign, intrinsic::ID without) {
    return b.CreateBinaryIntrinsic(is_signed ? with_sign : without, x[0], x[1]);
  };
  switch (op) {
    case Op::Add: return b.CreateAdd(x[0], x[1]);
    case Op::Sub: return b.CreateSub(x[0], x[1]);
    case Op::Mul: return b.CreateMul(x[0], x[1]);
    case Op::Div: return is_signed ? b.CreateSDiv(x[0], x[1]) : b.CreateUDiv(x[0], x[1]);
    case Op::Quot:
      return b.CreateUDiv(x[0], b.CreateBinaryIntrinsic(intrinsic::umax, x[1], llvm::ConstantInt::get(type, 1)));
    case Op::Neg: return b.CreateNeg(x[0]);
    case Op::Abs: return is_signed ? b.CreateBinaryIntrinsic(intrinsic::abs, x[0], b.getFalse()) : x[0];
    case Op::Min: return call(intrinsic::smin, intrinsic::umin);
    case Op::Max: return call(intrinsic::smax, intrinsic::umax);
    case Op::AddSat: return call(intrinsic::sadd_sat, intrinsic::uadd_sat);
    case Op::SubSat: return call(intrinsic::ssub_sat, intrinsic::usub_sat);
    case Op::MulSat:
      return b.CreateIntrinsic(is_signed ? intrinsic::smul_fix_sat : intrinsic::umul_fix_sat, {type},
                               {x[0], x[1], b.getInt32(0)});
    case Op::And: return b.CreateAnd(x[0], x[1]);
    case Op::Or: return b.CreateOr(x[0], x[1]);
    case Op::Xor: return b.CreateXor(x[0], x[1]);
    case Op::Not: return b.CreateNot(x[0]);
    case Op::Shl: return b.CreateShl(x[0], x[1]);
    case Op::Shr: return is_signed ? b.CreateAShr(x[0], x[1]) : b.CreateLShr(x[0], x[1]);
    case Op::Eq: return b.CreateICmpEQ(x[0], x[1]);
    case Op::Ne: return b.CreateICmpNE(x[0], x[1]);
    case Op::Lt: return is_signed ? b.CreateICmpSLT(x[0], x[1]) : b.CreateICmpULT(x[0], x[1]);
    case Op::Le: return is_signed ? b.CreateICmpSLE(x[0], x[1]) : b.CreateICmpULE(x[0], x[1]);
    default: throw InternalError("not an operation on integers");
  }
}

Value* emit_conversion(llvm::IRBuilder<>& b, Value* x, Element from, Element to, llvm::Type* type) {
  if (is_float(from) && is_float(to)) return b.CreateFPCast(x, type);
  if (is_float(to)) return is_signed(from) ? b.CreateSIToFP(x, type) : b.CreateUIToFP(x, type);
  if (is_float(from)) return b.CreateFreeze(is_signed(to) ? b.CreateFPToSI(x, type) : b.CreateFPToUI(x, type));
  return b.CreateIntCast(x, type, is_signed(from));
}

}  // namespace

llvm::Type* llvm_type(llvm::LLVMContext& context, loop::Type type) {
  llvm::Type* element = llvm::Type::getIntNTy(context, type.element == Element::Bool ? 1 : 8 * size_of(type.element));
  if (type.element == Element::F32) element = llvm::Type::getFloatTy(context);
  if (type.element == Element::F64) element = llvm::Type::getDoubleTy(context);
  if (type.element == Element::Pointer) element = llvm::PointerType::get(context, 0);
  return type.lanes == 1 ? element : llvm::FixedVectorType::get(element, type.lanes);
}

Value* emit_op(llvm::IRBuilder<>& b, Op op, loop::Type type, Element operand_type, llvm::ArrayRef<Value*> operands) {
  llvm::Type* result = llvm_type(b.getContext(), type);
  if (op == Op::Select) return b.CreateSelect(operands[0], operands[1], operands[2]);
  if (op == Op::Bitcast) return b.CreateBitOrPointerCast(operands[0], result);
  if (op == Op::FromHalf)
    return b.CreateFPExt(b.CreateBitCast(operands[0], result->getWithNewType(b.getHalfTy())), result);
  if (op == Op::Convert) return emit_conversion(b, operands[0], operand_type, type.element, result);
  return is_float(operand_type) ? emit_float_op(b, op, operands)
                                : emit_integer_op(b, op, is_signed(operand_type), operands);
}

}  // namespace matfuse::target
