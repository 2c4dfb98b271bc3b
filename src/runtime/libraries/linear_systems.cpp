// Triangular and orthogonal factors, and the systems that they solve.
#include <cmath>
#include <numeric>
#include <optional>

#include "runtime/libraries/blas.hpp"
#include "runtime/libraries/lapack.hpp"

namespace matfuse::runtime::blas {
namespace {

/// Returns the first column where `a` shows that it is not positive definite, from 1; or 0.
template <class T>
int factor_cholesky(const Matrix<T>& a) {
  const int failure = lapack<T, "potrf">('U', a.rows(), a, a.stride());
  for (int j = 0; j < (failure == 0 ? a.rows() : failure); ++j) {
    if (std::isnan(std::real(a(j, j)))) return j + 1;
  }
  return failure;
}

template <class T>
Matrix<int> factor_lu(const Matrix<T>& a) {
  Matrix<int> pivots(std::min(a.rows(), a.columns()), 1);
  lapack<T, "getrf">(a.rows(), a.columns(), a, a.stride(), pivots);
  return pivots;
}

/// A square matrix, factored in the cheapest way that its structure allows.
template <class T>
class SquareFactors {
 public:
  explicit SquareFactors(Matrix<T> a) : a_(std::move(a)), n_(a_.rows()), norm_(a_.one_norm()), kind_(factor()) {}

  void divide(const Matrix<T>& b) const {
    if (kind_ == Kind::Lu) {
      lapack<T, "getrs">('N', n_, b.columns(), a_, a_.stride(), *pivots_, b, b.stride());
      return;
    }
    if (kind_ == Kind::Cholesky) substitute('U', 'C', n_, a_, b);
    substitute(side(), 'N', n_, a_, b);
  }

  /// An estimate of the reciprocal condition number; or any lower bound that is at least `enough`.
  Real<T> rcond(Real<T> enough) const {
    if (std::isnan(norm_)) return norm_;
    if (std::isinf(norm_) || is_singular()) return 0;
    if (n_ == 0) return std::numeric_limits<Real<T>>::infinity();
    if (const Real<T> bound = n_ <= kLargestSmall ? 1 / (norm_ * bound_on_inverse()) : 0; bound >= enough) return bound;
    Real<T> estimate = 0;
    const Matrix<T> work(n_, 4);
    const Matrix<double> more_work(n_, 2);
    if (kind_ == Kind::Lu) {
      lapack<T, "gecon">('1', n_, a_, n_, norm_, &estimate, work, more_work);
    } else if (kind_ == Kind::Cholesky) {
      lapack<T, "pocon">('U', n_, a_, n_, norm_, &estimate, work, more_work);
    } else {
      lapack<T, "trcon">('1', side(), 'N', n_, a_, n_, &estimate, work, more_work);
    }
    return estimate;
  }

  /// The inverse takes the place of the factors. Returns it with the reciprocal condition number.
  std::pair<Matrix<T>, Real<T>> invert() && {
    if (std::isnan(norm_) && kind_ == Kind::Lu) return filled(norm_, norm_);
    if (is_singular()) return filled(std::numeric_limits<Real<T>>::infinity(), 0);
    if (kind_ == Kind::Lu) {
      with_workspace<T>(n_, [&](T* work, int size) { return lapack<T, "getri">(n_, a_, n_, *pivots_, work, size); });
    } else if (kind_ == Kind::Cholesky) {
      lapack<T, "potri">('U', n_, a_, n_);
      mirror_upper(a_.begin(), n_);
    } else {
      lapack<T, "trtri">(side(), 'N', n_, a_, a_.stride());
    }
    const Real<T> rcond = 1 / norm_ / a_.one_norm();
    return {std::move(a_), rcond};
  }

 private:
  enum class Kind : std::uint8_t { Upper, Lower, Cholesky, Lu };

  Kind factor() {
    if (a_.is_upper()) return Kind::Upper;
    if (a_.is_lower()) return Kind::Lower;
    if (a_.is_hermitian()) {
      if (Matrix<T> r = a_.copy(); factor_cholesky(r) == 0) {
        a_ = std::move(r);
        return Kind::Cholesky;
      }
    }
    pivots_ = factor_lu(a_);
    return Kind::Lu;
  }

  char side() const { return kind_ == Kind::Lower ? 'L' : 'U'; }

  bool is_singular() const {
    for (int j = 0; j < n_; ++j) {
      if (a_(j, j) == T{}) return true;
    }
    return false;
  }

  std::pair<Matrix<T>, Real<T>> filled(Real<T> value, Real<T> rcond) {
    std::fill(a_.begin(), a_.end(), value);
    return {std::move(a_), rcond};
  }

