#include "format/routines.hpp"
#include "plan/cost.hpp"
#include "plan/mask_listing.hpp"
#include "plan/merge_sort.hpp"
#include "plan/passes.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// None if the host is to make the call.
Region kernels_for(Function& function, const LibraryCall& call, int site, const Machine& machine) {
  if (call.arrays.empty() || element_count(call.arrays[0])->range.high <= kMostOnHost) return {};
  switch (call.routine) {
    case abi::Routine::Find: return kernels_for_find(function, call, site, machine);
    case abi::Routine::Sort: return kernels_for_sort(function, call, site);
    case abi::Routine::Select: return kernels_for_select(function, call, site);
    default: return {};
  }
}

void replace_calls(Function& function, Region& region, const Machine& machine) {
  for (auto at = region.begin(); at != region.end();) {
    const auto* call = at->is_on_host ? nullptr : at->as<LibraryCall>();
    if (Region kernels = call != nullptr ? kernels_for(function, *call, at->site, machine) : Region();
        !kernels.empty()) {
      region.splice(at, kernels);
      at = region.erase(at);
      continue;
    }
    if (!at->is_on_host && holds_host_code(*at))
      for_each_region(*at, [&](Region& inner) { replace_calls(function, inner, machine); });
    ++at;
  }
}

}  // namespace

void write_routines_as_kernels(Function& function, const Machine& machine) {
  if (machine.is_gpu()) replace_calls(function, function.body, machine);
}

}  // namespace matfuse::plan
