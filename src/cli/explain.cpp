#include <fmt/core.h>

#include "cli/callee.hpp"
#include "cli/choices.hpp"
#include "cli/commands.hpp"
#include "compiler/fixes.hpp"
#include "format/file.hpp"
#include "runtime/cpu/isa.hpp"

namespace matfuse::cli {
namespace {

compiler::Target target_of(const Options& options, std::optional<compiler::Stage> stage) {
  const Device needed = stage == compiler::Stage::Ptx     ? Device::Cuda
                        : stage == compiler::Stage::Spirv ? Device::Vulkan
                                                          : Device::Cpu;
  if (options.targets.size() > 1) throw UsageError("explain takes one target at a time");
  const std::string usual(name_of(needed));
  const std::string name = options.targets.empty() ? usual : options.targets.front();
  compiler::Target target = parse_targets({name}).front();
  if (name == "cpu") target.machine.isa = runtime::host_isa();
  if (name == "cuda") target.machine.sm = kHopper;
  if (needed != Device::Cpu && target.machine.device != needed)
    throw UsageError(fmt::format("--show {} needs a {} target", options.stage, usual));
  return target;
}

void explain_choice(const Options& options) {
  if (!options.targets.empty() || !options.stage.empty() || !options.page.empty())
    throw UsageError("--device auto does not go with --target, --show or --html");
  Callee callee(options);
  runtime::Instance instance;
  fmt::print("{}", callee.explain_choice(callee.read_arguments(instance)));
}

}  // namespace

void explain(const Options& options) {
  if (options.device == kAutomatic) return explain_choice(options);
  if (!options.arguments.empty())
    throw UsageError(
        fmt::format("'{}' is not expected: explain takes types from --args, and arguments only with --device auto",
                    options.arguments[0]));
  std::optional<compiler::Stage> stage;
  if (!options.stage.empty()) stage = parse_stage(options.stage);
  const compiler::Target target = target_of(options, stage);
  if (!options.page.empty() && !has_extension(options.page.native(), ".html"))
    throw UsageError(fmt::format("the name of a page ends in .html, unlike '{}'", options.page.string()));
  lang::Library library(options.folders);
  compiler::Entry entry = load_entry(library, options.inputs.front(), options.nargout);
  entry.inputs = compiler::with_long_extents(entry.inputs, Layout::ColumnMajor);
  try {
    print_warnings(compiler::build_graph(entry).warnings);
  } catch (const lang::NeedsConstantArguments& need) {
    throw compiler::with_advice(entry, need);
  }
  if (!options.page.empty()) return format::replace_file(options.page, compiler::explain_as_page(entry, target));
  fmt::print("{}", stage ? compiler::show(entry, target, *stage) : compiler::explain(entry, target, options.as_json));
}

}  // namespace matfuse::cli
