// DLPack's C exchange API, through which a library describes an array without running any Python code.
#pragma once

#include <dlpack/dlpack.h>
#include <nanobind/nanobind.h>

#include <optional>

#include "runtime/cuda/driver.hpp"

namespace matfuse::python {

struct Exchanged {
  DLTensor tensor;         ///< Its extents and strides are the library's, and last only until Python code runs.
  runtime::Stream stream;  ///< The library's current one, if the array is on the GPU.
};

/// Whether the object's type offers the API.
bool has_exchange(nanobind::handle object);
/// Nothing if it does not, or if `__dlpack__` might refuse the array and should say why.
std::optional<Exchanged> exchange(nanobind::handle object);

}  // namespace matfuse::python
