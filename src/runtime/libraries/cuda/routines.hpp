// The routines that a GPU can do. Each returns false if it leaves the call to the host: because its library is not
// installed, because the host is quicker, or because the case is one whose answer only the host's code knows.
#pragma once

#include "runtime/libraries/routines.hpp"

namespace matfuse::runtime::cuda {

// These do not wait for the device.
bool multiply(const RoutineCall& call, Pages pages);
bool transform(const RoutineCall& call);

/// The factorisations and what is solved by them.
bool factor(abi::Routine routine, const RoutineCall& call);

/// For code that runs on the host, where there is no OpenBLAS. The operands stay as they are, since tasks share them.
void multiply_for_host(const RoutineCall& call, Pages pages);

}  // namespace matfuse::runtime::cuda
