// Factorisations by cuSOLVER. Only regular cases end here. A matrix that is not finite, is singular or fails to
// converge goes to the host, where MATLAB's answers to those are written.
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "runtime/libraries/blas.hpp"
#include "runtime/libraries/cuda/matrix.hpp"
#include "runtime/libraries/cuda/routines.hpp"

namespace matfuse::runtime::cuda {
namespace {

using abi::Access;
using abi::Routine;

// The values of cuBLAS's enumerations.
constexpr int kLower = 0;
constexpr int kUpper = 1;
constexpr int kLeft = 0;
constexpr int kPlain = 0;
constexpr int kTransposed = 1;
constexpr int kAdjoint = 2;

struct LeftToHost : std::exception {};

void require(bool is_regular) {
  if (!is_regular) throw LeftToHost();
}

int adjoint_of(const Matrix& a) { return a.is_complex ? kAdjoint : kTransposed; }

/// A triangle of a square matrix, or its adjoint, as a factor.
struct Triangle {
  Matrix a;
  int side;
  bool is_adjoint = false;
  bool has_unit_diagonal = false;

  void divide(const Matrix& b, bool by_adjoint = false) const {
    if (b.size() == 0) return;
    require(Library::blas() != nullptr);
    Library& blas = *Library::blas();
    const Library::Turn turn(blas, a.stream);
    const int form = is_adjoint != by_adjoint ? adjoint_of(a) : kPlain;
    const int unit = has_unit_diagonal ? 1 : 0;
    if (b.columns == 1)
      return blas.call(a.named("trsv_v2"), {turn.handle(), side, form, unit, a.rows, a.data, a.across, b.data, 1});
    blas.call(a.named("trsm_v2"),
              {turn.handle(), kLeft, side, form, unit, a.rows, b.columns, a.one(), a.data, a.across, b.data, b.across});
  }
};

/// A square matrix as a product of triangles, but for the order of its rows.
struct Factors {
  std::vector<Triangle> triangles;
  double norm;
  std::shared_ptr<Buffer> pivots{};

  void divide(const Matrix& b) const {
    for (const Triangle& each : triangles) each.divide(b);
  }

  double rcond() const {
    const Matrix x = triangles[0].a.fresh(triangles[0].a.rows, 1);
    const auto apply = [&](void* elements, bool is_adjoint) {
      x.upload(elements);
      for (std::size_t i = 0; i < triangles.size(); ++i)
        triangles[is_adjoint ? triangles.size() - 1 - i : i].divide(x, is_adjoint);
      x.download(elements);
    };
    const double estimate = 1 / blas::estimate_one_norm(x.is_single, x.is_complex, x.rows, apply) / norm;
    // LAPACK would have scaled to avoid overflow.
    require(std::isnormal(x.is_single ? static_cast<float>(estimate) : estimate));
    return estimate;
  }
};

class Solver {
 public:
  explicit Solver(const RoutineCall& call)
      : call_(call), stream_(call.buffers[0]->stream()), status_(sizeof(int), stream_) {}

  void solve(bool gives_condition) {
    const int m = call_.extent(0);
    const int n = call_.extent(1);
    require(m > n || (m == n && !(gives_condition && flag(3))));
    const Matrix a = operand(0, m, n);
    const Matrix b = operand(1, m, call_.extent(2)).copy(is_complex_);
    if (m > n) return least_squares(a.copy(is_complex_), b, gives_condition);
    const Factors factors = factor_square(a);
    if (gives_condition) *call_.output<double>(3) = factors.rcond();
    divide(factors, b);
    result(2, b).assign(b);
  }

  void invert() {
    const Factors factors = factor_square(operand(0, call_.extent(0), call_.extent(0)));
    const Matrix& a = factors.triangles[0].a;
    const Matrix inverse = a.fresh(a.rows, a.rows);
    Matrix ones = a.fresh(1, 1);
    ones.upload(a.one());
    ones.down = 0;
    inverse.clear();
    inverse.diagonal().assign(ones);
    divide(factors, inverse);
    if (factors.triangles.back().is_adjoint) inverse.mirror_upper();
    const double rcond = 1 / factors.norm / inverse.survey().one_norm;
    require(std::isnormal(a.is_single ? static_cast<float>(rcond) : rcond));
    result(1, inverse).assign(inverse);
    *call_.output<double>(2) = rcond;
  }

  void lu() {
    const Matrix a = operand(0, call_.extent(0), call_.extent(1)).copy(is_complex_);
    const std::shared_ptr<Buffer> pivots = factor_lu(a);
    result(1, a).assign(a);
    const Matrix diagonal = a.diagonal().copy();
    blas::finish_lu(call_, a.is_complex, static_cast<const int*>(pivots->host(Access::Read)),
                    diagonal.memory->host(Access::Read));
  }

  void cholesky() {
    const Matrix lower = operand(0, call_.extent(0), call_.extent(0)).adjoint().copy(is_complex_);
    require(factor_cholesky(lower));
    result(1, lower).assign_upper(lower.adjoint());
    *call_.output<double>(2) = 0;
  }

