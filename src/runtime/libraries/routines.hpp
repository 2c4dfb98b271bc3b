#pragma once

#include "format/element.hpp"
#include "format/routines.hpp"
#include "runtime/buffer.hpp"

namespace matfuse::runtime {

/// The operands of an abi::Routine. Routines run on the host.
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

void run_routine(abi::Routine routine, const RoutineCall& call);
/// Throws an Error that names the library if it is not installed.
void require_library(std::string_view name);

}  // namespace matfuse::runtime
