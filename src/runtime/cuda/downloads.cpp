#include "runtime/gpu/downloads.hpp"

#include <cstring>

#include "runtime/cuda/api.hpp"
#include "runtime/gpu/spares.hpp"

namespace matfuse::runtime {

namespace {

// Each thread copies a byte.
constexpr const char* kCopyKernel = R"(.version 7.0
.target sm_75
.address_size 64
.visible .entry copy_bytes(.param .u64 to, .param .u64 from)
{
.reg .b16 %rs<2>;
.reg .b32 %r<2>;
.reg .b64 %rd<6>;
ld.param.u64 %rd1, [to];
ld.param.u64 %rd2, [from];
mov.u32 %r1, %tid.x;
cvt.u64.u32 %rd3, %r1;
add.s64 %rd4, %rd1, %rd3;
add.s64 %rd5, %rd2, %rd3;
ld.u8 %rs1, [%rd5];
st.u8 [%rd4], %rs1;
ret;
}
)";

// A kernel that writes to the host's memory is done sooner than the copy engine is, but it must first be compiled.
// So this is null until there have been enough downloads to pay for that.
void* copy_kernel(const Cuda::Api& api) {
  constexpr int kDownloadsBefore = 32;
  static std::atomic<int> downloads = 0;
  if (downloads < kDownloadsBefore) return ++downloads, nullptr;
  static void* const kKernel = [&] {
    void* module = nullptr;
    void* function = nullptr;
    if (api.load_module.unchecked(&module, kCopyKernel) == 0)
      api.get_function.unchecked(&function, module, "copy_bytes");
    return function;
  }();
  return kKernel;
}

}  // namespace

void Cuda::read_small(std::span<const Piece> pieces, Stream stream) {
  static Spares pinned;
  void* staging = pinned.take();
  if (staging == nullptr) api_->allocate_pinned(&staging, Downloads::kMost * Downloads::kLargest, 0);
  const auto place = [&](std::size_t i) { return static_cast<char*>(staging) + i * Downloads::kLargest; };
  void* kernel = copy_kernel(*api_);
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    Piece staged{place(i), pieces[i].device, pieces[i].bytes};
    std::array<void*, 2> arguments{static_cast<void*>(&staged.host), static_cast<void*>(&staged.device)};
    kernel != nullptr
        ? api_->launch(kernel, 1, 1, 1, static_cast<unsigned>(staged.bytes), 1, 1, 0, stream, arguments.data(), nullptr)
        : api_->download(staged.host, staged.device, staged.bytes, stream);
  }
  finish(stream);
  for (std::size_t i = 0; i < pieces.size(); ++i) std::memcpy(pieces[i].host, place(i), pieces[i].bytes);
  if (!pinned.give(staging)) api_->release_pinned(staging);
}

}  // namespace matfuse::runtime
