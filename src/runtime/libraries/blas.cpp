#include "runtime/libraries/blas.hpp"

#include "runtime/libraries/lapack.hpp"
#include "runtime/shared_library.hpp"

namespace matfuse::runtime::blas {
namespace {

constexpr const char* kFile = "libopenblas.so.0";
constexpr double kMostCallers = 64;  // OpenBLAS keeps memory for only so many.

const SharedLibrary& library() {
  static const SharedLibrary openblas(kFile, "dense algebra needs OpenBLAS: install it (Debian: libopenblas0-pthread)");
  return openblas;
}

// The limit is the whole process's, so it lasts until the last of its holders lets go.
void limit_threads(bool to_one) {
  static const int all = library().find<int()>("openblas_get_num_threads")();
  static auto* const set = library().find<void(int)>("openblas_set_num_threads");
  static std::atomic<int> holders = 0;
  if (all > 1 && (to_one ? holders++ : --holders) == 0) set(to_one ? 1 : all);
}

struct Interval {
  int begin;
  int end;

  int size() const { return end - begin; }
};

/// A matrix that is stored as it is, or transposed.
template <class T>
struct Factor {
  const T* elements;
  int rows;
  int columns;
  bool is_flipped;
  int stride = is_flipped ? columns : rows;

  char form() const { return is_flipped ? 'T' : 'N'; }
  const T* at(std::int64_t i, std::int64_t j) const {
    return elements + (is_flipped ? j + stride * i : i + stride * j);
  }
  T operator()(std::int64_t i, std::int64_t j) const { return *at(i, j); }
  Factor part(Interval down, Interval across) const {
    return {at(down.begin, across.begin), down.size(), across.size(), is_flipped, stride};
  }
};

template <class T>
bool are_adjoints(const Factor<T>& a, const Factor<T>& b) {
  if (a.rows != b.columns) return false;
  if (!kIsComplex<T> && a.elements == b.elements && a.is_flipped != b.is_flipped) return true;
  constexpr int kTile = 16;
  for (int first = 0; first < a.columns; first += kTile) {
    for (int i = 0; i < a.rows; ++i) {
      for (int k = first; k < std::min(first + kTile, a.columns); ++k) {
        if (a(i, k) != conjugate(b(k, i))) return false;
      }
    }
  }
  return true;
}

/// The part of [0, length) between two fractions of it, in whole tiles of OpenBLAS's kernels.
Interval between(int length, double from, double to) {
  const auto place = [&](double fraction) {
    return fraction >= 1 ? length
                         : static_cast<int>(std::min<std::int64_t>(std::lround(length * fraction / 8) * 8, length));
  };
  return {place(from), place(to)};
}

Interval piece(int length, int i, int count) { return between(length, 1.0 * i / count, (i + 1.0) / count); }

/// Cuts a product into a part for each of our threads. OpenBLAS's own would fight them for the cores.
template <class T>
struct Product {
  Factor<T> a;
  Factor<T> b;
  T* c;
  bool is_upper_only;  ///< Then `b` is the adjoint of `a`.

  void compute() const {
    constexpr double kLeastPart = 1.5e5;
    const double work = (kIsComplex<T> ? 4.0 : 1.0) * a.rows * a.columns * b.columns;
    if (work < 2 * kLeastPart) return compute_part(0, 1);
    const auto parts =
        static_cast<int>(std::min({static_cast<double>(free_threads()), work / kLeastPart, kMostCallers}));
    // A small result of long sums is cut along the sums.
    const bool is_deep = a.columns / parts >= 4L * std::max({a.rows, b.columns, 8});
    const std::int64_t size = std::int64_t{a.rows} * b.columns;
    const Scratch<T> others(is_deep ? size * (parts - 1) : 0);
    share(parts, work, [&](std::int64_t first, std::int64_t last) {
      for (auto i = static_cast<int>(first); i < last; ++i)
        is_deep ? terms(piece(a.columns, i, parts), i == 0 ? c : &others[size * (i - 1)]).compute_part(0, 1)
                : compute_part(i, parts);
    });
    for (int i = 1; is_deep && i < parts; ++i) add(&others[size * (i - 1)]);
  }

 private:
  Product terms(Interval inner, T* sums) const {
    return {a.part({0, a.rows}, inner), b.part(inner, {0, b.columns}), sums, is_upper_only};
  }

  void add(const T* sums) const {
    for (std::int64_t j = 0; j < b.columns; ++j) {
      for (std::int64_t i = 0; i < (is_upper_only ? j + 1 : a.rows); ++i) c[i + a.rows * j] += sums[i + a.rows * j];
    }
  }

  [[gnu::noinline]] void compute_part(int i, int parts) const {
    if (is_upper_only) {
      const Interval columns = between(a.rows, std::sqrt(1.0 * i / parts), std::sqrt((i + 1.0) / parts));
      compute_block({0, columns.begin}, columns);
      return fortran<T, "syrk", "herk">('U', a.form(), columns.size(), a.columns, Real<T>{1}, a.at(columns.begin, 0),
                                        a.stride, Real<T>{}, c + (a.rows + 1L) * columns.begin, a.rows);
    }
    const auto edges = [&](int down) { return a.rows / down + b.columns / (parts / down); };
    int down = 1;
    for (int other = 2; other <= parts; ++other) {
      if (parts % other == 0 && edges(other) < edges(down)) down = other;
    }
    parts == 1 ? compute_block({0, a.rows}, {0, b.columns})
               : compute_block(piece(a.rows, i % down, down), piece(b.columns, i / down, parts / down));
  }

