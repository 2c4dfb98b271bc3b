#pragma once

#include <memory>

#include "cli/options.hpp"
#include "compiler/device_choice.hpp"
#include "io/array.hpp"

namespace matfuse::cli {

/// The values on the command line, in host memory.
struct Arguments {
  ValueTypes structure;
  std::vector<io::Array> arrays;
};

/// What `run` and `bench` call: the function in a .m file, or a kernel of a module.
class Callee {
 public:
  /// `is_repeated`: it will be called so often that the GPU's start does not count.
  explicit Callee(const Options& options, bool is_repeated = false);

  /// With --device auto, this is the CPU, where the arguments and results then stay.
  Device device() const { return device_; }
  int nargout() const { return nargout_; }
  bool is_source() const { return function_ != nullptr; }
  bool is_graph() const { return is_source() ? function_->definition().is_script : kernel_->description().is_graph; }

  /// Expressions draw their random numbers from `instance`.
  Arguments read_arguments(runtime::Instance& instance);
  /// Compiles it, if it is source, and prints the compiler's warnings.
  const runtime::Kernel& kernel_for(const ValueTypes& structure, std::span<const mf_array> arrays,
                                    runtime::Instance& instance);
  /// Which device --device auto picks, and why.
  std::string explain_choice(const Arguments& arguments);

 private:
  void require_declared_view(const ValueType& given, std::size_t position) const;
  std::vector<std::pair<std::string, std::string>> variables() const;
  void open_source(const Input& input);
  void open_module(const Input& input);
  io::Expectation expectation(std::size_t word, std::size_t array) const;
  io::Value read_word(const std::string& word, const Arguments& earlier, runtime::Instance& instance) const;
  std::vector<io::Array> as_declared(io::Value value, std::size_t position, std::size_t first,
                                     bool is_expression) const;

  const Options& options_;
  Device device_;
  ValueTypes passed_;  ///< The declared arguments that a call gives.
  int nargout_ = 0;
  std::unique_ptr<compiler::JitFunction> function_;
  std::unique_ptr<compiler::DeviceChooser> chooser_;
  std::unique_ptr<runtime::Module> module_;
  const runtime::Kernel* kernel_ = nullptr;
  /// The type of each array argument, where --args or the module fixes them.
  std::optional<std::vector<format::Argument>> types_;
};

/// The first outputs of a launch, allocated on `device`.
std::vector<io::Value> launch(const runtime::Kernel& kernel, runtime::Instance& instance,
                              std::span<const mf_array> arguments, int nargout, Device device);

/// The variables of a graph that it changes, after a launch.
std::vector<io::Value> update(const runtime::Kernel& graph, runtime::Instance& instance, std::vector<io::Array> arrays);

std::vector<mf_array> views_of(const std::vector<io::Array>& arrays);

}  // namespace matfuse::cli
