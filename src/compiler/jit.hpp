#pragma once

#include <atomic>
#include <list>
#include <set>
#include <shared_mutex>

#include "compiler/signature.hpp"
#include "runtime/module.hpp"

namespace matfuse::compiler {

struct Request {
  std::span<const mf_array> arrays;
  /// How the arrays make up the arguments, whatever their types. Empty if each is one, or if they are declared.
  /// A script's have names.
  const ValueTypes& structure;
  int nargout;
  Device device;
};

struct Prepared {
  const runtime::Kernel& kernel;
  /// Keeps the instance's variables as the kernel expects them. Hold it until the launch is over.
  runtime::Instance::Turn turn{};
  std::vector<std::string> warnings{};  ///< Each is given once.
};

/// A function that is compiled when it is called, for this CPU and for the kind of arguments and of global and
/// persistent variables that it gets: their classes, ranks and layouts, and which extents are 0 or 1.
/// Any thread may use it, with any instance.
class JitFunction {
 public:
  /// `sources` stand in for the files at their paths.
  JitFunction(const std::string& file, const lang::Sources& sources, const std::vector<std::filesystem::path>& folders);

  /// Its own file, and all that it may call.
  lang::Sources sources();
  const lang::FunctionDefinition& definition() const { return *definition_; }

  /// Fixes the types of the arguments: constants, handles and structs become part of the function.
  /// Call it before the first `specialize`.
  void declare(Signature signature);

  /// Code for this call, from memory, the disk cache or the compiler. It lives as long as this function.
  Prepared specialize(const Request& request, runtime::Instance& instance);
  /// The array graph of this call, as it is while the global and persistent variables are still empty.
  graph::Function graph_for(const Request& request);

 private:
  struct Specialization {
    Specialization(const Request& request, std::string_view bytes, const std::string& name);

    std::vector<std::uint64_t> key;
    ValueTypes structure;
    runtime::Module module;
    std::vector<std::size_t> narrow_arrays;  ///< Those of which it assumes more than the key says.
  };
  /// The types of a call's arguments and variables, and the arrays in them.
  struct Inputs {
    Signature types;
    std::vector<mf_array> arrays;
  };

  const runtime::Kernel* find(const Request& request, runtime::Instance& instance) const;
  Inputs inputs_of(const Request& request) const;
  void add_variables(Inputs& inputs, const runtime::Instance& instance);
  std::string module_for(const Request& request, const Inputs& inputs);
  std::string compile(const Request& request, const Signature& signature);

  lang::Library library_;
  const lang::FunctionDefinition* definition_;
  std::string identity_;  ///< All that the disk cache must know of where the source comes from.
  std::optional<Signature> declared_;
  lang::Fixes fixes_;  ///< What inference has asked for.
  /// For each array of a variable, its extents when it was first seen with any elements.
  std::map<std::string, std::vector<std::int64_t>> first_extents_;
  std::set<std::string> warnings_;
  std::atomic<bool> uses_shared_variables_ = false;
  mutable std::shared_mutex mutex_;
  std::list<Specialization> specializations_;
};

}  // namespace matfuse::compiler
