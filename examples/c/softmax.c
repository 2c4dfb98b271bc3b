/* Runs a built module from C99, with libmatfuse_runtime alone. From the project's root:
 *
 *   build/bin/matfuse build examples/softmax.m --args 'single(:,:)' -o softmax.mfm
 *   cc -std=c99 examples/c/softmax.c -Iinclude -Lbuild/lib -lmatfuse_runtime -Wl,-rpath,build/lib -o softmax
 *   ./softmax softmax.mfm
 *
 * For the GPU, build with --target cpu,cuda and run `./softmax softmax.mfm cuda`. */
#include <matfuse/matfuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(mf_status status) {
  if (status == MF_OK) return;
  fprintf(stderr, "%s\n", mf_last_error());
  exit(EXIT_FAILURE);
}

static void show_softmax(mf_kernel softmax, int64_t rows, int64_t columns) {
  float* scores = malloc((size_t)(rows * columns) * sizeof(float));
  if (scores == NULL) {
    perror("malloc");
    exit(EXIT_FAILURE);
  }
  for (int64_t i = 0; i < rows * columns; ++i) scores[i] = (float)(i % 7);

  const int64_t extents[] = {rows, columns};
  const mf_array x = mf_dense(scores, MF_SINGLE, 2, extents);
  mf_array p = {0}; /* With no data, so that the runtime allocates it. */
  check(mf_launch(softmax, &x, 1, &p, 1));

  const float* last_column = (const float*)p.data + (columns - 1) * p.strides[1];
  double sum = 0;
  for (int64_t i = 0; i < rows; ++i) sum += last_column[i * p.strides[0]];
  printf("%lldx%lld: p(1, end) = %.6g, sum(p(:, end)) = %.4f\n", (long long)rows, (long long)columns, last_column[0],
         sum);

  mf_buffer_release(p.owner);
  free(scores);
}

int main(int argc, char** argv) {
  const mf_device device = argc != 3                        ? MF_CPU
                           : strcmp(argv[2], "cuda") == 0   ? MF_CUDA
                           : strcmp(argv[2], "vulkan") == 0 ? MF_VULKAN
                                                            : MF_CPU;
  if (argc != 2 && device == MF_CPU) {
    fprintf(stderr, "usage: %s MODULE [cuda|vulkan]\n", argv[0]);
    return 2;
  }
  mf_runtime runtime = NULL;
  mf_module module = NULL;
  mf_kernel softmax = NULL;
  check(mf_runtime_create(device, &runtime));
  check(mf_module_load(runtime, argv[1], &module));
  check(mf_module_kernel(module, "softmax", &softmax));

  show_softmax(softmax, 1, 1);
  show_softmax(softmax, 3, 2);
  show_softmax(softmax, 1000, 37);
  show_softmax(softmax, 1031, 1031);

  mf_module_destroy(module);
  mf_runtime_destroy(runtime);
  return EXIT_SUCCESS;
}
