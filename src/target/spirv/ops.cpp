// The native ops in SPIR-V.
#include <spirv/unified1/GLSL.std.450.h>

#include <cmath>

#include <bit>
#include "base/diagnostic.hpp"
#include "format/shaders.hpp"
#include "target/spirv/writer.hpp"

namespace matfuse::target::spirv {
namespace {

Words ids_of(const Scalars& values) {
  Words ids;
  for (const Scalar value : values) ids.push_back(value.id);
  return ids;
}

Scalar core(spv::Op op, Element type, const Scalars& x) { return x[0].writer->compute(op, type, ids_of(x)); }

Scalar glsl(GLSLstd450 instruction, const Scalars& x) {
  Writer& w = *x[0].writer;
  return {&w, w.extended(instruction, w.type_of(x[0].type), ids_of(x)), x[0].type};
}

Scalar retyped(Element type, Scalar x) { return {x.writer, x.id, type}; }

// The same integer, by a way that the driver cannot follow. NVIDIA's miscompiles some idioms once it recognises them:
// remainders and unsigned saturation in 64 bits, swapping two bytes, and a negation inside two minima or maxima.
Scalar disguised(Scalar x) {
  return x ^ convert(x.type, x.writer->pushed(offsetof(abi::ShaderConstants, probe_passes)) >> 32);
}

// Brings the spare bits of a small integer in line with the others.
Scalar wrapped(Scalar x) {
  const int bits = 8 * size_of(x.type);
  if (bits >= 32) return x;
  Writer& w = *x.writer;
  if (!is_signed(x.type)) return core(spv::OpBitwiseAnd, x.type, {x, w.integer((1 << bits) - 1)});
  const Scalar spare = w.integer(32 - bits);
  return core(spv::OpShiftRightArithmetic, x.type, {core(spv::OpShiftLeftLogical, x.type, {x, spare}), spare});
}

Scalar copy_sign(Scalar size, Scalar sign) {
  const Element bits = size.type == Element::F32 ? Element::U32 : Element::U64;
  const Scalar top = like(bitcast(bits, size), std::ldexp(1, 8 * size_of(bits) - 1));
  return bitcast(size.type, (bitcast(bits, size) & ~top) | (bitcast(bits, sign) & top));
}

Scalar apply_to_floats(Op op, const Scalars& x) {
  const auto rounded_once = [&](spv::Op arithmetic) {
    Writer& w = *x[0].writer;
    Scalars operands = x;
    for (Scalar& operand : operands) operand = w.hide_zero(operand);
    const Scalar result = core(arithmetic, x[0].type, operands);
    w.decorate(result.id, spv::DecorationNoContraction);
    // Other constants are left as they are, and may cancel.
    if (ids_of(operands) != ids_of(x) || w.is_hidden(x.front()) || w.is_hidden(x.back())) w.note_hidden(result);
    return result;
  };
  switch (op) {
    case Op::Add: return rounded_once(spv::OpFAdd);
    case Op::Sub: return rounded_once(spv::OpFSub);
    case Op::Mul: return rounded_once(spv::OpFMul);
    case Op::Div: return rounded_once(spv::OpFDiv);
    case Op::Fma: {
      const Scalar result = glsl(GLSLstd450Fma, x);
      result.writer->decorate(result.id, spv::DecorationNoContraction);
      return result;
    }
    case Op::Neg: return rounded_once(spv::OpFNegate);
    case Op::Abs: return glsl(GLSLstd450FAbs, x);
    case Op::Min: return glsl(GLSLstd450NMin, x);
    case Op::Max: return glsl(GLSLstd450NMax, x);
    case Op::Sqrt: return glsl(GLSLstd450Sqrt, x);
    case Op::Floor: return glsl(GLSLstd450Floor, x);
    case Op::Ceil: return glsl(GLSLstd450Ceil, x);
    case Op::Trunc: return glsl(GLSLstd450Trunc, x);
    case Op::RoundEven: return glsl(GLSLstd450RoundEven, x);
    case Op::CopySign: return copy_sign(x[0], x[1]);
    case Op::Eq: return core(spv::OpFOrdEqual, Element::Bool, x);
    case Op::Ne: return core(spv::OpFUnordNotEqual, Element::Bool, x);
    case Op::Lt: return core(spv::OpFOrdLessThan, Element::Bool, x);
    case Op::Le: return core(spv::OpFOrdLessThanEqual, Element::Bool, x);
    default: throw InternalError("not an operation on floats in SPIR-V");
  }
}

// Of 64 bits, where no wider type can hold the exact result.
Scalar saturate_widest(Op op, Scalar a, Scalar b) {
  const Scalar highest = disguised(like(a, INFINITY));
  const Scalar plain = op == Op::AddSat ? a + b : op == Op::SubSat ? a - b : a * b;
  if (!is_signed(a.type)) {
    if (op == Op::SubSat) return disguised(max(a, b)) - b;
    return select(op == Op::AddSat ? plain < a : b > quot(highest, a), highest, plain);
  }
  if (op != Op::MulSat)
    return select(((a ^ plain) & (op == Op::AddSat ? b ^ plain : a ^ b)) < 0, highest ^ (a >> 63), plain);
  const Scalar limit = highest ^ ((a ^ b) >> 63);
  const auto size = [](Scalar x) { return retyped(Element::U64, apply(Op::Abs, {x})); };
  return select(ne(a, 0) & (size(b) > quot(retyped(Element::U64, limit), size(a))), limit, plain);
}

Scalar saturate(Op op, Scalar a, Scalar b) {
  if (size_of(a.type) == 8) return saturate_widest(op, a, b);
  if (op == Op::SubSat && !is_signed(a.type)) return max(a, b) - b;
  const Element wide = size_of(a.type) == 4 ? (is_signed(a.type) ? Element::I64 : Element::U64)
                                            : (is_signed(a.type) ? Element::I32 : Element::U32);
  const Scalar exact = apply(op == Op::AddSat   ? Op::Add
                             : op == Op::SubSat ? Op::Sub
                                                : Op::Mul,
                             {convert(wide, a), convert(wide, b)});
  return convert(a.type, max(min(exact, convert(wide, like(a, INFINITY))), convert(wide, like(a, -INFINITY))));
}

Scalar divide(spv::Op op, Scalar x, Scalar y, bool may_be_zero = false) {
  Writer& w = *x.writer;
  if (const std::uint64_t known = w.known_bits(y); op == spv::OpUDiv && std::has_single_bit(known))
    return core(spv::OpShiftRightLogical, x.type, {x, w.integer(std::countr_zero(known))});
  const Scalar quotient = core(op, x.type, {x, may_be_zero ? glsl(GLSLstd450UMax, {y, like(y, 1)}) : y});
  return size_of(x.type) < 8 ? quotient : disguised(quotient);
}

Scalar apply_to_integers(Op op, const Scalars& x) {
  const Element type = x[0].type;
  const bool has_sign = is_signed(type);
  switch (op) {
    case Op::Add: return wrapped(core(spv::OpIAdd, type, x));
    case Op::Sub: return wrapped(core(spv::OpISub, type, x));
    case Op::Mul: return wrapped(core(spv::OpIMul, type, x));
    case Op::Div: return wrapped(divide(has_sign ? spv::OpSDiv : spv::OpUDiv, x[0], x[1]));
    case Op::Quot: return divide(spv::OpUDiv, x[0], x[1], true);
    case Op::Neg: return wrapped(disguised(core(spv::OpSNegate, type, x)));
    case Op::Abs: return has_sign ? wrapped(glsl(GLSLstd450SAbs, x)) : x[0];
    case Op::Min: return glsl(has_sign ? GLSLstd450SMin : GLSLstd450UMin, x);
    case Op::Max: return glsl(has_sign ? GLSLstd450SMax : GLSLstd450UMax, x);
    case Op::AddSat:
    case Op::SubSat:
    case Op::MulSat: return saturate(op, x[0], x[1]);
    case Op::And: return core(spv::OpBitwiseAnd, type, x);
    case Op::Or: return core(spv::OpBitwiseOr, type, x);
    case Op::Xor: return core(spv::OpBitwiseXor, type, x);
    case Op::Not: return wrapped(core(spv::OpNot, type, x));
    case Op::Shl:
      return wrapped(core(spv::OpShiftLeftLogical, type, {x[0], size_of(type) == 2 ? disguised(x[1]) : x[1]}));
    case Op::Shr: return core(has_sign ? spv::OpShiftRightArithmetic : spv::OpShiftRightLogical, type, x);
    case Op::Eq: return core(spv::OpIEqual, Element::Bool, x);
    case Op::Ne: return core(spv::OpINotEqual, Element::Bool, x);
    case Op::Lt: return core(has_sign ? spv::OpSLessThan : spv::OpULessThan, Element::Bool, x);
    case Op::Le: return core(has_sign ? spv::OpSLessThanEqual : spv::OpULessThanEqual, Element::Bool, x);
    default: throw InternalError("not an operation on integers");
  }
}

Scalar apply_to_flags(Op op, Scalars x) {
  switch (op) {
    case Op::And: return core(spv::OpLogicalAnd, Element::Bool, x);
    case Op::Or: return core(spv::OpLogicalOr, Element::Bool, x);
    case Op::Not: return core(spv::OpLogicalNot, Element::Bool, x);
    case Op::Xor: return core(spv::OpLogicalNotEqual, Element::Bool, x);
    default:
      for (Scalar& flag : x) flag = convert(Element::U32, flag);
      return convert(Element::Bool, apply_to_integers(op, x));
  }
}

Scalar converted(Element type, Scalar x) {
  Writer& w = *x.writer;
  if (x.type == type) return x;
  if (x.type == Element::Bool) return select(x, like({&w, 0, type}, 1), like({&w, 0, type}, 0));
  if (type == Element::Bool) return ne(converted(Element::U32, x) & 1, 0);
  if (is_float(type))
    return core(is_float(x.type)    ? spv::OpFConvert
                : is_signed(x.type) ? spv::OpConvertSToF
                                    : spv::OpConvertUToF,
                type, {x});
  if (is_float(x.type)) return wrapped(core(is_signed(type) ? spv::OpConvertFToS : spv::OpConvertFToU, type, {x}));
  if (w.type_of(type) == w.type_of(x.type)) return wrapped(retyped(type, x));
  return wrapped(core(is_signed(x.type) ? spv::OpSConvert : spv::OpUConvert, type, {x}));
}

// The instruction for this may flush subnormal halves, which small scales are.
Scalar from_half(Scalar half) {
  const Scalar bits = convert(Element::U32, half);
  const Scalar size = bits & 0x7FFF;
  const Scalar normal =
      (size << 13) + select(size >= 0x7C00, like(size, (255 - 31) << 23), like(size, (127 - 15) << 23));
  const Scalar subnormal = bitcast(Element::U32, convert(Element::F32, size) * 0x1p-24);
  return bitcast(Element::F32, select(size < 0x400, subnormal, normal) | (bits & 0x8000) << 16);
}

Word pair_type(Writer& w) { return w.declare(spv::OpTypeVector, {w.type_of(Element::U32), 2}); }

}  // namespace

Scalar apply(Op op, Element type, const Scalars& operands) {
  const Scalar x = operands.back();
  if (op == Op::Select) return core(spv::OpSelect, type, operands);
  if (op == Op::Convert) return converted(type, x);
  if (op == Op::FromHalf) return from_half(x);
  if (op == Op::Bitcast)
    return is_float(type) != is_float(x.type) ? core(spv::OpBitcast, type, {x}) : wrapped(retyped(type, x));
  if (x.type == Element::Bool) return apply_to_flags(op, operands);
  return is_float(x.type) ? apply_to_floats(op, operands) : apply_to_integers(op, operands);
}

Scalar apply(Op op, const Scalars& operands) {
  return apply(op, is_comparison(op) ? Element::Bool : operands.back().type, operands);
}

Scalar estimate(loop::Estimated function, Scalar x) {
  if (function == loop::kReciprocal) return core(spv::OpFDiv, x.type, {like(x, 1), x});
  return glsl(function == loop::kExp2   ? GLSLstd450Exp2
              : function == loop::kLog2 ? GLSLstd450Log2
                                        : GLSLstd450InverseSqrt,
              {x});
}

Scalars to_words(Scalar x) {
  Writer& w = *x.writer;
  if (size_of(x.type) == 4) return {bitcast(Element::U32, x)};
  if (size_of(x.type) < 4)
    return {convert(Element::U32, convert(size_of(x.type) == 1 ? Element::U8 : Element::U16, x))};
  const Word pair = w.emit(spv::OpBitcast, pair_type(w), {x.id});
  return {w.compute(spv::OpCompositeExtract, Element::U32, {pair, 0}),
          w.compute(spv::OpCompositeExtract, Element::U32, {pair, 1})};
}

Scalar from_words(Element type, const Scalars& words) {
  Writer& w = *words[0].writer;
  if (size_of(type) < 8) return type == Element::Bool ? ne(words[0] & 0xFF, 0) : bitcast(type, words[0]);
  return w.compute(spv::OpBitcast, type, {w.emit(spv::OpCompositeConstruct, pair_type(w), ids_of(words))});
}

}  // namespace matfuse::target::spirv
