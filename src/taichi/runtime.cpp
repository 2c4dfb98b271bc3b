#include "taichi/runtime.hpp"

#include <algorithm>

namespace matfuse::taichi {
namespace {

constexpr std::uint32_t kVersion = 1'007'004;

mf_runtime open(mf_device device) {
  mf_runtime opened = nullptr;
  check(mf_runtime_create(device, &opened), TI_ERROR_NOT_SUPPORTED);
  return opened;
}

bool is_available(const Backend& backend) {
  mf_runtime opened = nullptr;
  return mf_runtime_create(backend.device, &opened) == MF_OK && mf_runtime_destroy(opened) == MF_OK;
}

// Fills what room the caller has, and says how much it needs.
template <class T>
void give_list(const std::vector<T>& list, std::uint32_t& count, T* room) {
  if (room != nullptr) std::copy_n(list.begin(), std::min<std::size_t>(count, list.size()), room);
  count = static_cast<std::uint32_t>(list.size());
}

}  // namespace

Runtime::Runtime(const Backend& backend)
    : owned_(open(backend.device), mf_runtime_destroy), device(backend.device), space(backend.memory()) {}

Runtime::~Runtime() {
  for (TiMemory memory : memories) runtime::destroy_handle(memory, HandleKind::Buffer);
}

void Runtime::follow_stream() {
  void* const stream = space.stream();
  if (stream == stream_) return;
  check(mf_runtime_set_stream(get(), stream));
  stream_ = stream;
}

}  // namespace matfuse::taichi

using namespace matfuse;          // NOLINT(google-build-using-namespace)
using namespace matfuse::taichi;  // NOLINT(google-build-using-namespace)

uint32_t ti_get_version(void) { return kVersion; }

void ti_get_available_archs(uint32_t* count, TiArch* archs) {
  if (count == nullptr) return;
  guarded([&] {
    std::vector<TiArch> available;
    for (const Backend& backend : backends()) {
      if (is_available(backend)) available.push_back(backend.arch);
    }
    give_list(available, *count, archs);
  });
}

TiRuntime ti_create_runtime(TiArch arch, uint32_t device_index) {
  return guarded([&] {
    const auto backend = std::ranges::find(backends(), arch, &Backend::arch);
    if (backend == backends().end())
      throw Failure(TI_ERROR_NOT_SUPPORTED, "arch " + std::to_string(arch) + " is not supported");
    if (device_index != 0) throw Failure(TI_ERROR_NOT_SUPPORTED, "only device 0 is supported");
    return runtime::new_handle<TiRuntime>(HandleKind::Runtime, std::make_unique<Runtime>(*backend));
  });
}

void ti_destroy_runtime(TiRuntime runtime) {
  guarded([&] {
    const Held<Runtime> object = hold(runtime);
    runtime::destroy_handle(runtime, HandleKind::Runtime);
  });
}

void ti_set_runtime_capabilities_ext(TiRuntime runtime, uint32_t count, const TiCapabilityLevelInfo* levels) {
  guarded([&] {
    const Held<Runtime> object = hold(runtime);
    const std::span given = required(levels, count, "capabilities");
    const std::lock_guard lock(object->mutex);
    object->capabilities.assign(given.begin(), given.end());
  });
}

void ti_get_runtime_capabilities(TiRuntime runtime, uint32_t* count, TiCapabilityLevelInfo* levels) {
  guarded([&] {
    const Held<Runtime> object = hold(runtime);
    const std::lock_guard lock(object->mutex);
    if (count != nullptr) give_list(object->capabilities, *count, levels);
  });
}

// Every launch has been submitted by the time that it returns.
void ti_flush(TiRuntime runtime) {
  guarded([&] { hold(runtime); });
}

void ti_wait(TiRuntime runtime) {
  guarded([&] { hold(runtime)->space.wait(); });
}
