#include "runtime/cuda/downloads.hpp"

#include <cstring>

#include "runtime/cuda/api.hpp"
#include "runtime/cuda/spares.hpp"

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

void Downloads::run() const {
  static Spares pinned;
  if (count_ == 0) return;
  Cuda& cuda = Cuda::get();
  void* staging = pinned.take();
  if (staging == nullptr) cuda.api().allocate_pinned(&staging, pieces_.size() * kLargest, 0);
  const auto place = [&](std::size_t i) { return static_cast<char*>(staging) + i * kLargest; };
  void* kernel = copy_kernel(cuda.api());
  for (std::size_t i = 0; i < count_; ++i)
    cuda.start_download(place(i), pieces_[i].device, pieces_[i].bytes, stream_, kernel);
  cuda.wait(stream_);
  for (std::size_t i = 0; i < count_; ++i) std::memcpy(pieces_[i].host, place(i), pieces_[i].bytes);
  if (!pinned.give(staging)) cuda.api().release_pinned(staging);
}

}  // namespace matfuse::runtime
