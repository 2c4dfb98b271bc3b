#include "format/routines.hpp"
#include "plan/costs/cost.hpp"
#include "plan/gpu/mask_listing.hpp"
#include "plan/gpu/merge_sort.hpp"
#include "plan/gpu/ordered_stores.hpp"
#include "plan/passes.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// None if it is for the host.
Region kernels_for(Function& function, const Statement& statement, const Machine& machine) {
  const int site = statement.site;
  if (const auto* map = statement.as<Map>();
      map != nullptr && machine.device == Device::Cuda && is_large_ordered_store(*map))
    return kernels_for_ordered_store(function, *map, site);
  if (statement.as<LibraryCall>() == nullptr) return {};
  const LibraryCall& call = *statement.as<LibraryCall>();
  if (call.arrays.empty() || element_count(call.arrays[0])->range.high <= kMostOnHost) return {};
  switch (call.routine) {
    case abi::Routine::Find: return kernels_for_find(function, call, site, machine);
    case abi::Routine::Sort: return kernels_for_sort(function, call, site, machine);
    case abi::Routine::Select: return kernels_for_select(function, call, site, machine);
    default: return {};
  }
}

void replace_in(Function& function, Region& region, const Machine& machine) {
  for (auto at = region.begin(); at != region.end();) {
    if (Region kernels = at->is_on_host ? Region() : kernels_for(function, *at, machine); !kernels.empty()) {
      region.splice(at, kernels);
      at = region.erase(at);
      continue;
    }
    if (!at->is_on_host && holds_host_code(*at))
      for_each_region(*at, [&](Region& inner) { replace_in(function, inner, machine); });
    ++at;
  }
}

}  // namespace

void write_routines_as_kernels(Function& function, const Machine& machine) {
  if (machine.is_gpu()) replace_in(function, function.body, machine);
}

}  // namespace matfuse::plan
