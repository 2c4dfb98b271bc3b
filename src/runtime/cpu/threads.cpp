#include "runtime/cpu/threads.hpp"

#include <algorithm>
#include <cstring>

#include <matfuse/error.hpp>
#include "runtime/cpu/instructions.hpp"
#include "runtime/cpu/thread_pool.hpp"

namespace matfuse::runtime {

void copy_bytes(void* to, const void* from, std::size_t count) {
  constexpr std::int64_t kTile = 1 << 14;
  if (count <= 16 * kTile) return static_cast<void>(std::memcpy(to, from, count));
  struct Copy {
    char* to;
    const char* from;
    std::int64_t count;
  } copy{static_cast<char*>(to), static_cast<const char*>(from), static_cast<std::int64_t>(count)};
  const abi::CpuKernel run = [](void* context, const std::uint64_t*, std::int64_t begin, std::int64_t end, void*) {
    const Copy& job = *static_cast<Copy*>(context);
    std::memcpy(job.to + begin * kTile, job.from + begin * kTile, std::min(end * kTile, job.count) - begin * kTile);
  };
  run_tiles({run, &copy, nullptr, (copy.count + kTile - 1) / kTile, static_cast<double>(count), 0});
}

int thread_count() { return ThreadPool::instance().threads(); }

void set_thread_count(int count) {
  if (count < 0 || count > kMostThreads) throw Error("the number of threads must be from 0 to 1024");
  ThreadPool::resize(count);
}

std::int64_t free_threads() { return ThreadPool::instance().free_threads(); }

void rest_threads() { ThreadPool::instance().rest(); }

void run_tiles(const CpuJob& job) {
  if (job.tiles == 0) return;
  void* scratch = thread_scratch(job.scratch_bytes);
  if (job.work < ThreadPool::kSmallestShared) return job.kernel(job.launch, job.captures, 0, job.tiles, scratch);
  if (job.tiles > 1 && ThreadPool::instance().try_run(job, scratch)) return;
  job.kernel(job.launch, job.captures, 0, job.tiles, scratch);
  finish_streaming_stores();
}

}  // namespace matfuse::runtime
