// The contract between generated code and the runtime. Released modules depend on it: only append.
#pragma once

#include <matfuse/matfuse.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace matfuse::abi {

/// What code passes to Import::Fail once it sees that the launch is cancelled.
inline constexpr int kCancelledSite = -2;
inline constexpr int kMaxRank = MF_MAX_RANK;
/// No extent and no element count exceeds this, so index arithmetic is exact in a double.
inline constexpr std::int64_t kMaxExtent = std::int64_t{1} << 48;
/// How many run-time numbers an error message can quote.
inline constexpr int kMaxDetails = 2 * kMaxRank;

/// In PTX, this follows an operand that a constant may replace, and precedes the number of the argument that it equals.
inline constexpr std::string_view kFixedMark = "; // fixed ";
/// A grid that is too large goes in parts of this many blocks. A kernel's first capture is where its part starts.
inline constexpr std::int64_t kGridPart = 1 << 30;

/// An argument or a result, as the entry point sees it. Every field is 8 bytes.
struct Operand {
  void* buffer;  ///< A runtime buffer. Its first word is its host address.
  std::int64_t type;
  std::int64_t is_complex;
  std::int64_t rank;
  std::array<std::int64_t, kMaxRank> extents;
  std::array<std::int64_t, kMaxRank> strides;
};

/// What an instance keeps from one launch to the next.
struct State {
  std::int64_t random_key = 0;
  std::int64_t random_draws = 0;
};

/// The first failed check of a launch's GPU kernels.
struct DeviceFailure {
  std::int32_t site_plus_one;
  std::array<double, kMaxDetails> details;
};

/// An array on a GPU, and the boxes in which it is copied. Import::EncodeTensorMap makes a tensor map of it.
struct TensorLayout {
  static constexpr int kMaxRank = 5;
  static constexpr int kEncodedBytes = 128;
  struct Axis {
    std::int64_t extent, stride, box;
  };
  std::int64_t element_bytes;
  std::int64_t swizzle_bytes;
  /// If it is not 0, a copy takes so many places of a window. The axes are then channels, those of an image, whose
  /// boxes are the window, and one that counts images.
  std::int64_t pixels;
  std::int64_t rank;
  std::array<Axis, kMaxRank> axes;  ///< The contiguous one first.
};

/// Returns nonzero after a failure, which it has reported through Import::Fail.
using Entry = std::int32_t (*)(void* launch, const Operand* arguments, Operand* results, State* state);
/// Runs tiles [begin, end) of a CPU kernel.
using CpuKernel = void (*)(void* launch, const std::uint64_t* captures, std::int64_t begin, std::int64_t end,
                           void* scratch);

/// How generated code is about to use a buffer.
enum class Access : std::uint8_t { Read, Modify, Overwrite };

/// A code image starts with one pointer for each of these, which the loader fills in.
enum class Import : std::uint8_t {
  Fail,
  Allocate,
  Release,
  Copy,
  Grow,
  HostData,
  DeviceData,
  RunOnCpu,
  RunOnDevice,
  CallLibrary,
  Memcpy,
  Memmove,
  Memset,
  Floor,
  FloorF,
  Ceil,
  CeilF,
  Trunc,
  TruncF,
  Rint,
  RintF,
  Fma,
  FmaF,
  Fmin,
  FminF,
  Fmax,
  FmaxF,
  StackLimit,
  FreeThreads,
  RunTasks,
  CopyOnHost,
  Halves,
  EncodeTensorMap,
};

inline constexpr std::array<std::string_view, 33> kImportNames{
    "mf_fail",
    "mf_allocate",
    "mf_release",
    "mf_copy",
    "mf_grow",
    "mf_host_data",
    "mf_device_data",
    "mf_run_on_cpu",
    "mf_run_on_device",
    "mf_call_library",
    "memcpy",
    "memmove",
    "memset",
    "floor",
    "floorf",
    "ceil",
    "ceilf",
    "trunc",
    "truncf",
    "rint",
    "rintf",
    "fma",
    "fmaf",
    "fmin",
    "fminf",
    "fmax",
    "fmaxf",
    "mf_stack_limit",
    "mf_free_threads",
    "mf_run_tasks",
    "mf_copy_on_host",
    "mf_halves",
    "mf_encode_tensor_map",
};

/// Listed in routines.hpp.
enum class Routine : std::uint8_t;

}  // namespace matfuse::abi
