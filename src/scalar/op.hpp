#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// Every scalar operation: its name, operand count, and cost in simple instructions.
//
// Targets implement these directly. Integers wrap and floats round once, as IEEE 754 says.
//   Div          truncates on integers, and needs a divisor that is not 0.
//   Quot         divides a non-negative index by an extent, and never traps.
//   Min, Max     ignore a NaN operand.
//   Fma          rounds once; MulAdd is Fma where that is fast, and Mul then Add elsewhere.
//   Ne           is true of NaN, unlike the other comparisons.
//   Near         is its first operand. If that is a whole number, it equals the second, which is simpler.
//   Ahead        is its first operand. The second is a read to prefetch, which moves one element for as many lanes as
//                the third says.
//   Shifted      is the value of its first operand in the item that lies the other two further on, along the first two
//                counters of a kernel. Where there is no such item, it is that of some other.
//   Decoded      is its operand, an element of a view. It is computed wherever it is used, and never stored for that.
//   FromHalf     gives the single that the bits of a U16 mean as an IEEE half.
//   Convert      truncates a float towards zero, and gives any integer where that is out of range.
#define MATFUSE_NATIVE_OPS(X) \
  X(Add, 2, 1)                \
  X(Sub, 2, 1)                \
  X(Mul, 2, 1)                \
  X(Div, 2, 6)                \
  X(Neg, 1, 1)                \
  X(Abs, 1, 1)                \
  X(Min, 2, 1)                \
  X(Max, 2, 1)                \
  X(Sqrt, 1, 8)               \
  X(Floor, 1, 1)              \
  X(Ceil, 1, 1)               \
  X(Trunc, 1, 1)              \
  X(RoundEven, 1, 1)          \
  X(CopySign, 2, 1)           \
  X(Fma, 3, 1)                \
  X(MulAdd, 3, 1)             \
  X(Quot, 2, 8)               \
  X(AddSat, 2, 1)             \
  X(SubSat, 2, 1)             \
  X(MulSat, 2, 8)             \
  X(And, 2, 1)                \
  X(Or, 2, 1)                 \
  X(Xor, 2, 1)                \
  X(Not, 1, 1)                \
  X(Shl, 2, 1)                \
  X(Shr, 2, 1)                \
  X(Eq, 2, 1)                 \
  X(Ne, 2, 1)                 \
  X(Lt, 2, 1)                 \
  X(Le, 2, 1)                 \
  X(Select, 3, 1)             \
  X(Near, 2, 0)               \
  X(Ahead, 3, 0)              \
  X(Shifted, 3, 1)            \
  X(Decoded, 1, 0)            \
  X(FromHalf, 1, 1)           \
  X(Convert, 1, 1)            \
  X(Bitcast, 1, 0)

// These are written in loop IR, in loop/math.
//   Round        rounds halves away from zero.
//   Saturate     is Convert from a float that clamps, and gives 0 for NaN.
//   Rem          is C's fmod.
//   Uniform, Normal   take a key, the number of the draw, and the element's position in it.
#define MATFUSE_ROUTINE_OPS(X) \
  X(Round, 1, 3)               \
  X(Saturate, 1, 4)            \
  X(Rem, 2, 20)                \
  X(Exp, 1, 16)                \
  X(Expm1, 1, 20)              \
  X(Log, 1, 20)                \
  X(Log1p, 1, 24)              \
  X(Log2, 1, 24)               \
  X(Log10, 1, 24)              \
  X(Pow, 2, 60)                \
  X(Sin, 1, 24)                \
  X(Cos, 1, 24)                \
  X(Tan, 1, 32)                \
  X(Asin, 1, 32)               \
  X(Acos, 1, 32)               \
  X(Atan, 1, 32)               \
  X(Atan2, 2, 40)              \
  X(Sinh, 1, 32)               \
  X(Cosh, 1, 28)               \
  X(Tanh, 1, 32)               \
  X(Asinh, 1, 48)              \
  X(Acosh, 1, 48)              \
  X(Atanh, 1, 40)              \
  X(Hypot, 2, 24)              \
  X(Erf, 1, 48)                \
  X(Erfc, 1, 56)               \
  X(Uniform, 3, 24)            \
  X(Normal, 3, 60)

namespace matfuse::scalar {

#define MATFUSE_ENUMERATOR(name, arity, cost) name,
enum class Op : std::uint8_t { MATFUSE_NATIVE_OPS(MATFUSE_ENUMERATOR) MATFUSE_ROUTINE_OPS(MATFUSE_ENUMERATOR) };
#undef MATFUSE_ENUMERATOR

struct OpInfo {
  std::string_view name;
  int arity;
  int cost;
  bool is_routine;
};

#define MATFUSE_NATIVE_ROW(name, arity, cost) OpInfo{#name, arity, cost, false},
#define MATFUSE_ROUTINE_ROW(name, arity, cost) OpInfo{#name, arity, cost, true},
inline constexpr std::array kOps{MATFUSE_NATIVE_OPS(MATFUSE_NATIVE_ROW) MATFUSE_ROUTINE_OPS(MATFUSE_ROUTINE_ROW)};
#undef MATFUSE_NATIVE_ROW
#undef MATFUSE_ROUTINE_ROW

constexpr const OpInfo& info(Op op) { return kOps[static_cast<int>(op)]; }
constexpr bool is_comparison(Op op) { return op >= Op::Eq && op <= Op::Le; }

/// Min, Max and their Arg forms ignore NaN unless nothing else is there. The Arg forms give the first position.
enum class Reducer : std::uint8_t { Sum, Product, Min, Max, All, Any, ArgMin, ArgMax };

constexpr bool gives_position(Reducer reducer) { return reducer >= Reducer::ArgMin; }

constexpr std::string_view name_of(Reducer reducer) {
  constexpr std::array kNames{"sum", "product", "min", "max", "all", "any", "argmin", "argmax"};
  return kNames[static_cast<int>(reducer)];
}

}  // namespace matfuse::scalar
