// Other libraries' arrays, in both directions.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>

#include "python/numpy.hpp"
#include "python/streams.hpp"

namespace matfuse::python {

namespace nb = nanobind;

/// "torch", "cupy" or "jax" for their arrays, and otherwise empty.
std::string library_of(nb::handle object);

/// Through the C exchange API, if the object allows. The memory stays valid as long as the object.
std::optional<ForeignArray> view_by_exchange(nb::handle object, Streams& streams);
/// Asks `object` for its memory, which stays valid as long as the capsule.
nb::object request_capsule(nb::handle object, Streams& streams);
ForeignArray view_of_capsule(nb::handle capsule);

/// A capsule for an array on the GPU. Its consumer shares `owner`.
nb::object make_capsule(const mf_array& array, std::shared_ptr<void> owner);
/// What `__dlpack_device__` gives for the GPU.
nb::tuple dlpack_gpu();
/// The stream that `__dlpack__(stream=number)` means, if any.
std::optional<HeldStream> stream_numbered(std::optional<std::intptr_t> number);

}  // namespace matfuse::python
