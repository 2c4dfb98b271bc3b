#include "compiler/pipeline.hpp"

#include <algorithm>

#include <future>
#include "format/routines.hpp"
#include "graph/inductions.hpp"
#include "graph/passes.hpp"
#include "graph/traverse.hpp"
#include "loop/lower.hpp"
#include "plan/device_scalars.hpp"
#include "plan/tensor_maps.hpp"

namespace matfuse::compiler {
namespace {

void finish_pass(graph::Function& function, std::string_view name) {
  graph::remove_dead_code(function);
  graph::verify(function, name);
}

}  // namespace

graph::Function build_graph(const Entry& entry) {
  graph::Function function = lang::lower(entry.library, entry.function, entry.inputs, entry.nargout);
  finish_pass(function, "lowering");
  return function;
}

std::vector<plan::Refusal> plan_kernels(graph::Function& function, const plan::Machine& machine) {
  plan::select_under_masks(function);
  finish_pass(function, "select_under_masks");
  plan::share_equals(function);
  finish_pass(function, "share_equals");
  plan::interleave_transforms(function, machine);
  finish_pass(function, "interleave_transforms");
  plan::assign_layouts(function, machine);
  finish_pass(function, "assign_layouts");

  std::vector<plan::Refusal> refusals = plan::fuse(function, machine);
  finish_pass(function, "fuse");
  plan::skip_library_copies(function, machine);
  finish_pass(function, "skip_library_copies");

  plan::unroll_windows(function);
  finish_pass(function, "unroll_windows");
  plan::narrow_exact_arithmetic(function, machine);
  finish_pass(function, "narrow_exact_arithmetic");

  plan::split_totals(function);
  finish_pass(function, "split_totals");
  plan::reduce_in_memory_order(function);
  finish_pass(function, "reduce_in_memory_order");

  plan::separate_overlaps(function);
  finish_pass(function, "separate_overlaps");

  graph::remove_inductions(function);
  finish_pass(function, "remove_inductions");
  plan::hoist_checks(function);
  finish_pass(function, "hoist_checks");
  plan::write_stencils_as_maps(function, machine);
  finish_pass(function, "write_stencils_as_maps");
  plan::fuse_loops(function);
  finish_pass(function, "fuse_loops");
  plan::prove_indices(function);
  finish_pass(function, "prove_indices");
  plan::fuse_scans(function, machine);
  finish_pass(function, "fuse_scans");
  plan::separate_scratch(function);
  finish_pass(function, "separate_scratch");
  plan::count_in_doubles(function, machine);
  finish_pass(function, "count_in_doubles");
  plan::place_library_loops(function, machine);
  finish_pass(function, "place_library_loops");
  plan::parallelize_loops(function, machine);
  finish_pass(function, "parallelize_loops");
  plan::sink_fills(function);
  finish_pass(function, "sink_fills");
  plan::tile_view_products(function, machine);
  finish_pass(function, "tile_view_products");
  plan::map_tensors_as_asked(function, machine);
  finish_pass(function, "map_tensors_as_asked");
  plan::fuse_stencils(function, machine);
  finish_pass(function, "fuse_stencils");
  plan::fuse_slices(function, machine);
  finish_pass(function, "fuse_slices");

  plan::map_other_tensors(function, machine);
  finish_pass(function, "map_other_tensors");
  plan::write_routines_as_kernels(function, machine);
  finish_pass(function, "write_routines_as_kernels");
  plan::form_kernels(function, machine);
  finish_pass(function, "form_kernels");
  plan::keep_scalars_on_device(function, machine);
  finish_pass(function, "keep_scalars_on_device");

  plan::forward_stores(function);
  finish_pass(function, "forward_stores");
  plan::carry_repeated_work(function);
  finish_pass(function, "carry_repeated_work");

  plan::flatten_accesses(function);
  finish_pass(function, "flatten_accesses");
  return refusals;
}

format::Variant generate_code(graph::Function& function, const Target& target) {
  plan_kernels(function, target.machine);
  loop::Program program = loop::lower(function, target.machine);
  const bool has_ptx = target.machine.device == Device::Cuda && !program.device.empty();
  std::future<std::string> ptx = std::async(has_ptx ? std::launch::async : std::launch::deferred, [&] {
    return has_ptx ? target::compile_ptx(program.device, target.machine.sm) : "";
  });
  format::Shaders shaders;
  if (target.machine.device == Device::Vulkan) shaders = target::compile_spirv(program, target.machine.warp_size);
  target::Image image = target::compile_host(program.host, target.machine.isa);

  format::Variant variant{.device = target.machine.device,
                          .isa = target.machine.isa,
                          .code = std::move(image.bytes),
                          .import_count = abi::kImportNames.size(),
                          .entry_offset = image.entry_offset,
                          .ptx = ptx.get(),
                          .device_kernels = std::move(program.device_kernels),
                          .has_device_checks = program.has_device_checks,
                          .uses_state = program.uses_state,
                          .sites = std::move(program.sites),
                          .sm = target.machine.device == Device::Cuda ? target.machine.sm : 0,
                          .shaders = std::move(shaders)};
  for (const graph::Parameter& parameter : function.parameters) {
    if (parameter.successor) variant.owned.push_back(std::ssize(variant.arguments));
    variant.arguments.push_back({"", parameter.type});
  }
  return variant;
}

std::vector<std::string> libraries_used(graph::Function& function, const plan::Machine& machine) {
  bool uses_blas = false;
  bool only_multiplies = true;
  graph::for_each_statement(function.body, [&](graph::Statement& statement) {
    const auto* call = statement.as<graph::LibraryCall>();
    if (call == nullptr || abi::info(call->routine).library.empty()) return;
    uses_blas = true;
    only_multiplies &= call->routine == abi::Routine::Multiply;
  });
  if (!uses_blas) return {};
  return {std::string(only_multiplies && machine.device == Device::Cuda ? abi::kDeviceBlas : abi::kHostBlas)};
}

}  // namespace matfuse::compiler
