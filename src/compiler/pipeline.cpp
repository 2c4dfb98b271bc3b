#include "compiler/pipeline.hpp"

#include <algorithm>
#include <cstdlib>
#include <future>

#include "format/routines.hpp"
#include "graph/inductions.hpp"
#include "graph/passes.hpp"
#include "graph/traverse.hpp"
#include "loop/lower.hpp"
#include "plan/gpu/device_scalars.hpp"
#include "plan/gpu/tensor_maps.hpp"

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

bool is_fusion_on() {
  const char* setting = std::getenv("MATFUSE_FUSION");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  return setting == nullptr || std::string_view(setting) != "0";
}

std::vector<plan::Refusal> plan_kernels(graph::Function& function, const plan::Machine& machine) {
  const auto run = [&](std::string_view name, auto pass) {
    if constexpr (std::is_invocable_v<decltype(pass), graph::Function&>)
      pass(function);
    else
      pass(function, machine);
    finish_pass(function, name);
  };
  const auto run_if_fusing = [&](std::string_view name, auto pass) {
    if (is_fusion_on()) run(name, pass);
  };
  std::vector<plan::Refusal> refusals;

  run_if_fusing("select_under_masks", plan::select_under_masks);
  run("share_equals", plan::share_equals);
  run("interleave_transforms", plan::interleave_transforms);
  run("assign_layouts", plan::assign_layouts);

  run_if_fusing("fuse", [&](graph::Function& fused) { refusals = plan::fuse(fused, machine); });
  run("skip_library_copies", plan::skip_library_copies);
  run("unroll_windows", plan::unroll_windows);
  run("narrow_exact_arithmetic", plan::narrow_exact_arithmetic);
  run("split_totals", plan::split_totals);
  run("reduce_in_memory_order", plan::reduce_in_memory_order);
  run("separate_overlaps", plan::separate_overlaps);

  run("remove_inductions", graph::remove_inductions);
  run("hoist_checks", plan::hoist_checks);
  run_if_fusing("write_stencils_as_maps", plan::write_stencils_as_maps);
  run_if_fusing("fuse_loops", plan::fuse_loops);
  run("prove_indices", plan::prove_indices);
  run_if_fusing("fuse_scans", plan::fuse_scans);
  run("separate_scratch", plan::separate_scratch);
  run("count_in_doubles", plan::count_in_doubles);
  run("place_library_loops", plan::place_library_loops);
  run("parallelize_loops", plan::parallelize_loops);
  run("sink_fills", plan::sink_fills);
  run("tile_view_products", plan::tile_view_products);
  run("map_tensors_as_asked", plan::map_tensors_as_asked);
  run_if_fusing("fuse_stencils", plan::fuse_stencils);
  run_if_fusing("fuse_slices", plan::fuse_slices);

  run("map_other_tensors", plan::map_other_tensors);
  run("write_routines_as_kernels", plan::write_routines_as_kernels);
  run("form_kernels", plan::form_kernels);
  run("keep_scalars_on_device", plan::keep_scalars_on_device);

  run("forward_stores", plan::forward_stores);
  run("carry_repeated_work", plan::carry_repeated_work);
  run("flatten_accesses", plan::flatten_accesses);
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
  if (target.machine.device == Device::Vulkan) shaders = target::compile_spirv(program, target.machine);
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
                          .sm = target.machine.is_gpu() ? target.machine.sm : 0,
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
    only_multiplies &= is_product(call->routine);
  });
  if (!uses_blas) return {};
  return {std::string(only_multiplies && machine.device == Device::Cuda ? abi::kDeviceBlas : abi::kHostBlas)};
}

}  // namespace matfuse::compiler
