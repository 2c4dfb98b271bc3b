#pragma once

#include <nanobind/nanobind.h>

#include "python/streams.hpp"
#include "runtime/module.hpp"

namespace matfuse::python {

/// The arrays that a launch gives. It frees those that do not become Python values.
class Results {
 public:
  explicit Results(std::size_t count) : arrays(count) {}
  ~Results();
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;

  /// A NumPy array, a DeviceArray or a str. Its rank follows from its declared type alone, never from the sizes of
  /// this call. `flattens_vectors` makes rows and columns 1-D.
  nanobind::object take_array(std::size_t slot, bool flattens_vectors);
  nanobind::object take(const ValueType& type, bool flattens_vectors);

  std::vector<mf_array> arrays;
  ValueTypes outputs;  ///< Empty if the arrays are the outputs.
  const format::Kernel* kernel = nullptr;
  HeldStream stream;
};

}  // namespace matfuse::python
