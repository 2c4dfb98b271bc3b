// The GPU's schedules for kernels that loops have become. Each gives the host's call, as those in schedules.hpp do.
#pragma once

#include "loop/gpu/gpu_emitter.hpp"

namespace matfuse::loop {

/// For a kernel that plan::is_scan.
Value launch_scan_on_gpu(const Launcher& launcher, Value launch, graph::Kernel& kernel, const plan::Machine& machine);

/// Whether the items add to copies in shared memory, or each to a patch of a result, or raise its elements.
bool is_scatter(graph::Kernel& kernel);
Value launch_scatter_on_gpu(const Launcher& launcher, Value launch, graph::Kernel& kernel,
                            const plan::Machine& machine);

/// A logical lies in memory as a byte.
inline Element stored_type(Expr array) { return array.type() == Element::Bool ? Element::U8 : array.type(); }

/// Whether a dense array has an element at that offset.
inline Value is_inside(Emitter& emitter, Expr array, Value offset) {
  return bitcast(Element::U64, offset) < bitcast(Element::U64, emitter.emit(graph::element_count(array)));
}

/// The element as it is stored. The thread need not wait for it until it is used.
inline Value load_if(GpuEmitter& emitter, Value is_wanted, Expr array, Value offset) {
  Builder& b = emitter.builder();
  return b.emit(Opcode::Load, {stored_type(array)},
                {b.address(emitter.address_of(array), offset, size_of(array.type())), is_wanted});
}

}  // namespace matfuse::loop
