#include "runtime/cuda/kernels.hpp"

#include <algorithm>
#include <charconv>
#include <exception>
#include <utility>

#include "format/abi.hpp"
#include "runtime/cpu/threads.hpp"
#include "runtime/cuda/api.hpp"

namespace matfuse::runtime {
namespace {

constexpr std::string_view kEntry = ".visible .entry ";
constexpr std::string_view kEnd = "\n}\n";
constexpr double kWorthAllThreads = 1e12;
constexpr std::size_t kNowhere = std::string_view::npos;

}  // namespace

DeviceKernels::DeviceKernels(std::string_view ptx, const std::vector<std::string>& names) {
  std::vector<std::string_view> found;
  for (std::size_t at = ptx.find(kEntry); at != kNowhere; at = ptx.find(kEntry)) {
    shared_text_ += ptx.substr(0, at);
    ptx.remove_prefix(at + kEntry.size());
    ptx.remove_prefix(found.emplace_back(ptx.substr(0, ptx.find('('))).size());
    Source& source = sources_.emplace_back(Source{ptx.substr(0, ptx.find(kEnd) + kEnd.size())});
    const std::string_view text = source.text;
    for (std::size_t end = text.find(abi::kFixedMark); end != kNowhere; end = text.find(abi::kFixedMark, end + 1)) {
      Hole& hole = source.holes.emplace_back(Hole{text.rfind(' ', end) + 1, end, 0});
      std::from_chars(text.data() + end + abi::kFixedMark.size(), text.data() + text.size(), hole.argument);
    }
    ptx.remove_prefix(text.size());
  }
  shared_text_ += ptx;
  for (const std::string& name : names) source_of_.push_back(std::ranges::find(found, name) - found.begin());
}

DeviceKernels::Form& DeviceKernels::form(std::size_t kernel, unsigned threads,
                                         std::span<const std::uint64_t> arguments) {
  Source& source = sources_.at(source_of_[kernel]);
  const auto value_of = [&](const Hole& hole) { return arguments[hole.argument]; };
  const std::lock_guard lock(mutex_);
  for (Form& known : source.forms) {
    if (known.threads == threads && std::ranges::equal(known.fixed, source.holes, {}, {}, value_of)) return known;
  }
  Form added{source_of_[kernel], threads, {}};
  for (const Hole& hole : source.holes) added.fixed.push_back(value_of(hole));
  return source.forms.emplace_back(std::move(added));
}

// Knowing the size of the block, the driver also keeps to the registers that it leaves for a thread.
std::string DeviceKernels::text_of(const Form& form) const {
  const Source& source = sources_[form.kernel];
  std::size_t done = source.text.find(')') + 1;
  std::string text(source.text.substr(0, done));
  text += "\n.reqntid " + std::to_string(form.threads);
  for (std::size_t i = 0; i < source.holes.size(); ++i) {
    text += source.text.substr(done, source.holes[i].begin - done);
    text += std::to_string(form.fixed[i]);
    done = source.holes[i].end;
  }
  return text += source.text.substr(done);
}

void DeviceKernels::compile(std::span<Form* const> forms, void*& module) const {
  const Cuda::Api& api = Cuda::get().api();
  const auto name = [&](std::size_t i) {
    return "kernel" + std::to_string(forms[i]->kernel) + "_" + std::to_string(i);
  };
  std::string text = shared_text_;
  for (std::size_t i = 0; i < forms.size(); ++i) text.append(kEntry).append(name(i)).append(text_of(*forms[i]));
  api.load_module(&module, text.c_str());
  for (std::size_t i = 0; i < forms.size(); ++i) api.get_function(&forms[i]->function, module, name(i).c_str());
}

// Each of the threads compiles a module.
void DeviceKernels::compile_side_by_side(std::span<Form* const> forms) {
  struct Job {
    DeviceKernels& kernels;
    std::span<Form* const> forms;
    std::vector<std::exception_ptr> failures;
  } job{*this, forms, std::vector<std::exception_ptr>(std::min<std::size_t>(forms.size(), free_threads()))};
  modules_.resize(modules_.size() + job.failures.size());
  const abi::CpuKernel run = [](void* context, const std::uint64_t*, std::int64_t begin, std::int64_t end, void*) {
    auto& [kernels, all, failures] = *static_cast<Job*>(context);
    for (std::int64_t part = begin; part < end; ++part) {
      const std::size_t first = all.size() * part / failures.size();
      try {
        kernels.compile(all.subspan(first, all.size() * (part + 1) / failures.size() - first),
                        kernels.modules_.rbegin()[part]);
      } catch (...) {
        failures[part] = std::current_exception();
      }
    }
  };
  run_tiles({run, &job, nullptr, std::ssize(job.failures), kWorthAllThreads, 0});
  for (const std::exception_ptr& failure : job.failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void DeviceKernels::prepare(std::span<const Use> uses) {
  const std::lock_guard lock(mutex_);
  std::vector<Form*> missing;
  for (const Use& use : uses) {
    if (use.form->function == nullptr && std::ranges::count(missing, use.form) == 0) missing.push_back(use.form);
  }
  if (!missing.empty()) compile_side_by_side(missing);
  for (const auto [form, bytes] : uses) {
    constexpr int kMostDynamicShared = 8;
    if (bytes <= form->most_shared_bytes) continue;
    Cuda::get().api().set_function_attribute(form->function, kMostDynamicShared, static_cast<int>(bytes));
    form->most_shared_bytes = bytes;
  }
}

void DeviceKernels::unload() noexcept {
  for (void* module : std::exchange(modules_, {})) {
    if (module != nullptr) Cuda::get().api().unload_module.unchecked(module);
  }
}

}  // namespace matfuse::runtime
