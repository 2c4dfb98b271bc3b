#include "taichi/memory.hpp"

#include "taichi/runtime.hpp"

namespace matfuse::taichi {
namespace {

Held<Memory> hold_memory(TiRuntime runtime, TiMemory memory) {
  return hold_from<Memory>(runtime, memory, HandleKind::Buffer, "memory");
}

TiMemory add_memory(TiRuntime runtime, Runtime& owner, std::shared_ptr<void> data, std::size_t size) {
  std::unique_ptr<Memory> memory(new Memory{runtime, std::move(data), size});
  const std::lock_guard lock(owner.mutex);
  return *owner.memories.insert(runtime::new_handle<TiMemory>(HandleKind::Buffer, std::move(memory))).first;
}

Held<Runtime> hold_for_interop(TiRuntime runtime, mf_device device) {
  Held<Runtime> object = hold(runtime);
  if (object->device != device) throw Failure(TI_ERROR_INVALID_INTEROP, "the runtime is for another arch");
  return object;
}

TiMemory import_memory(TiRuntime runtime, mf_device device, void* data, std::size_t size) {
  return guarded([&] {
    const Held<Runtime> owner = hold_for_interop(runtime, device);
    return add_memory(runtime, *owner, {std::shared_ptr<void>(), required(data, "the pointer")}, size);
  });
}

void export_memory(TiRuntime runtime, mf_device device, TiMemory memory, TiCpuMemoryInteropInfo* info) {
  guarded([&] {
    hold_for_interop(runtime, device);
    const Held<Memory> object = hold_memory(runtime, memory);
    *required(info, "interop_info") = {object->data.get(), object->size};
  });
}

char* start_of(const TiMemorySlice& slice, const Memory& memory) {
  if (slice.offset > memory.size || slice.size > memory.size - slice.offset) {
    throw Failure(TI_ERROR_ARGUMENT_OUT_OF_RANGE, "a slice of " + std::to_string(slice.size) + " bytes at " +
                                                      std::to_string(slice.offset) + " does not lie in memory of " +
                                                      std::to_string(memory.size));
  }
  return static_cast<char*>(memory.data.get()) + slice.offset;
}

void move_bytes(MemorySpace& space, char* to, const char* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (to >= from + bytes || from >= to + bytes) return space.copy(to, from, bytes);
  const std::shared_ptr<void> between = space.allocate(bytes);
  space.copy(between.get(), from, bytes);
  space.copy(to, between.get(), bytes);
}

}  // namespace

Held<Memory> hold_unmapped(TiRuntime runtime, TiMemory memory) {
  Held<Memory> object = hold_memory(runtime, memory);
  if (object->is_staged) throw Failure(TI_ERROR_INVALID_STATE, "memory must be unmapped before the device uses it");
  return object;
}

}  // namespace matfuse::taichi

using namespace matfuse;          // NOLINT(google-build-using-namespace)
using namespace matfuse::taichi;  // NOLINT(google-build-using-namespace)

TiMemory ti_allocate_memory(TiRuntime runtime, const TiMemoryAllocateInfo* info) {
  return guarded([&] {
    const Held<Runtime> owner = hold(runtime);
    const std::size_t size = required(info, "allocate_info")->size;
    return add_memory(runtime, *owner, owner->space.allocate(size), size);
  });
}

void ti_free_memory(TiRuntime runtime, TiMemory memory) {
  guarded([&] {
    const Held<Runtime> owner = hold(runtime);
    const Held<Memory> object = hold_memory(runtime, memory);
    const std::lock_guard lock(owner->mutex);
    owner->memories.erase(memory);
    runtime::destroy_handle(memory, HandleKind::Buffer);
  });
}

void* ti_map_memory(TiRuntime runtime, TiMemory memory) {
  return guarded([&] {
    const Held<Runtime> owner = hold(runtime);
    const Held<Memory> object = hold_memory(runtime, memory);
    if (owner->device == MF_CPU) return object->data.get();
    const std::lock_guard lock(owner->mutex);
    if (!object->is_staged) {
      std::shared_ptr<void> staging = host_memory().allocate(object->size);
      owner->space.download(staging.get(), object->data.get(), object->size);
      object->staging = std::move(staging);
      object->is_staged = true;
    }
    return object->staging.get();
  });
}

void ti_unmap_memory(TiRuntime runtime, TiMemory memory) {
  guarded([&] {
    const Held<Runtime> owner = hold(runtime);
    const Held<Memory> object = hold_memory(runtime, memory);
    const std::lock_guard lock(owner->mutex);
    if (!object->is_staged) return;
    owner->space.upload(object->data.get(), object->staging.get(), object->size);
    object->staging = nullptr;
    object->is_staged = false;
  });
}

void ti_copy_memory_device_to_device(TiRuntime runtime, const TiMemorySlice* to, const TiMemorySlice* from) {
  guarded([&] {
    const Held<Runtime> owner = hold(runtime);
    const Held<Memory> destination = hold_unmapped(runtime, required(to, "dst_memory")->memory);
    const Held<Memory> source = hold_unmapped(runtime, required(from, "src_memory")->memory);
    if (to->size != from->size) {
      throw Failure(TI_ERROR_INVALID_ARGUMENT,
                    "cannot copy " + std::to_string(from->size) + " bytes to a slice of " + std::to_string(to->size));
    }
    move_bytes(owner->space, start_of(*to, *destination), start_of(*from, *source), to->size);
  });
}

TiMemory ti_import_cpu_memory(TiRuntime runtime, void* data, size_t size) {
  return import_memory(runtime, MF_CPU, data, size);
}

TiMemory ti_import_cuda_memory(TiRuntime runtime, void* data, size_t size) {
  return import_memory(runtime, MF_CUDA, data, size);
}

void ti_export_cpu_memory(TiRuntime runtime, TiMemory memory, TiCpuMemoryInteropInfo* info) {
  export_memory(runtime, MF_CPU, memory, info);
}

void ti_export_cuda_memory(TiRuntime runtime, TiMemory memory, TiCudaMemoryInteropInfo* info) {
  export_memory(runtime, MF_CUDA, memory, info);
}