  void qr() {
    require(!flag(4));
    const Matrix given = operand(0, call_.extent(0), call_.extent(1));
    const int kept = call_.extent(2);
    // Q takes the place of the reflections, and may be wider.
    const Matrix room = given.fresh(given.rows, std::max(given.columns, flag(3) ? kept : 0), is_complex_);
    const Matrix a = room.corner(given.rows, given.columns);
    a.assign(given);
    const Matrix scales = factor_qr(a);
    result(1, a.corner(kept, a.columns)).assign_upper(a);
    if (const Matrix q = room.corner(a.rows, kept); flag(3)) {
      require(run(q, q.named("orgqr", "ungqr"), {handle(), q.rows, kept, scales.rows, q.data, q.across, scales.data}));
      result(2, q).assign(q);
    }
    for (int j = 0; j < a.columns; ++j) call_.output<double>(3)[j] = j + 1;
  }

  void eigenvalues() {
    const int n = call_.extent(0);
    const int sets = call_.extent(2);
    const Matrix given = operand(0, n, n);
    const Matrix other = flag(1) ? operand(1, n, n) : given;
    require(given.is_hermitian() && (!flag(1) || (flag(3) && other.is_hermitian())));
    const Matrix a = given.copy(is_complex_);
    const Matrix b = flag(1) ? other.copy(is_complex_) : a;
    const Matrix values = a.fresh(n, 1, false);
    const int job = sets > 0 ? 1 : 0;
    require(flag(1)
                ? run(a, a.named("sygvd", "hegvd"), {handle(), 1, job, kLower, n, a.data, n, b.data, n, values.data})
                : run(a, a.named("syevd", "heevd"), {handle(), job, kLower, n, a.data, n, values.data}));
    result(2, values, true).assign(values);
    for (int set = 0; set < sets; ++set) result(3 + set, a, true).assign(a);
  }

  void svd() {
    const Matrix given = operand(0, call_.extent(0), call_.extent(1));
    // cuSOLVER takes no wide matrix.
    const bool is_wide = given.rows < given.columns;
    const Matrix a = (is_wide ? given.adjoint() : given).copy(is_complex_);
    const Matrix values = a.fresh(a.columns, 1, false);
    const Matrix unconverged = a.fresh(a.columns, 1, false);
    const Matrix u = a.fresh(a.rows, call_.extent(is_wide ? 3 : 2));
    const Matrix vh = a.fresh(a.columns, call_.extent(is_wide ? 2 : 3));
    const int job = u.columns == 0 ? 'N' : u.columns == a.columns ? 'S' : 'A';
    const Matrix work = workspace(a, a.named("gesvd"), {handle(), a.rows, a.columns});
    require(finish(a.named("gesvd"), {handle(), job, job, a.rows, a.columns, a.data, a.across, values.data, u.data,
                                      u.across, vh.data, vh.across, work.data, work.rows, unconverged.data}));
    result(1, values, false).assign(values);
    if (job == 'N') return;
    const Matrix left = is_wide ? vh.adjoint() : u;
    const Matrix right = is_wide ? u.adjoint() : vh;
    result(2, left).assign(left);
    result(3, right).assign(right);
  }

 private:
  bool flag(int i) const { return call_.numbers[i] != 0; }
  /// The library is opened only for a case that it can take.
  void* handle() {
    require(Library::solver() != nullptr);
    if (!turn_) turn_.emplace(*Library::solver(), stream_);
    return turn_->handle();
  }

  /// As on the host, the work is real unless an operand has an imaginary part.
  Matrix operand(int buffer, int rows, int columns) {
    Matrix a = Matrix::of(call_, buffer, rows, columns, Access::Read);
    require(a.size() <= std::numeric_limits<int>::max());
    const Survey survey = a.size() > 0 ? a.survey() : Survey{};
    require(survey.one_norm <= (a.is_single ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max()));
    is_complex_ |= !survey.is_real;
    if (buffer == 0) survey_ = survey;
    return a;
  }

  Matrix result(int buffer, const Matrix& model, bool is_complex) const {
    Matrix a = Matrix::of(call_, buffer, model.rows, model.columns, Access::Overwrite);
    a.is_complex = is_complex;
    return a;
  }
  Matrix result(int buffer, const Matrix& model) const { return result(buffer, model, call_.is_complex); }

  static Matrix workspace(const Matrix& like, const std::string& routine, Words arguments) {
    int size = 0;
    require(Library::solver()->try_call(routine + "_bufferSize", arguments, {&size}) == 0 && size >= 0);
    return like.fresh(size, 1);
  }

  /// Whether the routine reports success, in the word that is its last argument.
  bool finish(const std::string& routine, Words arguments, const Matrix* work = nullptr) {
    void* status = status_.device(Access::Overwrite);
    Cuda::get().clear(status, sizeof(int), stream_);
    work != nullptr ? Library::solver()->call(routine, arguments, {work->data, work->rows, status})
                    : Library::solver()->call(routine, arguments, {status});
    return *static_cast<const int*>(status_.host(Access::Read)) == 0;
  }

