#include "runtime/gpu/device_code.hpp"

#include <algorithm>

namespace matfuse::runtime {

KernelForm& DeviceCode::form(std::size_t kernel, unsigned threads, std::span<const std::uint64_t> arguments) {
  Source& source = sources_.at(source_of_[kernel]);
  const auto value_of = [&](std::size_t argument) { return arguments[argument]; };
  const std::lock_guard lock(mutex_);
  for (KernelForm& known : source.forms) {
    if (known.threads == threads && std::ranges::equal(known.fixed, source.fixed_arguments, {}, {}, value_of))
      return known;
  }
  KernelForm added{source_of_[kernel], threads, {}};
  for (const std::size_t argument : source.fixed_arguments) added.fixed.push_back(value_of(argument));
  return source.forms.emplace_back(std::move(added));
}

}  // namespace matfuse::runtime
