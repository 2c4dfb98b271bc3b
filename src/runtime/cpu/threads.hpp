#pragma once

#include "format/abi.hpp"

namespace matfuse::runtime {

struct CpuJob {
  abi::CpuKernel kernel;
  void* launch;
  const std::uint64_t* captures;
  std::int64_t tiles;
  double work;  ///< In simple instructions.
  std::size_t scratch_bytes;
};

/// Runs every tile, on all the cores that the process may use (or MATFUSE_THREADS) if the work is worth it.
void run_tiles(const CpuJob& job);

/// memcpy, on all the cores if it is long.
void copy_bytes(void* to, const void* from, std::size_t count);

inline constexpr int kMostThreads = 1024;
/// The caller's counts too. Setting 0 gives one for each core, or MATFUSE_THREADS.
int thread_count();
void set_thread_count(int count);

/// How many threads a job would get now: 1 inside another job.
std::int64_t free_threads();

/// Has the workers sleep until the next job, since a library is about to use the cores.
void rest_threads();

}  // namespace matfuse::runtime
