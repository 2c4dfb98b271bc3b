#include "taichi/module.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "format/file.hpp"
#include "format/module.hpp"
#include "taichi/runtime.hpp"

namespace matfuse::taichi {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFileInFolder = "module.mfm";
/// Whatever Taichi saves has at least one of these files.
constexpr std::array kTaichiFiles{"__content__", "metadata.json", "metadata.tcb"};

template <class Named>
auto find_named(std::span<const Named> all, std::string_view name) {
  return std::ranges::find_if(all, [&](const Named& one) { return one.name == name; });
}

class Module {
 public:
  Module(TiRuntime runtime, mf_module loaded) : runtime_(runtime), loaded_(loaded, mf_module_destroy) {}
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() {
    for (const auto& [key, handle] : issued_) {
      if (handle != nullptr) runtime::destroy_handle(handle, key.first);
    }
  }

  /// The same for each call.
  void* handle_for(HandleKind kind, const char* name) {
    std::unique_ptr<EntryPoint> found = find(kind, required(name, "name"));
    const std::lock_guard lock(mutex_);
    void*& handle = issued_[{kind, &found->entry}];
    if (handle == nullptr) handle = runtime::new_handle<void*>(kind, std::move(found));
    return handle;
  }

 private:
  std::unique_ptr<EntryPoint> find(HandleKind kind, const char* name) const {
    mf_kernel kernel = nullptr;
    mf_graph graph = nullptr;
    check(kind == HandleKind::Kernel ? mf_module_kernel(loaded_.get(), name, &kernel)
                                     : mf_module_graph(loaded_.get(), name, &graph),
          TI_ERROR_NAME_NOT_FOUND);
    const mf_entry* entries = nullptr;
    std::size_t count = 0;
    check(mf_module_entries(loaded_.get(), &entries, &count));
    const mf_entry& entry = *find_named(std::span(entries, count), name);

    std::unique_ptr<EntryPoint> point(new EntryPoint{runtime_, loaded_, entry, kernel, graph});
    const std::span parameters(entry.parameters, entry.parameter_count);
    for (const mf_parameter& result : std::span(entry.results, entry.result_count)) {
      const auto namesake = find_named(parameters, result.name);
      point->homes.push_back(namesake != parameters.end() ? namesake - parameters.begin() : point->argument_count++);
    }
    return point;
  }

  TiRuntime runtime_;
  std::shared_ptr<mf_module_t> loaded_;
  std::mutex mutex_;
  std::map<std::pair<HandleKind, const mf_entry*>, void*> issued_;
};

Held<Module> hold_module(TiAotModule module) { return {module, HandleKind::Module, "aot_module"}; }

TiAotModule add_module(TiRuntime runtime, mf_module loaded) {
  return runtime::new_handle<TiAotModule>(HandleKind::Module, std::make_unique<Module>(runtime, loaded));
}

Failure saved_by_taichi(const std::string& origin) {
  return {TI_ERROR_INCOMPATIBLE_MODULE,
          origin +
              ": this module was saved by Taichi, and this library runs those of matfuse. Write its kernels as .m "
              "functions and export them with `matfuse build FILE.m --args TYPES --target cpu,cuda -o module.mfm`"};
}

// A whole zip file has the record that ends its directory.
bool is_taichi_archive(std::string_view bytes) {
  const auto has = [&](const char* text) { return bytes.rfind(text) != std::string_view::npos; };
  return bytes.starts_with("PK\3\4") && has("PK\5\6") && std::ranges::any_of(kTaichiFiles, has);
}

bool is_taichi_folder(const fs::path& folder) {
  std::error_code ignored;
  return std::ranges::any_of(kTaichiFiles, [&](const char* name) { return fs::exists(folder / name, ignored); });
}

// Why the runtime has just refused the bytes that `read` gives. Its status does not tell a damaged module from one for
// another device.
Failure refusal(const std::string& origin, auto read) {
  try {
    const auto bytes = read();
    if (is_taichi_archive(bytes)) return saved_by_taichi(origin);
    format::read_module(bytes, origin);
  } catch (const Error&) {
    return runtime_failure(TI_ERROR_CORRUPTED_DATA);
  }
  return runtime_failure(TI_ERROR_INCOMPATIBLE_MODULE);
}

}  // namespace
}  // namespace matfuse::taichi

using namespace matfuse;          // NOLINT(google-build-using-namespace)
using namespace matfuse::taichi;  // NOLINT(google-build-using-namespace)

TiAotModule ti_load_aot_module(TiRuntime runtime, const char* path) {
  return guarded([&] {
    const Held<Runtime> owner = hold(runtime);
    fs::path file = required(path, "module_path");
    std::error_code ignored;
    if (fs::is_directory(file, ignored)) file /= kFileInFolder;
    mf_module loaded = nullptr;
    if (mf_module_load(owner->get(), file.c_str(), &loaded) == MF_OK) return add_module(runtime, loaded);
    if (!fs::exists(file, ignored) && is_taichi_folder(path)) throw saved_by_taichi(path);
    throw refusal(path, [&] { return format::read_file(file); });
  });
}

TiAotModule ti_create_aot_module(TiRuntime runtime, const void* bytes, uint64_t size) {
  return guarded([&] {
    const Held<Runtime> owner = hold(runtime);
    mf_module loaded = nullptr;
    if (mf_module_load_memory(owner->get(), required(bytes, "tcm"), size, &loaded) == MF_OK)
      return add_module(runtime, loaded);
    throw refusal("module in memory", [&] { return std::string_view(static_cast<const char*>(bytes), size); });
  });
}

void ti_destroy_aot_module(TiAotModule module) {
  guarded([&] {
    const Held<Module> object = hold_module(module);
    runtime::destroy_handle(module, HandleKind::Module);
  });
}

TiKernel ti_get_aot_module_kernel(TiAotModule module, const char* name) {
  return guarded([&] { return static_cast<TiKernel>(hold_module(module)->handle_for(HandleKind::Kernel, name)); });
}

TiComputeGraph ti_get_aot_module_compute_graph(TiAotModule module, const char* name) {
  return guarded([&] { return static_cast<TiComputeGraph>(hold_module(module)->handle_for(HandleKind::Graph, name)); });
}
