#include "python/callable.hpp"

#include <fmt/core.h>
#include <algorithm>
#include "compiler/graph_source.hpp"
#include "python/deferring.hpp"
#include "python/interrupts.hpp"

namespace matfuse::python {
namespace {

constexpr int kMostResults = 1024;

// Says which value a failure is about.
template <class Body>
void blaming(const char* what, const auto& label, const std::string& function, Body body) {
  const auto blame = [&](const char* reason) {
    return Error(fmt::format("{} {} of {}: {}", what, label, function, reason));
  };
  try {
    body();
  } catch (const Error& error) {
    throw blame(error.what());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    throw blame(nb::str(error.value()).c_str());
  }
}

// For each of the first results, the caller's array or None.
std::vector<nb::handle> destinations_in(nb::handle out) {
  if (!out.is_valid()) return {};
  if (!nb::isinstance<nb::tuple>(out)) return {out};
  std::vector<nb::handle> destinations;
  for (const nb::handle destination : nb::borrow<nb::tuple>(out)) destinations.push_back(destination);
  return destinations;
}

// Moves each destination to the place of its output among the kernel's results.
void spread_destinations(const format::Kernel& kernel, std::vector<mf_array>& arrays) {
  const std::vector<mf_array> destinations = std::exchange(arrays, std::vector<mf_array>(kernel.results.size()));
  for (std::size_t i = 0; i < destinations.size(); ++i) {
    if (destinations[i].data == nullptr) continue;
    const auto found = std::ranges::find(kernel.results, kernel.outputs[i], &format::Argument::name);
    if (found == kernel.results.end())
      throw Error(fmt::format("output {} of {} is not an array, so out must have None for it", i + 1, kernel.name));
    arrays[found - kernel.results.begin()] = destinations[i];
  }
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    if (PyErr_WarnFormat(PyExc_UserWarning, 1, "%s", warning.c_str()) < 0) throw nb::python_error();
  }
}

}  // namespace

void Callable::read(nb::handle values, Arguments& arguments) const {
  static const Parameter kUndeclared;
  const auto tuple = nb::borrow<nb::tuple>(values);
  if (needs_every_parameter_ && tuple.size() != parameters_.size()) {
    throw Error(fmt::format("{} takes {} argument{}, not {}", name, parameters_.size(),
                            parameters_.size() == 1 ? "" : "s", tuple.size()));
  }
  for (std::size_t i = 0; i < tuple.size(); ++i) {
    blaming("argument", i + 1, name,
            [&] { arguments.add(tuple[i], i < parameters_.size() ? parameters_[i] : kUndeclared); });
  }
}

int Callable::checked_nargout(std::optional<int> given) const {
  const int nargout = given.value_or(default_nargout_);
  if (nargout < 0 || nargout > kMostResults) throw Error(fmt::format("nargout must be from 0 to {}", kMostResults));
  return nargout;
}

Device Callable::home(const Arguments& arguments) const {
  const std::optional<Device> chosen = device_of(placement_);
  return chosen ? *chosen : arguments.device();
}

void Callable::launch(const runtime::Kernel& kernel, const Arguments& arguments, Results& results,
                      runtime::LaunchOptions options) {
  results.kernel = &kernel.description();
  results.stream = arguments.streams().held();
  kernel.require_outputs(results.arrays.size());
  if (!kernel.gives_plain_arrays()) spread_destinations(kernel.description(), results.arrays);
  const std::vector<format::Argument>& declared = kernel.description().results;
  for (std::size_t i = 0; i < results.arrays.size(); ++i) {
    mf_array& result = results.arrays[i];
    if (result.rank == 1 && is_row(declared[i].type.extents)) make_row(result);
    if (result.data == nullptr)
      result.device = declared[i].type.type == Class::Char ? MF_CPU : static_cast<mf_device>(home(arguments));
  }
  if (!kernel.gives_plain_arrays()) options.outputs = &results.outputs;
  kernel.launch(*instance, arguments.arrays(), results.arrays, options);
}

template <class Launch>
void Callable::run(const Arguments& arguments, const ValueTypes& structure, int nargout, Launch launch) {
  std::vector<std::string> warnings;
  const Interruptible interruptible;
  try {
    const nb::gil_scoped_release unlocked;
    compiler::Prepared prepared = prepare({arguments.arrays(), structure, nargout, home(arguments)});
    warnings = std::move(prepared.warnings);
    launch(prepared.kernel, runtime::LaunchOptions{.stream = arguments.streams().chosen(),
                                                   .cancel = interruptible.flag(),
                                                   .deferred = deferred_checks(arguments.streams().held())});
    arguments.streams().leave();
  } catch (const Error&) {
    arguments.streams().leave();
    if (PyErr_CheckSignals() < 0) throw nb::python_error();
    warn(warnings);
    throw;
  }
  warn(warnings);
}

