#pragma once

#include <nanobind/nanobind.h>

#include "compiler/jit.hpp"
#include "python/arguments.hpp"
#include "python/placement.hpp"
#include "python/results.hpp"

namespace matfuse::python {

/// What compiled functions and a module's kernels share: the way from Python values to a launch, and back.
class Callable {
 public:
  struct Options {
    std::optional<int> nargout;
    nb::handle out;  ///< An array, a tuple of arrays and None, or null.
  };

  virtual ~Callable() = default;
  nb::object call(nb::handle values, const Options& options);
  /// Runs a graph.
  void update(const nb::dict& variables);

  std::string name;
  std::string help;
  std::shared_ptr<runtime::Instance> instance;

 protected:
  void read(nb::handle values, Arguments& arguments) const;
  int checked_nargout(std::optional<int> given) const;
  /// Where the results of a call are to be.
  Device home(const Arguments& arguments) const;
  /// Runs without the GIL. The request's device is the home of the call.
  virtual compiler::Prepared prepare(const compiler::Request& request) = 0;

  Parameters parameters_;
  bool needs_every_parameter_ = false;
  int default_nargout_ = 0;
  Placement placement_ = Placement::WithArguments;

 private:
  void launch(const runtime::Kernel& kernel, const Arguments& arguments, Results& results,
              runtime::LaunchOptions options);
  template <class Launch>
  void run(const Arguments& arguments, const ValueTypes& structure, int nargout, Launch launch);
};

}  // namespace matfuse::python
