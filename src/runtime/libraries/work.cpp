#include "runtime/libraries/work.hpp"

#include <atomic>
#include <exception>

namespace matfuse::runtime {

ScratchBytes::ScratchBytes(std::size_t bytes) : block_(allocate_host(bytes)) {}

[[gnu::noinline]] ScratchBytes::~ScratchBytes() { release_host(block_); }

[[gnu::noinline]] void share_runs(std::int64_t count, double work, const void* body,
                                  void (*call)(const void* body, std::int64_t begin, std::int64_t end)) {
  struct Job {
    const void* body;
    decltype(call) run;
    std::atomic_flag has_failed{};
    std::exception_ptr failure{};
  } job{body, call};
  const auto kernel = [](void* context, const std::uint64_t*, std::int64_t begin, std::int64_t end, void*) {
    Job& job = *static_cast<Job*>(context);
    try {
      job.run(job.body, begin, end);
    } catch (...) {
      if (!job.has_failed.test_and_set()) job.failure = std::current_exception();
    }
  };
  run_tiles({kernel, &job, nullptr, count, work, 0});
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace matfuse::runtime
