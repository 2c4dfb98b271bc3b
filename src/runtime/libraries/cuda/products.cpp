#include "runtime/libraries/blas.hpp"
#include "runtime/libraries/cuda/matrix.hpp"
#include "runtime/libraries/cuda/routines.hpp"

namespace matfuse::runtime::cuda {
namespace {

using abi::Access;

Matrix operand(const RoutineCall& call, int buffer, int rows, int columns) {
  const bool is_flipped = call.numbers[3 + buffer] != 0;
  const Matrix a = Matrix::of(call, buffer, is_flipped ? columns : rows, is_flipped ? rows : columns, Access::Read);
  return call.numbers[3 + buffer] == abi::kAdjoint ? a.adjoint() : is_flipped ? a.transposed() : a;
}

std::int64_t leading(const Matrix& a) { return std::max(a.down, a.across); }

void enqueue_pages(const RoutineCall& call, Pages pages, const Matrix& a, const Matrix& b, const Matrix& c) {
  constexpr std::int64_t kMostAtOnce = 1 << 30;
  const std::int64_t a_step = pages.of_a == 1 ? 0 : a.size();
  const std::int64_t b_step = pages.of_b == 1 ? 0 : b.size();
  const Library::Turn turn(*Library::blas(), c.stream);
  for (std::int64_t first = 0; first < pages.count(); first += kMostAtOnce) {
    const std::int64_t skip = first * c.element_bytes();
    Library::blas()->call(
        c.named("gemmStridedBatched"),
        {turn.handle(), call.numbers[3], call.numbers[4], c.rows, c.columns, a.columns, c.one(), a.data + skip * a_step,
         leading(a), a_step, b.data + skip * b_step, leading(b), b_step, Matrix::zero(), c.data + skip * c.size(),
         c.across, c.size(), std::min(pages.count() - first, kMostAtOnce)});
  }
}

// cuBLAS keeps to the precision of its operands unless it is asked not to.
void enqueue_product(const RoutineCall& call, Pages pages, bool may_be_hermitian) {
  if (call.buffers[2]->bytes() == 0) return;
  const Matrix c = Matrix::of(call, 2, call.extent(0), call.extent(1), Access::Overwrite);
  if (call.extent(2) == 0) return c.clear();
  const Matrix a = operand(call, 0, c.rows, call.extent(2));
  const Matrix b = operand(call, 1, a.columns, c.columns);
  if (pages.count() > 1) return enqueue_pages(call, pages, a, b, c);
  {
    const Library::Turn turn(*Library::blas(), c.stream);
    Library::blas()->call(c.named("gemm_v2"),
                          {turn.handle(), call.numbers[3], call.numbers[4], c.rows, c.columns, a.columns, c.one(),
                           a.data, leading(a), b.data, leading(b), Matrix::zero(), c.data, c.across});
  }
  if (may_be_hermitian && c.rows == c.columns) c.mirror_upper_if_equal(a, b.adjoint());
}

}  // namespace

bool multiply(const RoutineCall& call, Pages pages) {
  constexpr double kMostOnHost = 32 * 32 * 32;
  const bool is_tiny =
      1.0 * call.extent(0) * call.extent(1) * call.extent(2) * static_cast<double>(pages.count()) <= kMostOnHost;
  if (is_tiny && call.buffers[0]->is_on_host() && call.buffers[1]->is_on_host() && blas::is_installed()) return false;
  if (Library::blas() == nullptr) return false;
  enqueue_product(call, pages, call.numbers[5] != 0);
  return true;
}

void multiply_for_host(const RoutineCall& call, Pages pages) {
  const std::array twins{call.buffers[0]->copy(true), call.buffers[1]->copy(true),
                         std::make_unique<Buffer>(call.buffers[2]->bytes(), call.buffers[2]->stream())};
  const std::array buffers{twins[0].get(), twins[1].get(), twins[2].get()};
  enqueue_product({call.type, call.is_complex, buffers.data(), call.numbers}, pages, true);
  std::copy_n(static_cast<const char*>(twins[2]->host(Access::Read)), twins[2]->bytes(), call.output<char>(2));
}

}  // namespace matfuse::runtime::cuda
