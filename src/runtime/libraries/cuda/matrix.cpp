#include "runtime/libraries/cuda/matrix.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "runtime/cuda/api.hpp"
#include "runtime/libraries/cuda/matrix_kernels.hpp"

namespace matfuse::runtime::cuda {
namespace {

using abi::Access;

constexpr std::int64_t kThreads = 256;

void* load_kernels() {
  std::string ptx = kPtxHeader;
  for (const int bytes : {4, 8}) {
    for (const char letter : std::string(kPairKernel) + kSurveyKernel)
      ptx += letter == '?' ? std::to_string(8 * bytes) : letter == '#' ? std::to_string(bytes) : std::string{letter};
  }
  void* module = nullptr;
  Cuda::get().api().load_module(&module, ptx.c_str());
  return module;
}

void launch(const std::string& name, const Matrix& a, std::int64_t threads, Words words) {
  static void* const module = load_kernels();
  const Cuda::Api& api = Cuda::get().api();
  void* kernel = nullptr;
  api.get_function(&kernel, module, (name + (a.is_single ? "32" : "64")).c_str());
  PooledVector<void*> arguments;
  for (const Word& word : words) arguments.push_back(const_cast<Word*>(&word));
  api.launch(kernel, (threads + kThreads - 1) / kThreads, 1, 1, kThreads, 1, 1, 0, a.stream, arguments.data(), nullptr);
}

/// A comparison's ticket, and the word on the device that reaches it if the matrices differ. Tickets only rise, so a
/// word is never cleared; and if a later comparison takes it too soon, equal matrices at worst pass for different.
struct Verdict {
  static Verdict next(Stream stream) {
    constexpr std::int64_t kWords = 256;
    static std::atomic<std::int64_t> tickets = 0;
    static auto* const words = [&] {
      auto* zeros = static_cast<std::int64_t*>(Cuda::get().allocate(kWords * sizeof(std::int64_t), stream));
      Cuda::get().clear(zeros, kWords * sizeof(std::int64_t), stream);
      Cuda::get().wait(stream);
      return zeros;
    }();
    const std::int64_t ticket = ++tickets;
    return {words + ticket % kWords, ticket};
  }

