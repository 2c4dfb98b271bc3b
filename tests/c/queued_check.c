/* Queues a launch of `pick` whose index is out of range, and prints what the wait says. Then it launches a good one. */
#include <matfuse/matfuse.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  const int64_t count = 3;
  double x[] = {10, 20, 30};
  double k[] = {3, 4, 1};
  double y[3];
  mf_runtime runtime = NULL;
  mf_module module = NULL;
  mf_kernel pick = NULL;
  if (argc != 3 ||
      mf_runtime_create(strcmp(argv[2], "cuda") == 0     ? MF_CUDA
                        : strcmp(argv[2], "vulkan") == 0 ? MF_VULKAN
                                                         : MF_CPU,
                        &runtime) ||
      mf_module_load(runtime, argv[1], &module) || mf_module_kernel(module, "pick", &pick))
    return puts(mf_last_error()), 1;

  const mf_array arguments[] = {mf_dense(x, MF_DOUBLE, 1, &count), mf_dense(k, MF_DOUBLE, 1, &count)};
  mf_array result = mf_dense(y, MF_DOUBLE, 1, &count);
  if (mf_launch_async(pick, arguments, 2, &result, 1) != MF_OK || mf_wait(runtime) != MF_ERROR) return 1;
  puts(mf_last_error());

  k[1] = 2;
  if (mf_launch_async(pick, arguments, 2, &result, 1) || mf_wait(runtime)) return puts(mf_last_error()), 1;
  printf("%g %g %g\n", y[0], y[1], y[2]);
  return 0;
}
