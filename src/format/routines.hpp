// The work that generated code leaves to the runtime. Released modules depend on this list: only append.
#pragma once

#include "format/abi.hpp"

namespace matfuse::abi {

/// Work that a library does. Matrices are dense and column-major; complex ones are interleaved.
enum class Routine : std::uint8_t {
  /// (A, B) -> A * B. Numbers: m, n, k, whether A is transposed (or kAdjoint), the same of B; and from a GPU's code,
  /// whether B may be the adjoint of A.
  Multiply,
  Solve,  ///< (A, B) -> A \ B. Numbers: rows of A, columns of A, columns of B.
  Eigen,  ///< A -> (values, vectors), all complex. Numbers: n.
  Find,   ///< Logicals -> the I64 positions of those that are true. Numbers: how many there are in all.
  Print,  ///< (format, values...), as fprintf. Numbers: the stream, how many arrays, then the class and length of each.
  Measure,  ///< As Print, but gives the length of the text, as an I64.
  Format,   ///< As Print, but gives the text.
  Clock,    ///< () -> seconds, as a double. Numbers: which clock.
  /// X -> (sorted, positions as doubles from 1), along the middle axis of a real array. Numbers: its three extents,
  /// whether to descend, whether NaN comes first, whether there is a second result.
  Sort,
  /// (re, im) -> (re, im), unscaled. Numbers: whether it is the inverse, whether the input has an imaginary part,
  /// whether the result has one, how many axes are transformed, the extent before them, theirs, and the extent after
  /// them. Last, for the planner alone, come the extents of the axes before them.
  Fourier,
  Divide,       ///< As Solve, and then the rank, or rcond if A is square. More numbers: whether to use least squares
                ///< anyway, and whether an rcond above eps must be more than a lower bound.
  Invert,       ///< A -> (inverse, rcond). Numbers: n.
  Lu,           ///< A -> (both triangles, the order of the rows, determinant). Numbers: rows, columns.
  Cholesky,     ///< A -> (R, the first column that fails or 0). Numbers: n.
  Qr,           ///< A -> (R, Q, the order of the columns). Numbers: rows, columns, rows of R, whether Q is wanted, and
                ///< whether to pivot.
  Svd,          ///< A -> (values, U, V'). Numbers: rows, columns, columns of U and of V; both 0 for values alone.
  Eigenvalues,  ///< (A, B) -> (values, right vectors, left vectors), all complex. Numbers: n, whether there is a B, how
                ///< many sets of vectors, whether to balance A or to try Cholesky on B.
  Schur,        ///< A -> (T, U). Numbers: n, whether the results are complex and T triangular.
  Hessenberg,   ///< A -> (H, P). Numbers: n.
  Balance,      ///< A -> (B, scales, order). Numbers: n, whether to permute.
  Sylvester,    ///< (A, B, C) -> X. Numbers: rows and columns of C.
  SquareRoot,   ///< A -> a complex X. Numbers: n.
  Logarithm,    ///< As SquareRoot.
  Power,        ///< (A, p) -> a complex A ^ p. Numbers: n.
  Parse,  ///< As Print, but gives the two parts of the number that the text writes, which are NaN if there is none.
  /// (X, ranks as doubles from 1) -> the elements that sorting each real column would put there, with NaN last and no
  /// negative zero. Numbers: rows, columns, ranks for each column.
  Select,
  Reinterpret,  ///< X -> the same bytes.
  /// X -> Y, an unscaled Fourier transform in which complex arrays are interleaved. Numbers: a Direction, whether the
  /// batch varies faster than the transformed axes, its size, how many axes there are, and their lengths, fastest
  /// first.
  Transform,
  /// (A, B) -> the product of each pair of real pages. Numbers: m, n, k, whether those of A are transposed, the same of
  /// B, and how many pages A has and B has; k is not 0. A single page goes with every page of the other.
  MultiplyPages,
};

inline constexpr int kAdjoint = 2;

/// Added to a routine's number where the code around the call runs on a GPU, so that the routine had better too.
inline constexpr int kFromDevice = 0x80;

/// The spectrum of real data is cut to the first n / 2 + 1 places of its fastest axis.
enum class Direction : std::uint8_t { Forward, Inverse, FromReal, ToReal };
inline constexpr int kMostTransformedAxes = 3;

constexpr bool is_product(Routine routine) { return routine == Routine::Multiply || routine == Routine::MultiplyPages; }

/// Those that a GPU's library has.
constexpr bool is_factorisation(Routine routine) {
  return routine == Routine::Solve || (routine >= Routine::Divide && routine <= Routine::Eigenvalues);
}
/// The host is done sooner with fewer multiplications than this.
inline constexpr double kLeastFactoredOnDevice = 256.0 * 256 * 256;

inline constexpr std::string_view kHostBlas = "openblas";
inline constexpr std::string_view kDeviceBlas = "cublas";

struct RoutineInfo {
  std::string_view name;
  std::string_view library;  ///< Empty where the runtime does the work itself.
  bool has_effect;
};

inline constexpr auto kRoutines = std::to_array<RoutineInfo>({
    {"multiply", kHostBlas, false},
    {"solve", kHostBlas, false},
    {"eigen", kHostBlas, false},
    {"find", "", false},
    {"print", "", true},
    {"measure", "", false},
    {"format", "", false},
    {"clock", "", true},
    {"sort", "", false},
    {"fourier", "", false},
    {"divide", kHostBlas, false},
    {"invert", kHostBlas, false},
    {"lu", kHostBlas, false},
    {"cholesky", kHostBlas, false},
    {"qr", kHostBlas, false},
    {"svd", kHostBlas, false},
    {"eigenvalues", kHostBlas, false},
    {"schur", kHostBlas, false},
    {"hessenberg", kHostBlas, false},
    {"balance", kHostBlas, false},
    {"sylvester", kHostBlas, false},
    {"sqrtm", kHostBlas, false},
    {"logm", kHostBlas, false},
    {"mpower", kHostBlas, false},
    {"parse", "", false},
    {"select", "", false},
    {"reinterpret", "", false},
    {"transform", "", false},
    {"pagemtimes", kHostBlas, false},
});

constexpr const RoutineInfo& info(Routine routine) { return kRoutines[static_cast<int>(routine)]; }

}  // namespace matfuse::abi