  // Substitution in which nothing cancels bounds the 1-norm of the inverse, for far less than LAPACK's estimate.
  Real<T> bound_on_inverse() const {
    std::array<Real<T>, kLargestSmall> sums{};
    sums.fill(1);
    for (int j = 0; j < n_ && kind_ != Kind::Lower; ++j) {
      for (int i = 0; i < j; ++i) sums[j] += std::abs(a_(i, j)) * sums[i];
      sums[j] /= std::abs(a_(j, j));
    }
    for (int j = n_ - 1; j >= 0 && kind_ != Kind::Upper; --j) {
      for (int i = j + 1; i < n_; ++i) sums[j] += std::abs(kind_ == Kind::Cholesky ? a_(j, i) : a_(i, j)) * sums[i];
      if (kind_ != Kind::Lu) sums[j] /= std::abs(a_(j, j));
    }
    return std::accumulate(sums.begin(), sums.begin() + n_, Real<T>{});
  }

  Matrix<T> a_;
  int n_;
  Real<T> norm_;
  std::optional<Matrix<int>> pivots_;
  Kind kind_;
};

/// Householder reflections, with R above them.
template <class T>
struct OrthogonalFactors {
  OrthogonalFactors(Matrix<T> matrix, bool pivots)
      : a(std::move(matrix)),
        scales(std::min(a.rows(), a.columns()), 1),
        order(a.columns(), 1, [&](int j, int) { return pivots && a.rows() > 0 ? 0 : j + 1; }) {
    if (a.size() == 0) return;
    with_workspaces<T>(a.columns(), 2L * a.columns(), [&](T* work, int size, auto... reals) {
      return pivots ? lapack<T, "geqp3">(a.rows(), a.columns(), a, a.stride(), order, scales, work, size, reals...)
                    : lapack<T, "geqrf">(a.rows(), a.columns(), a, a.stride(), scales, work, size);
    });
  }

  /// Multiplies the leading rows of `b` by Q'.
  void reflect(const Matrix<T>& b) const {
    with_workspace<T>(b.columns(), [&](T* work, int size) {
      return lapack<T, "ormqr", "unmqr">('L', kIsComplex<T> ? 'C' : 'T', a.rows(), b.columns(), scales.rows(), a,
                                         a.stride(), scales, b, b.stride(), work, size);
    });
  }

  Matrix<T> q(int columns) const {
    Matrix<T> q(a.rows(), columns, [&](int i, int j) { return j < a.columns() ? a(i, j) : T{}; });
    with_workspace<T>(columns, [&](T* work, int size) {
      return lapack<T, "orgqr", "ungqr">(q.rows(), columns, scales.rows(), q, q.stride(), scales, work, size);
    });
    return q;
  }

