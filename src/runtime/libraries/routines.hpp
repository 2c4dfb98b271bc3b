#pragma once

#include <span>

#include "format/element.hpp"
#include "format/module.hpp"
#include "format/routines.hpp"
#include "runtime/buffer.hpp"

namespace matfuse::runtime {

/// The operands of an abi::Routine.
struct RoutineCall {
  Class type;
  bool is_complex;
  Buffer* const* buffers;  ///< Inputs, then outputs.
  const std::int64_t* numbers;

  /// A number that is the extent of a matrix, which libraries hold in 32 bits.
  int extent(int i) const;

  template <class T>
  const T* input(int i) const {
    return static_cast<const T*>(buffers[i]->host(abi::Access::Read));
  }
  template <class T>
  T* output(int i) const {
    return static_cast<T*>(buffers[i]->host(abi::Access::Overwrite));
  }
};

/// Of the factors of a product.
struct Pages {
  std::int64_t of_a = 1;
  std::int64_t of_b = 1;

  std::int64_t count() const { return of_a == 1 ? of_b : of_a; }
};

/// Whether the device has been given the routine, without waiting for it.
bool enqueue_routine(abi::Routine routine, const RoutineCall& call);

/// Where the code that calls a routine runs.
enum class Caller : std::uint8_t { Cpu, HostOfGpu, Gpu };
void run_routine(abi::Routine routine, const RoutineCall& call, Caller caller);

/// Throws an Error that names a library if it is not installed.
void require_libraries(std::span<const std::string> names, Device device);

}  // namespace matfuse::runtime