void Callable::update(const nb::dict& variables) {
  Arguments arguments(variables.size(), true);
  std::vector<std::string> names;
  for (const auto& [key, value] : variables) names.emplace_back(nb::str(key).c_str());
  const auto name_of = [](const Parameter& parameter) { return parameter.declared.value().name; };
  for (const std::string& variable : names) {
    if (!compiler::is_identifier(variable)) throw Error(fmt::format("'{}' cannot be the name of a variable", variable));
    if (needs_every_parameter_ && std::ranges::count(parameters_, variable, name_of) == 0)
      throw Error(fmt::format("{} has no variable '{}'", name, variable));
  }
  const auto read_variable = [&](const std::string& variable, const Parameter& parameter) {
    if (!variables.contains(variable.c_str())) throw Error(fmt::format("{} needs the variable '{}'", name, variable));
    blaming("variable", variable, name, [&] { arguments.add(variables[variable.c_str()], parameter); });
  };
  ValueTypes structure;
  if (needs_every_parameter_) {
    for (const Parameter& parameter : parameters_) read_variable(name_of(parameter), parameter);
  } else {
    std::ranges::sort(names);
    for (const std::string& variable : names) read_variable(variable, {});
    structure = arguments.structure();
    structure.resize(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) name_parts(structure[i], names[i]);
  }
  run(arguments, structure, 0, [&](const runtime::Kernel& graph, const runtime::LaunchOptions& options) {
    const format::Kernel& description = graph.description();
    for (std::size_t i = 0; i < description.parameters.size(); ++i) {
      const std::string& variable = description.parameters[i].name;
      if (!arguments.is_writable(i) && updates(description, description.parameters[i]))
        throw Error(fmt::format("{} updates '{}', so it must be a writable array of the class {}", name, variable,
                                matfuse::name_of(description.parameters[i].type.type)));
    }
    graph.update(*instance, arguments.arrays(), options);
  });
}

nb::object Callable::call(nb::handle values, const Options& options) {
  Arguments arguments(nb::len(values));
  read(values, arguments);

  const std::vector<nb::handle> destinations = destinations_in(options.out);
  const bool counts_out = !options.nargout && options.out.is_valid();
  const int nargout = checked_nargout(counts_out ? static_cast<int>(destinations.size()) : options.nargout);
  if (std::ssize(destinations) > nargout)
    throw Error(fmt::format("out has {} arrays, but nargout is {}", destinations.size(), nargout));
  const auto is_given = [&](std::size_t i) { return i < destinations.size() && !destinations[i].is_none(); };
  Results results(nargout);
  for (std::size_t i = 0; i < destinations.size(); ++i) {
    if (is_given(i))
      blaming("output", i + 1, name, [&] { results.arrays[i] = arguments.destination(destinations[i]); });
  }
  run(arguments, arguments.structure(), nargout, [&](const runtime::Kernel& kernel, const runtime::LaunchOptions& how) {
    launch(kernel, arguments, results, how);
  });

  const auto result = [&](std::size_t i) {
    const ValueType* type = results.outputs.empty() ? nullptr : &results.outputs[i];
    if (!is_given(i))
      return type != nullptr ? results.take(*type, arguments.has_vector())
                             : results.take_array(i, arguments.has_vector());
    if (type != nullptr && !type->is(ValueType::Kind::Array))
      throw Error(fmt::format("result {} is a {}, so out must have None for it", i + 1, class_name(*type)));
    // An empty destination may have no address, and the runtime then takes it for a request to allocate.
    const mf_array& array = results.arrays[type != nullptr ? type->slot : i];
    if (array.owner != nullptr && element_count(array) > 0)
      throw Error(fmt::format("result {} is {}, but the memory given for it is empty", i + 1, describe(array)));
    return nb::borrow(destinations[i]);
  };
  if (nargout <= 1) return nargout == 0 ? nb::none() : result(0);
  nb::list all;
  for (int i = 0; i < nargout; ++i) all.append(result(i));
  return nb::tuple(all);
}

}  // namespace matfuse::python