  Matrix<T> a;
  Matrix<T> scales;
  Matrix<int> order;
};

/// The basic solution, in which only as many unknowns as the rank are not 0; and that rank.
template <class T>
std::pair<Matrix<T>, int> least_squares(Matrix<T> a, const Matrix<T>& b, Real<T> tolerance) {
  const int unknowns = a.columns();
  const int most = std::min(a.rows(), unknowns);
  const T rest = a.is_finite() ? 0 : std::numeric_limits<Real<T>>::quiet_NaN();
  Matrix<T> x(unknowns, b.columns(), [&](int, int) { return rest; });
  if (rest != T{} || most == 0) return {std::move(x), most};
  if (unknowns > kLargestSmall && a.rows() / 2 > unknowns) {
    // Pivoting is slow, so it is left until the matrix is square.
    const OrthogonalFactors<T> tall(std::move(a), false);
    tall.reflect(b);
    a = tall.a.upper(unknowns);
  }
  const OrthogonalFactors<T> factors(std::move(a), true);
  factors.reflect(b);
  int rank = 0;
  while (rank < most && std::abs(factors.a(rank, rank)) > tolerance * std::abs(factors.a(0, 0))) ++rank;
  substitute('U', 'N', rank, factors.a, b);
  for (int j = 0; j < b.columns(); ++j) {
    for (int i = 0; i < rank; ++i) x(factors.order[i] - 1, j) = b(i, j);
  }
  return {std::move(x), rank};
}

/// The order of the rows, and the determinant.
template <class T>
void store_exchanges(const Operands<T>& operands, const int* pivots, const T* diagonal, std::int64_t stride) {
  const Matrix<int> order(operands.extent(0), 1, [](int i, int) { return i + 1; });
  T determinant = 1;
  for (int i = 0; i < std::min(operands.extent(0), operands.extent(1)); ++i) {
    std::swap(order[i], order[pivots[i] - 1]);
    determinant *= pivots[i] - 1 == i ? diagonal[i * stride] : -diagonal[i * stride];
  }
  operands.template store_as<double>(2, order);
  operands.store(3, Matrix<T>(1, 1, [&](int, int) { return determinant + T{}; }));
}

void solve_system(const RoutineCall& call, bool gives_condition, double tolerance, bool is_reduced = false) {
  with_operands(call, 2, [&]<class T>(const Operands<T>& operands) {
    Matrix<T> a = operands.load(0, operands.extent(0), operands.extent(1));
    const Matrix<T> b = operands.load(1, a.rows(), operands.extent(2), a.rows() == a.columns() ? 2 : -1);
    if (a.rows() != a.columns() || is_reduced || (gives_condition && operands.flag(3))) {
      const auto [x, rank] = least_squares(std::move(a), b, static_cast<Real<T>>(tolerance));
      operands.store(2, x);
      if (gives_condition) operands.store_number(3, rank);
      return;
    }
    // A singular matrix divides by zero, which gives Inf or NaN as in MATLAB.
    const SquareFactors<T> factors(std::move(a));
    factors.divide(b);
    operands.store(2, b);
    if (gives_condition) operands.store_number(3, factors.rcond(operands.flag(4) ? 2 : kEpsilon<T>));
  });
}

}  // namespace

void solve(const RoutineCall& call) { solve_system(call, false, rank_tolerance(call)); }

void divide(const RoutineCall& call) { solve_system(call, true, rank_tolerance(call)); }

double rank_tolerance(const RoutineCall& call) {
  return std::max(call.extent(0), call.extent(1)) * (call.type == Class::Single ? kEpsilon<float> : kEpsilon<double>);
}

void finish_least_squares(const RoutineCall& call, Buffer& r, Buffer& b, bool gives_rank) {
  const std::array buffers{&r, &b, call.buffers[2], gives_rank ? call.buffers[3] : nullptr};
  const std::array numbers{call.numbers[1], call.numbers[1], call.numbers[2]};
  solve_system({call.type, call.is_complex, buffers.data(), numbers.data()}, gives_rank, rank_tolerance(call), true);
}

double estimate_one_norm(bool is_single, bool is_complex, int n, const std::function<void(void*, bool)>& multiply) {
  double norm = 0;
  with_number_type(is_single, is_complex, [&]<class T>(T) {
    const Matrix<T> vectors(n, 3);
    Real<T> estimate = 0;
    std::array<int, 3> state{};
    for (int wanted = 0;; multiply(&vectors(0, 1), wanted == 2)) {
      kIsComplex<T> ? fortran<T, "lacn2">(n, vectors, &vectors(0, 1), &estimate, &wanted, &state)
                    : fortran<T, "lacn2">(n, vectors, &vectors(0, 1), &vectors(0, 2), &estimate, &wanted, &state);
      if (wanted == 0) break;
    }
    norm = estimate;
  });
  return norm;
}

void invert(const RoutineCall& call) {
  with_operands(call, 1, []<class T>(const Operands<T>& operands) {
    const int n = operands.extent(0);
    const auto [inverse, rcond] = SquareFactors<T>(operands.load(0, n, n, 1)).invert();
    operands.store(1, inverse);
    operands.store_number(2, rcond);
  });
}

void lu(const RoutineCall& call) {
  with_operands(call, 1, []<class T>(const Operands<T>& operands) {
    const Matrix<T> a = operands.load(0, operands.extent(0), operands.extent(1), 1);
    const Matrix<int> pivots = factor_lu(a);
    operands.store(1, a);
    store_exchanges(operands, pivots.begin(), a.begin(), a.rows() + 1L);
  });
}

void finish_lu(const RoutineCall& call, bool is_complex, const int* pivots, const void* diagonal) {
  with_number_type(call.type == Class::Single, is_complex,
                   [&]<class T>(T) { store_exchanges(Operands<T>(call), pivots, static_cast<const T*>(diagonal), 1); });
}

void cholesky(const RoutineCall& call) {
  with_operands(call, 1, []<class T>(const Operands<T>& operands) {
    const int n = operands.extent(0);
    const Matrix<T> a = operands.load(0, n, n, 1);
    operands.store_number(2, factor_cholesky(a));
    a.clear_below(0);
    operands.store(1, a);
  });
}

void qr(const RoutineCall& call) {
  with_operands(call, 1, []<class T>(const Operands<T>& operands) {
    const OrthogonalFactors<T> factors(operands.load(0, operands.extent(0), operands.extent(1)), operands.flag(4));
    operands.store(1, factors.a.upper(operands.extent(2)));
    if (operands.flag(3)) operands.store(2, factors.q(operands.extent(2)));
    operands.template store_as<double>(3, factors.order);
  });
}

}  // namespace matfuse::runtime::blas
