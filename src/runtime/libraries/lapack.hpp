// How a routine reaches its operands, and calls BLAS and LAPACK on them.
#pragma once

#include <array>
#include <atomic>
#include <matfuse/error.hpp>
#include <span>

#include "runtime/libraries/matrix.hpp"
#include "runtime/libraries/routines.hpp"

namespace matfuse::runtime::blas {

/// The address of the routine with this letter for its type, which `known` remembers.
void* find_routine(std::atomic<void*>& known, char prefix, const char* name);

/// Up to this order, a call is too short for threads or for a question about workspace to pay.
inline constexpr int kLargestSmall = 32;

template <std::size_t N>
struct Name {
  constexpr Name(const char (&text)[N]) {  // NOLINT: a string as a template argument
    std::copy_n(text, N, letters.begin());
  }
  std::array<char, N> letters{};
};

template <class T>
const void* by_reference(const T& argument) {
  if constexpr (std::is_pointer_v<T>) return argument;
  return &argument;
}
template <class T>
const void* by_reference(const Matrix<T>& a) {
  return a.begin();
}

/// Fortran takes everything by reference, and then the length of each text.
template <class T, Name name, Name complex_name = name, class... Arguments>
void fortran(const Arguments&... arguments) {
  constexpr char kPrefix = kIsComplex<T> ? (sizeof(T) == 8 ? 'c' : 'z') : (sizeof(T) == 4 ? 's' : 'd');
  using Routine = void(decltype(by_reference(arguments))..., std::size_t, std::size_t, std::size_t, std::size_t);
  static std::atomic<void*> known;
  void* routine = find_routine(known, kPrefix, kIsComplex<T> ? complex_name.letters.data() : name.letters.data());
  reinterpret_cast<Routine*>(routine)(by_reference(arguments)..., 1, 1, 1, 1);
}

/// Returns the status that is each LAPACK routine's last argument.
template <class T, Name name, Name complex_name = name, class... Arguments>
int lapack(const Arguments&... arguments) {
  int status = 0;
  fortran<T, name, complex_name>(arguments..., &status);
  return status;
}

/// Returns `routine(workspace, size)`. LAPACK says how much it wants when it is offered -1.
template <class T, class Routine>
int with_workspace(int order, Routine routine) {
  T wanted = 4 * kLargestSmall * kLargestSmall;
  if (order > kLargestSmall) routine(&wanted, -1);
  const double size = std::real(wanted) * 1.001 + 1;
  if (size > std::numeric_limits<int>::max()) throw std::bad_alloc();
  return routine(Scratch<T>(static_cast<int>(size) + overrun<T>(order)).data(), static_cast<int>(size));
}

/// For a routine whose complex form takes real workspace after the other: it gets that, or nothing.
template <class T, class Routine>
int with_workspaces(int order, std::int64_t real_size, Routine routine) {
  if constexpr (kIsComplex<T>) {
    const Scratch<Real<T>> reals(real_size);
    return with_workspace<T>(order, [&](T* work, int size) { return routine(work, size, reals.data()); });
  } else {
    return with_workspace<T>(order, routine);
  }
}

/// `a_form` and `b_form` are 'N', or 'C' for the adjoint.
template <class T>
Matrix<T> product(const Matrix<T>& a, char a_form, const Matrix<T>& b, char b_form) {
  Matrix<T> c(a_form == 'N' ? a.rows() : a.columns(), b_form == 'N' ? b.columns() : b.rows());
  fortran<T, "gemm">(a_form, b_form, c.rows(), c.columns(), a_form == 'N' ? a.columns() : a.rows(), T{1}, a, a.stride(),
                     b, b.stride(), T{}, c, c.stride());
  return c;
}

/// Divides the first n rows of `b` by the leading n-by-n triangle of `a` that `side` names: 'U' or 'L'.
template <class T>
void substitute(char side, char form, int n, const Matrix<T>& a, const Matrix<T>& b) {
  b.columns() == 1 ? fortran<T, "trsv">(side, form, 'N', n, a, a.stride(), b, 1)
                   : fortran<T, "trsm">('L', side, form, 'N', n, b.columns(), T{1}, a, a.stride(), b, b.stride());
}

/// A call's matrices as elements of type T, which is real where a complex call has no imaginary parts.
template <class T>
class Operands {
 public:
  explicit Operands(const RoutineCall& call) : call_(call) {}

