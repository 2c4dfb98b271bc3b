// Loop IR: the one imperative form of host programs, CPU kernels and GPU kernels.
// Control flow is structured, values are SSA with mutable variables beside them, and vectors are explicit.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "format/abi.hpp"
#include "format/module.hpp"
#include "scalar/constant.hpp"

namespace matfuse::loop {

using scalar::Op;

struct Type {
  Element element = Element::Bool;
  int lanes = 1;
  bool operator==(const Type&) const = default;
};

/// A position in Function::instructions.
using Id = std::int32_t;

enum class Opcode : std::uint8_t {
  // These belong to the function as a whole, and are in no body.
  Constant,
  Parameter,
  Table,  ///< The address of the bytes in `text`.
  Stack,  ///< The address of `immediate` bytes of the function's own.
  Variable,
  Halves,           ///< The address of the runtime's table of the single that each half equals.
  FunctionAddress,  ///< Of the function that `text` names.

  Apply,
  Splat,
  Ramp,       ///< (base, stride): base + stride * lane.
  Shuffle,    ///< (a, b): lanes of the two in a row, as `order` lists them.
  Extract,    ///< (vector, lane)
  Insert,     ///< (vector, lane, value)
  LaneBits,   ///< (mask): a U64 with one bit for each lane.
  FirstLane,  ///< (a mask, or its LaneBits): the first lane that is set.
  Offset,     ///< (pointer, count): moves by `count` times `immediate` bytes. A vector count gives many pointers.
  Load,       ///< (pointer, mask?): a gather if there are many pointers. `immediate` holds Hints.
              ///< On a GPU the mask is a scalar, and a vector is aligned. Where the mask is false, it gives 0.
  Store,      ///< (pointer, value, mask?)
  Prefetch,   ///< (pointer): any address will do. `immediate` is 1 to keep it out of the first cache.
  Get,        ///< (variable)
  Set,        ///< (variable, value)
  Call,       ///< Of the import or helper that `text` names.

  // Only AVX-512 has these.
  Scale,     ///< (x, n): x * 2^floor(n). An infinite `n` gives 0 or infinity even if `x` is NaN.
  Exponent,  ///< (x): floor(log2(abs(x))), as a float.
  Mantissa,  ///< (x): x / 2^Exponent. It is 1 for 0 and infinity, and NaN below 0.
  IsSubnormalOrNan,
  Lookup,   ///< (vector): the entries that its lowest bits choose, from the kLookupBytes in `text`.
  Permute,  ///< (vector, low, high): likewise from two registers, whose lanes are unsigned and of 16 bits or more.
  ///< Without `high`, from one register of singles.

  If,  ///< (condition): `immediate` is 1 if it is rarely true.
  Block,
  Loop,   ///< Repeats its body until that is left. `immediate` is 1 if a GPU's compiler should not unroll it.
  Leave,  ///< (an enclosing If, Block or Loop)
  Return,

  ThreadIndex,
  BlockIndex,
  BlockSize,
  GridSize,
  Barrier,   ///< Of the block, or of the warp if `immediate` is 1.
  Exchange,  ///< (value, distance): the value of another thread in this warp. `immediate` is a Partner.
  Fixed,     ///< (an I64 parameter): its value, which the device's own compiler gets as a constant.
  Assembly,  ///< The PTX in `text`, whose $n are the lanes of the result and then of the operands. `immediate` is 1 if
             ///< it uses memory or other threads.
  Estimate,  ///< (a single): what NVIDIA's hardware gives in one instruction for the Estimated in `immediate`.
  SharedMemory,  ///< The address of the block's.
  Atomic,        ///< (pointer, value): combines the two by the Op in `immediate`, which is Add, Min or Max.
  Claim,         ///< (pointer, value): atomically stores an I32 over 0, and says whether it did.
};

enum Estimated : std::uint8_t { kReciprocal, kReciprocalRoot, kExp2, kLog2 };

/// A thread that has no such partner gets its own value.
enum Partner : std::uint8_t { kByXor, kBelow, kAbove, kAtLane };

/// The largest Machine::warp_size. So many threads in a row should use neighbouring memory.
inline constexpr int kWarpSize = 32;
/// The most bytes that a GPU thread moves at once.
inline constexpr int kWidestAccess = 16;
inline constexpr int kLookupBytes = 128;

enum Hint : std::uint8_t {
  kInvariant = 1,  ///< Nothing writes there while the function runs.
  kAligned = 2,    ///< To the whole vector, or to a cache line if that is less.
  kUnchanged = 8,  ///< Like kInvariant, but not worth prefetching.
  kFinal = 16,     ///< What is stored is not soon loaded again.
  kVolatile = 32,  ///< Another thread or a signal may write there.
  kStreaming = 4,  ///< The store need not stay in cache.
};

struct Instruction {
  Opcode opcode;
  Type type{};
  std::vector<Id> operands{};
  std::uint64_t immediate = 0;
  Op op = Op::Add;
  std::string text{};
  std::vector<int> order{};
  std::vector<Id> body{};
  std::vector<Id> otherwise{};
  bool has_value = true;

  bool operator==(const Instruction&) const = default;
};

enum class Role : std::uint8_t {
  Entry,      ///< An abi::Entry.
  CpuKernel,  ///< An abi::CpuKernel. Parameters after its own five are read from the captures.
  GpuKernel,
  Helper,
};

struct Function {
  std::string name;
  Role role;
  std::vector<Type> parameters{};
  std::optional<Type> result{};
  std::deque<Instruction> instructions{};
  std::vector<Id> body{};
  int most_registers = 0;  ///< For a GPU thread, so that enough of them fit beside each other; or 0.
};

/// The functions that are compiled together for one processor.
using Unit = std::deque<Function>;

inline constexpr std::string_view kEntryName = "entry";
inline constexpr int kCpuKernelParameters = 5;

struct Program {
  Unit host;
  Unit device;
  std::vector<std::string> device_kernels;
  std::vector<format::Site> sites;
  bool has_device_checks = false;
  bool uses_state = false;
};

/// Keeps one of each set of equal kernels. Long programs fill, copy and add in many places.
void merge_equal_kernels(Program& program);

std::string to_string(const Program& program);

}  // namespace matfuse::loop
