// Matrices in the device's memory. Their type is a run-time value, since the host never touches an element.
#pragma once

#include <memory>

#include "runtime/libraries/cuda/library.hpp"
#include "runtime/libraries/routines.hpp"

namespace matfuse::runtime::cuda {

/// What one pass over a matrix tells.
struct Survey {
  double one_norm = 0;  ///< Not finite if an element is not, or is huge.
  bool is_upper = true;
  bool is_lower = true;
  bool is_real = true;
  bool has_zero_on_diagonal = false;
};

/// A view, which shares the memory of the matrix that it was taken from. Work on it is ordered on its stream.
struct Matrix {
  /// An operand or a result of a call.
  static Matrix of(const RoutineCall& call, int buffer, int rows, int columns, abi::Access access);

  bool is_single;
  bool is_complex;
  Stream stream;
  int rows;
  int columns;
  char* data = nullptr;
  std::int64_t down = 1;  ///< The strides, in elements.
  std::int64_t across = std::max(rows, 1);
  bool is_conjugated = false;
  std::shared_ptr<Buffer> memory{};

  std::int64_t size() const { return std::int64_t{rows} * columns; }
  std::int64_t element_bytes() const { return (is_single ? 4L : 8L) * (is_complex ? 2 : 1); }
  /// The name of a routine for this type.
  std::string named(const char* real_name, const char* complex_name = nullptr) const;
  /// The host's address of 1 or 0 in this type.
  const void* one() const;
  static const void* zero();

  Matrix transposed() const;
  Matrix adjoint() const;
  Matrix corner(int kept_rows, int kept_columns) const;
  Matrix diagonal() const;

  /// New and dense. The elements are not initialised.
  Matrix fresh(int new_rows, int new_columns, bool as_complex) const;
  Matrix fresh(int new_rows, int new_columns) const { return fresh(new_rows, new_columns, is_complex); }
  Matrix copy(bool as_complex) const;
  Matrix copy() const { return copy(is_complex); }

  // These take real and complex matrices alike.
  void assign(const Matrix& from) const;
  /// With zeros below the diagonal.
  void assign_upper(const Matrix& from) const;
  /// Makes it Hermitian, from its upper triangle.
  void mirror_upper() const;
  /// Only if `a` equals `b`, which the host does not wait to learn.
  void mirror_upper_if_equal(const Matrix& a, const Matrix& b) const;

  // These are for a dense matrix.
  void clear() const;
  void upload(const void* elements) const;
  void download(void* elements) const;

  // These wait for the device.
  bool is_hermitian() const;
  Survey survey() const;
};

}  // namespace matfuse::runtime::cuda
