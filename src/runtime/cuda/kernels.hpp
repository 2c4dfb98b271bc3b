// The driver compiles a kernel only when it is first launched, and then with its fixed values as constants.
#pragma once

#include <list>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace matfuse::runtime {

/// The kernels in one piece of PTX, which must outlive this. Any thread may use it.
class DeviceKernels {
 public:
  /// A kernel for one size of block and one set of fixed values.
  struct Form {
    std::size_t kernel;
    unsigned threads;
    std::vector<std::uint64_t> fixed;
    void* function = nullptr;
    unsigned most_shared_bytes = 48 << 10;
  };
  struct Use {
    Form* form;
    unsigned shared_bytes;
  };

  DeviceKernels(std::string_view ptx, const std::vector<std::string>& names);

  Form& form(std::size_t kernel, unsigned threads, std::span<const std::uint64_t> arguments);
  /// Makes the forms ready to launch. Those that are new are compiled side by side.
  void prepare(std::span<const Use> uses);
  void unload() noexcept;

 private:
  /// The operand that stands for a fixed value, as a part of the kernel's text.
  struct Hole {
    std::size_t begin;
    std::size_t end;
    std::size_t argument;
  };
  struct Source {
    std::string_view text;  ///< From the list of parameters on.
    std::vector<Hole> holes{};
    std::list<Form> forms{};
  };

  std::string text_of(const Form& form) const;
  void compile(std::span<Form* const> forms, void*& module) const;
  void compile_side_by_side(std::span<Form* const> forms);

  std::string shared_text_;
  std::vector<Source> sources_;
  std::vector<std::size_t> source_of_;  ///< Equal kernels have one name.
  std::vector<void*> modules_;
  std::mutex mutex_;
};

}  // namespace matfuse::runtime
