#include "runtime/libraries/routines.hpp"

#include <algorithm>
#include <limits>
#include <matfuse/error.hpp>

#include "runtime/cpu/threads.hpp"
#include "runtime/libraries/blas.hpp"
#include "runtime/libraries/cuda/library.hpp"
#include "runtime/libraries/cuda/routines.hpp"
#include "runtime/libraries/find.hpp"
#include "runtime/libraries/fourier.hpp"
#include "runtime/libraries/print.hpp"
#include "runtime/libraries/sort.hpp"
#include "runtime/libraries/transform.hpp"

namespace matfuse::runtime {
namespace {

void copy_whole(Buffer& from, Buffer& to) {
  using abi::Access;
  if (to.bytes() == 0) return;
  from.is_on_device()
      ? Gpu::of(to.stream()).copy(to.device(Access::Overwrite), from.device(Access::Read), to.bytes(), to.stream())
      : copy_bytes(to.host(Access::Overwrite), from.host(Access::Read), to.bytes());
}

Pages pages_of(abi::Routine product, const RoutineCall& call) {
  return product == abi::Routine::Multiply ? Pages{} : Pages{call.numbers[5], call.numbers[6]};
}

}  // namespace

int RoutineCall::extent(int i) const {
  if (numbers[i] > std::numeric_limits<int>::max())
    throw Error("a matrix for dense algebra can have at most 2147483647 rows and columns");
  return static_cast<int>(numbers[i]);
}

bool enqueue_routine(abi::Routine routine, const RoutineCall& call) {
  return is_product(routine) ? cuda::multiply(call, pages_of(routine, call))
                             : routine == abi::Routine::Transform && cuda::transform(call);
}

void run_routine(abi::Routine routine, const RoutineCall& call, Caller caller) {
  if (caller == Caller::Gpu && abi::is_factorisation(routine) && cuda::factor(routine, call)) return;
  switch (routine) {
    case abi::Routine::Multiply:
    case abi::Routine::MultiplyPages:
      return caller != Caller::Cpu && !blas::is_installed() && cuda::Library::blas() != nullptr
                 ? cuda::multiply_for_host(call, pages_of(routine, call))
                 : blas::multiply(call, pages_of(routine, call));
    case abi::Routine::Transform: return transform_on_host(call);
    case abi::Routine::Solve: return blas::solve(call);
    case abi::Routine::Eigen: return blas::eigensystem(call);
    case abi::Routine::Find: return find(call);
    case abi::Routine::Print:
    case abi::Routine::Measure:
    case abi::Routine::Format:
    case abi::Routine::Parse:
    case abi::Routine::Clock: return run_text_routine(routine, call);
    case abi::Routine::Sort: return sort(call);
    case abi::Routine::Select: return select(call);
    case abi::Routine::Reinterpret: return copy_whole(*call.buffers[0], *call.buffers[1]);
    case abi::Routine::Fourier: return fourier(call);
    case abi::Routine::Divide: return blas::divide(call);
    case abi::Routine::Invert: return blas::invert(call);
    case abi::Routine::Lu: return blas::lu(call);
    case abi::Routine::Cholesky: return blas::cholesky(call);
    case abi::Routine::Qr: return blas::qr(call);
    case abi::Routine::Svd: return blas::svd(call);
    case abi::Routine::Eigenvalues: return blas::eigenvalues(call);
    case abi::Routine::Schur: return blas::schur(call);
    case abi::Routine::Hessenberg: return blas::hessenberg(call);
    case abi::Routine::Balance: return blas::balance(call);
    case abi::Routine::Sylvester: return blas::sylvester(call);
    case abi::Routine::SquareRoot: return blas::square_root(call);
    case abi::Routine::Logarithm: return blas::logarithm(call);
    case abi::Routine::Power: return blas::power(call);
  }
  throw Error("the module needs a newer runtime");
}

void require_libraries(std::span<const std::string> names, Device device) {
  for (const std::string& name : names) {
    if (name != abi::kHostBlas && name != abi::kDeviceBlas)
      throw Error("the module needs a newer runtime, which knows " + name);
  }
  // Where the code for a GPU only multiplies, either will do. The list may also name what the code for a CPU needs.
  if (device == Device::Cuda && std::ranges::count(names, abi::kDeviceBlas) > 0) {
    if (!blas::is_installed() && cuda::Library::blas() == nullptr) blas::open();
  } else if (std::ranges::count(names, abi::kHostBlas) > 0) {
    blas::open();
  }
}

}  // namespace matfuse::runtime
