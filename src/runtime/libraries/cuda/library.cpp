#include "runtime/libraries/cuda/library.hpp"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <vector>

#include "runtime/cuda/api.hpp"

namespace matfuse::runtime::cuda {
namespace {

constexpr int kOldestCuda = 11;
constexpr int kNewestCuda = 13;
constexpr int kOpening = RTLD_LAZY | RTLD_LOCAL;

using Folders = std::vector<std::string>;

// Patterns for where pip puts the libraries that PyTorch, JAX and CuPy ask for. Any Python extension that this process
// has loaded shows where that is.
Folders wheel_folders() {
  Folders roots;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* found) {
        constexpr std::string_view kEnd = "-packages/";
        const std::string_view path = object->dlpi_name;
        const std::size_t end = path.rfind(kEnd);
        auto& known = *static_cast<Folders*>(found);
        if (end != std::string_view::npos && std::ranges::count(known, path.substr(0, end + kEnd.size())) == 0)
          known.emplace_back(path.substr(0, end + kEnd.size()));
        return 0;
      },
      &roots);
  // A command that pip has installed lies in the environment's bin.
  std::array<char, PATH_MAX> program{};
  const std::string_view path = realpath("/proc/self/exe", program.data()) != nullptr ? program.data() : "";
  roots.push_back(std::string(path.substr(0, path.rfind('/'))) + "/../lib/python3*/site-packages/");
  Folders folders;
  for (const std::string& root : roots) {
    for (const char* inside : {"nvidia/*/lib/", "torch/lib/"}) folders.push_back(root + inside);
  }
  return folders;
}

// An empty folder stands for the system's own search. Wheels come before that, since a framework that is imported
// later would get the same file, and needs its own version.
Folders search_path() {
  Folders folders = wheel_folders();
  folders.emplace_back();
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* toolkit = std::getenv(variable)) folders.push_back(std::string(toolkit) + "/lib64/");
  }
  folders.emplace_back("/usr/local/cuda/lib64/");
  return folders;
}

void* open_in(const std::string& folder, const std::string& name) {
  if (folder.empty()) return dlopen(name.c_str(), kOpening);
  glob_t found{};
  const bool exists = glob((folder + name).c_str(), 0, nullptr, &found) == 0;  // NOLINT(concurrency-mt-unsafe): no ~
  void* file = exists ? dlopen(found.gl_pathv[0], kOpening) : nullptr;
  globfree(&found);
  return file;
}

/// The first of `names` that the process has already, or else that is in the first folder with any.
void* open_any(const std::vector<std::string>& names) {
  const char* only = std::getenv("MATFUSE_CUDA_LIBRARIES");
  const bool is_told = only != nullptr && *only != '\0';
  for (const std::string& name : names) {
    if (void* file = is_told ? nullptr : dlopen(name.c_str(), kOpening | RTLD_NOLOAD)) return file;
  }
  for (const std::string& folder : is_told ? Folders{std::string(only) + "/"} : search_path()) {
    for (const std::string& name : names) {
      if (void* file = open_in(folder, name)) return file;
    }
  }
  return nullptr;
}

template <std::size_t... kPlaces>
int call_with(void* function, const std::intptr_t* words, std::index_sequence<kPlaces...> /*places*/) {
  return reinterpret_cast<int (*)(decltype(std::intptr_t{kPlaces})...)>(function)(words[kPlaces]...);
}

}  // namespace

struct Library::Kind {
  const char* name;
  const char* prefix;
  std::array<int, kNewestCuda - kOldestCuda + 1> versions;  ///< Of its file, in each release of CUDA.
  int out_of_memory;
  const char* create = nullptr;
  const char* set_stream = nullptr;
};

Library* Library::open(const Kind& kind) {
  int driver = 0;
  Cuda::get().api().library.find<int(int*)>("cuDriverGetVersion")(&driver);
  std::vector<std::string> names;
  for (int release = std::min(driver / 1000, kNewestCuda); release >= kOldestCuda; --release)
    names.push_back(std::string("lib") + kind.name + ".so." + std::to_string(kind.versions[release - kOldestCuda]));
  void* file = open_any(names);
  return file != nullptr ? new Library(kind, file) : nullptr;
}

Library* Library::blas() {
  static constexpr Kind kBlas{"cublas", "cublas", {11, 12, 13}, 3, "Create_v2", "SetStream_v2"};
  static Library* const library = open(kBlas);
  return library;
}

Library* Library::fft() {
  static constexpr Kind kFft{"cufft", "cufft", {10, 11, 12}, 2};
  static Library* const library = open(kFft);
  return library;
}

Library* Library::solver() {
  static constexpr Kind kSolver{"cusolver", "cusolverDn", {11, 11, 12}, 2, "Create", "SetStream"};
  static Library* const library = blas() != nullptr ? open(kSolver) : nullptr;
  return library;
}

int Library::try_call(const std::string& function, Words arguments, Words more) const {
  constexpr std::size_t kMostArguments = 18;
  void* address = dlsym(file_, (kind_.prefix + function).c_str());
  if (address == nullptr) throw Error(std::string("lib") + kind_.name + " has no " + kind_.prefix + function);
  std::array<std::intptr_t, kMostArguments> words{};
  std::size_t count = 0;
  for (const Words part : {arguments, more}) {
    for (const Word word : part) words.at(count++) = word.bits;
  }
  return call_with(address, words.data(), std::make_index_sequence<kMostArguments>());
}

void Library::check(int status, const std::string& function) const {
  if (status == kind_.out_of_memory) throw std::bad_alloc();
  if (status != 0) throw Error(kind_.prefix + function + " failed with status " + std::to_string(status));
}

Library::Turn::Turn(Library& library, Stream stream) : library_(library), lock_(library.mutex_) {
  if (library.kind_.create == nullptr) return;
  if (void* handle = nullptr; library.handle_ == nullptr) {
    library.call(library.kind_.create, {&handle});
    library.handle_ = handle;
  }
  library.call(library.kind_.set_stream, {library.handle_, stream});
}

}  // namespace matfuse::runtime::cuda