  [[gnu::noinline]] void compute_block(Interval rows, Interval columns) const {
    if (rows.size() == 0 || columns.size() == 0) return;
    const T* left = a.at(rows.begin, 0);
    const T* right = b.at(0, columns.begin);
    T* block = c + rows.begin + std::int64_t{a.rows} * columns.begin;
    const auto times_vector = [&](const T* matrix, int stride, bool is_flipped, int length, const T* vector) {
      std::fill_n(block, length, T{});  // Lest a kernel scale a NaN that is there by 0.
      fortran<T, "gemv">(is_flipped ? 'T' : 'N', is_flipped ? a.columns : length, is_flipped ? length : a.columns, T{1},
                         matrix, stride, vector, 1, T{}, block, 1);
    };
    if (!kIsComplex<T> && b.columns == 1) return times_vector(left, a.stride, a.is_flipped, rows.size(), right);
    if (!kIsComplex<T> && a.rows == 1) return times_vector(right, b.stride, !b.is_flipped, columns.size(), left);
    fortran<T, "gemm">(a.form(), b.form(), rows.size(), columns.size(), a.columns, T{1}, left, a.stride, right,
                       b.stride, T{}, block, a.rows);
  }
};

template <class T>
void multiply_into(const Factor<T>& a, const Factor<T>& b, T* c) {
  const int m = a.rows;
  if (m == 0 || b.columns == 0 || a.columns == 0)
    return static_cast<void>(std::fill_n(c, std::int64_t{m} * b.columns, T{}));
  // X' * X is exactly Hermitian in MATLAB, and eig and backslash look for that.
  const bool is_hermitian = are_adjoints(a, b);
  Product<T>{a, b, c, is_hermitian && m > kLargestSmall && !(kIsComplex<T> && a.is_flipped)}.compute();
  if (is_hermitian) mirror_upper(c, m);
}

// The threads take whole pages if there are enough to go round, and else share each.
void for_each_page(std::int64_t count, double work_each, const std::function<void(std::int64_t)>& multiply) {
  const auto parts = count < 4 * free_threads() ? 1 : std::min(count, static_cast<std::int64_t>(kMostCallers));
  const auto run = [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t page = first * count / parts; page < last * count / parts; ++page) multiply(page);
  };
  parts == 1 ? run(0, 1) : share(parts, work_each * static_cast<double>(count), run);
}

}  // namespace

[[gnu::noinline]] void* find_routine(std::atomic<void*>& known, char prefix, const char* name) {
  if (known == nullptr) known = library().find<void>((prefix + std::string(name) + "_").c_str());
  return known;
}

void open() { library(); }

bool is_installed() {
  static const bool kIsInstalled = dlopen(kFile, RTLD_NOW | RTLD_LOCAL) != nullptr;
  return kIsInstalled;
}

ThreadLimit::ThreadLimit(std::span<Buffer* const> operands)
    : is_limited_(std::ranges::all_of(operands, [](const Buffer* a) { return a->bytes() <= 128 << 10; }) ||
                  free_threads() == 1) {
  is_limited_ ? limit_threads(true) : rest_threads();
}

ThreadLimit::~ThreadLimit() {
  if (is_limited_) limit_threads(false);
}

void multiply(const RoutineCall& call, Pages pages) {
  const ThreadLimit limit({});
  with_element_type(call, 2, [&]<class T>(const Operands<T>& operands) {
    const int m = operands.extent(0);
    const int n = operands.extent(1);
    const int k = operands.extent(2);
    const auto run = [&](const T* a, const T* b, T* c) {
      for_each_page(pages.count(), 1.0 * m * n * k, [&](std::int64_t page) {
        multiply_into<T>({a + (pages.of_a == 1 ? 0 : page) * m * k, m, k, operands.flag(3)},
                         {b + (pages.of_b == 1 ? 0 : page) * k * n, k, n, operands.flag(4)}, c + page * m * n);
      });
    };
    const auto is_adjoint = [&](int i) { return kIsComplex<T> && call.numbers[3 + i] == abi::kAdjoint; };
    if (call.is_complex == kIsComplex<T> && !is_adjoint(0) && !is_adjoint(1))
      return run(call.input<T>(0), call.input<T>(1), call.output<T>(2));
    const auto factor = [&](int i, int rows, int columns) {
      Matrix<T> copy = operands.load(i, rows, columns);
      if (is_adjoint(i)) std::ranges::transform(copy, copy.begin(), conjugate<T>);
      return copy;
    };
    const Matrix<T> c(m, n);
    run(factor(0, m, k).begin(), factor(1, k, n).begin(), c.begin());
    operands.store(2, c);
  });
}

}  // namespace matfuse::runtime::blas