  std::int64_t* word;
  std::int64_t ticket;
};

void pair(Pairing pairing, const Matrix& to, const Matrix& from, Verdict verdict = {nullptr, 1}) {
  // One wave of blocks, since a conditional kernel mostly ends at once.
  constexpr std::int64_t kMostThreads = 512 * kThreads;
  if (to.size() == 0) return;
  launch("pair", to, std::min(to.size(), kMostThreads),
         {static_cast<int>(pairing), to.rows, to.size(), verdict.word, verdict.ticket, to.data,
          to.down * to.element_bytes(), to.across * to.element_bytes(), to.is_complex ? 1 : 0, from.data,
          from.down * from.element_bytes(), from.across * from.element_bytes(), from.is_complex ? 1 : 0,
          from.is_conjugated != to.is_conjugated ? 1 : 0});
}

Verdict compare(const Matrix& a, const Matrix& b) {
  const Verdict verdict = Verdict::next(a.stream);
  a.down == 1 ? pair(Pairing::Compare, a, b, verdict) : pair(Pairing::Compare, a.transposed(), b.transposed(), verdict);
  return verdict;
}

}  // namespace

Matrix Matrix::of(const RoutineCall& call, int buffer, int rows, int columns, Access access) {
  Buffer& memory = *call.buffers[buffer];
  return {call.type == Class::Single,
          call.is_complex,
          memory.stream(),
          rows,
          columns,
          static_cast<char*>(memory.device(access))};
}

std::string Matrix::named(const char* real_name, const char* complex_name) const {
  const char prefix = is_complex ? (is_single ? 'C' : 'Z') : (is_single ? 'S' : 'D');
  return prefix + std::string(is_complex && complex_name != nullptr ? complex_name : real_name);
}

const void* Matrix::one() const {
  alignas(16) static constexpr std::array<float, 2> kSingle{1, 0};
  alignas(16) static constexpr std::array<double, 2> kDouble{1, 0};
  return is_single ? static_cast<const void*>(&kSingle) : &kDouble;
}

const void* Matrix::zero() {
  alignas(16) static constexpr std::array<double, 2> kZero{};
  return &kZero;
}

Matrix Matrix::transposed() const {
  Matrix view = corner(columns, rows);
  std::swap(view.down, view.across);
  return view;
}

Matrix Matrix::adjoint() const {
  Matrix view = transposed();
  view.is_conjugated = !is_conjugated;
  return view;
}

Matrix Matrix::corner(int kept_rows, int kept_columns) const {
  Matrix view = *this;
  view.rows = kept_rows;
  view.columns = kept_columns;
  return view;
}

Matrix Matrix::diagonal() const {
  Matrix view = corner(std::min(rows, columns), 1);
  view.down += across;
  return view;
}

Matrix Matrix::fresh(int new_rows, int new_columns, bool as_complex) const {
  Matrix other{is_single, as_complex, stream, new_rows, new_columns};
  other.memory = std::make_unique<Buffer>(other.size() * other.element_bytes(), stream);
  other.data = static_cast<char*>(other.memory->device(Access::Overwrite));
  return other;
}

Matrix Matrix::copy(bool as_complex) const {
  Matrix twin = fresh(rows, columns, as_complex);
  twin.assign(*this);
  return twin;
}

void Matrix::assign(const Matrix& from) const {
  const auto is_dense = [](const Matrix& a) { return a.down == 1 && a.across == a.rows && !a.is_conjugated; };
  if (size() > 0 && is_complex == from.is_complex && is_dense(*this) && is_dense(from))
    return Cuda::get().copy(data, from.data, size() * element_bytes(), stream);
  pair(Pairing::Copy, *this, from);
}

void Matrix::assign_upper(const Matrix& from) const { pair(Pairing::Upper, *this, from); }

void Matrix::mirror_upper() const { pair(Pairing::Mirror, *this, adjoint(), Verdict::next(stream)); }

void Matrix::mirror_upper_if_equal(const Matrix& a, const Matrix& b) const {
  const bool is_same = a.data == b.data && a.down == b.down && a.across == b.across &&
                       (!a.is_complex || a.is_conjugated == b.is_conjugated);
  is_same ? mirror_upper() : pair(Pairing::Mirror, *this, adjoint(), compare(a, b));
}

void Matrix::clear() const { Cuda::get().clear(data, size() * element_bytes(), stream); }

void Matrix::upload(const void* elements) const {
  Cuda::get().upload(data, elements, size() * element_bytes(), stream);
}

void Matrix::download(void* elements) const { Cuda::get().download(elements, data, size() * element_bytes(), stream); }

bool Matrix::is_hermitian() const {
  const Verdict verdict = compare(*this, adjoint());
  std::int64_t reached = 0;
  Cuda::get().download(&reached, verdict.word, sizeof reached, stream);
  return reached < verdict.ticket;
}

Survey Matrix::survey() const {
  constexpr int kWarp = 32;
  constexpr int kRowsPerLane = 128;
  const std::int64_t lanes = std::min(rows, (rows / kRowsPerLane / kWarp + 1) * kWarp);
  Buffer room(columns * sizeof(ColumnSums), stream);
  void* totals = room.device(Access::Overwrite);
  Cuda::get().clear(totals, room.bytes(), stream);
  launch("survey", *this, lanes * columns,
         {lanes, rows, columns, totals, data, down * element_bytes(), across * element_bytes(), is_complex ? 1 : 0});
  Survey found;
  for (const ColumnSums& sums : std::span(static_cast<const ColumnSums*>(room.host(Access::Read)), columns)) {
    const double sum = sums.above + sums.diagonal + sums.below;
    if (sum > found.one_norm || std::isnan(sum)) found.one_norm = sum;
    found.is_upper &= sums.below == 0;
    found.is_lower &= sums.above == 0;
    found.is_real &= sums.imaginary == 0;
    found.has_zero_on_diagonal |= sums.diagonal == 0;
  }
  return found;
}

}  // namespace matfuse::runtime::cuda