  bool flag(int i) const { return call_.numbers[i] != 0; }
  int extent(int i) const { return call_.extent(i); }

  /// `result` is a buffer of the same size, which it is to be stored in. It then lies there from the start if it can.
  Matrix<T> load(int buffer, int rows, int columns, int result = -1) const {
    Matrix<T> a = result < 0 || call_.is_complex ? Matrix<T>(rows, columns)
                                                 : Matrix<T>::in(call_.output<T>(result), rows, columns);
    if (call_.is_complex == kIsComplex<T>) {
      std::copy_n(call_.input<T>(buffer), a.size(), a.begin());
    } else {
      const auto* elements = call_.input<Complex<T>>(buffer);
      std::transform(elements, elements + a.size(), a.begin(), [](Complex<T> x) { return x.real(); });
    }
    return a;
  }

  /// To a result whose elements have type `Stored`.
  template <class Stored, class Source>
  void store_as(int buffer, const Matrix<Source>& a) const {
    if (auto* result = call_.output<Stored>(buffer); static_cast<void*>(result) != a.begin())
      std::copy(a.begin(), a.end(), result);
  }
  /// To a result that is complex if the call is.
  void store(int buffer, const Matrix<T>& a) const {
    call_.is_complex ? store_as<Complex<T>>(buffer, a) : store_as<T>(buffer, a);
  }
  void store_number(int buffer, double x) const { *call_.output<double>(buffer) = x; }

  /// Buffers `first` to `last` have the class of the call.
  void store_nan(int first, int last) const {
    for (int i = first; i <= last; ++i) {
      std::fill_n(call_.output<Real<T>>(i), call_.buffers[i]->bytes() / sizeof(Real<T>),
                  std::numeric_limits<Real<T>>::quiet_NaN());
    }
  }

 private:
  const RoutineCall& call_;
};

/// Keeps OpenBLAS to one thread while it lives, if the matrices are small or our threads are at work.
/// Otherwise ours make way for its own.
class ThreadLimit {
 public:
  explicit ThreadLimit(std::span<Buffer* const> operands);
  ~ThreadLimit();
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;

 private:
  bool is_limited_;
};

template <class R>
bool has_imaginary_part(const RoutineCall& call, int inputs) {
  for (int i = 0; i < inputs && call.is_complex; ++i) {
    const std::span elements(call.input<std::complex<R>>(i), call.buffers[i]->bytes() / sizeof(std::complex<R>));
    if (std::ranges::any_of(elements, [](std::complex<R> x) { return x.imag() != 0; })) return true;
  }
  return false;
}

template <class Visitor>
void with_number_type(bool is_single, bool is_complex, Visitor visit) {
  const auto in_precision = [&]<class R>(R real) { is_complex ? visit(std::complex<R>{}) : visit(real); };
  is_single ? in_precision(float{}) : in_precision(double{});
}

/// Calls `visit` with the Operands of a call that has so many inputs.
template <class Visitor>
void with_element_type(const RoutineCall& call, int inputs, Visitor visit) {
  const bool is_single = call.type == Class::Single;
  const bool is_complex =
      is_single ? has_imaginary_part<float>(call, inputs) : has_imaginary_part<double>(call, inputs);
  with_number_type(is_single, is_complex, [&]<class T>(T) { visit(Operands<T>(call)); });
}

template <class Visitor>
void with_operands(const RoutineCall& call, int inputs, Visitor visit) {
  const ThreadLimit limit({call.buffers, static_cast<std::size_t>(inputs)});
  with_element_type(call, inputs, visit);
}

}  // namespace matfuse::runtime::blas