  /// For a routine that ends with its workspace.
  bool run(const Matrix& like, const std::string& routine, Words arguments) {
    const Matrix work = workspace(like, routine, arguments);
    return finish(routine, arguments, &work);
  }

  bool factor_cholesky(const Matrix& a) {
    return run(a, a.named("potrf"), {handle(), kLower, a.rows, a.data, a.across}) &&
           std::isfinite(a.diagonal().survey().one_norm);
  }

  std::shared_ptr<Buffer> factor_lu(const Matrix& a) {
    std::shared_ptr<Buffer> pivots = std::make_unique<Buffer>(std::min(a.rows, a.columns) * sizeof(int), stream_);
    const Matrix work = workspace(a, a.named("getrf"), {handle(), a.rows, a.columns, a.data, a.across});
    require(finish(a.named("getrf"),
                   {handle(), a.rows, a.columns, a.data, a.across, work.data, pivots->device(Access::Overwrite)}));
    return pivots;
  }

  Matrix factor_qr(const Matrix& a) {
    Matrix scales = a.fresh(std::min(a.rows, a.columns), 1);
    const Matrix work = workspace(a, a.named("geqrf"), {handle(), a.rows, a.columns, a.data, a.across});
    require(finish(a.named("geqrf"), {handle(), a.rows, a.columns, a.data, a.across, scales.data}, &work));
    return scales;
  }

  /// In the cheapest way that the structure of operand 0 allows.
  Factors factor_square(const Matrix& given) {
    if (survey_.is_upper || survey_.is_lower) {
      require(!survey_.has_zero_on_diagonal);
      return {{{given.is_complex == is_complex_ ? given : given.copy(is_complex_), survey_.is_upper ? kUpper : kLower}},
              survey_.one_norm};
    }
    const Matrix a = given.copy(is_complex_);
    if (given.is_hermitian()) {
      if (factor_cholesky(a)) return {{{a, kLower}, {a, kLower, true}}, survey_.one_norm};
      a.assign(given);
    }
    std::shared_ptr<Buffer> pivots = factor_lu(a);
    return {{{a, kLower, false, true}, {a, kUpper}}, survey_.one_norm, std::move(pivots)};
  }

  void divide(const Factors& factors, const Matrix& b) {
    if (!factors.pivots || b.size() == 0) return factors.divide(b);
    const Matrix& a = factors.triangles[0].a;
    require(finish(a.named("getrs"), {handle(), kPlain, a.rows, b.columns, a.data, a.across,
                                      factors.pivots->device(Access::Read), b.data, b.across}));
  }

  // Reflections make the problem square. Unless its rank is clearly full, the host then pivots to find it.
  void least_squares(const Matrix& a, const Matrix& b, bool gives_rank) {
    require(b.size() > 0);
    const Matrix scales = factor_qr(a);
    require(run(a, a.named("ormqr", "unmqr"),
                {handle(), kLeft, adjoint_of(a), b.rows, b.columns, a.columns, a.data, a.across, scales.data, b.data,
                 b.across}));
    const int n = a.columns;
    const Matrix r = a.fresh(n, n);
    r.assign_upper(a);
    const Matrix x = b.corner(n, b.columns);
    const Survey survey = r.survey();
    const Factors factors{{{r, kUpper}}, survey.one_norm};
    // The least pivot is at least rcond / sqrt(n) of the first, and the estimate is seldom out by a factor of 10.
    const double least = 10 * std::sqrt(n) * blas::rank_tolerance(call_);
    if (least < 1 && !survey.has_zero_on_diagonal && factors.rcond() > least) {
      factors.divide(x);
      result(2, x).assign(x);
      if (gives_rank) *call_.output<double>(3) = n;
      return;
    }
    blas::finish_least_squares(call_, *r.copy(call_.is_complex).memory, *x.copy(call_.is_complex).memory, gives_rank);
  }

  const RoutineCall& call_;
  Stream stream_;
  std::optional<Library::Turn> turn_;
  Buffer status_;
  Survey survey_;  ///< Of operand 0.
  bool is_complex_ = false;
};

}  // namespace

bool factor(Routine routine, const RoutineCall& call) {
  const bool is_system = routine == Routine::Solve || routine == Routine::Divide;
  const bool is_square = routine == Routine::Invert || routine == Routine::Cholesky || routine == Routine::Eigenvalues;
  const double rows = call.extent(0);
  const double columns = call.extent(is_square ? 0 : 1);
  const double work = rows * columns * (std::min(rows, columns) + (is_system ? call.extent(2) : 0));
  if (work < abi::kLeastFactoredOnDevice) return false;
  try {
    Solver solver(call);
    switch (routine) {
      case Routine::Invert: solver.invert(); break;
      case Routine::Lu: solver.lu(); break;
      case Routine::Cholesky: solver.cholesky(); break;
      case Routine::Qr: solver.qr(); break;
      case Routine::Eigenvalues: solver.eigenvalues(); break;
      case Routine::Svd: solver.svd(); break;
      default: solver.solve(routine == Routine::Divide);
    }
  } catch (const LeftToHost&) {
    return false;
  }
  return true;
}

}  // namespace matfuse::runtime::cuda
