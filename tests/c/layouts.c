/* Checks [y, s] = scale(x, w), with y = x .* w + 1 and s = sum(y, 1), against plain loops in every layout.
 * The numbers are small and whole, so that the order of a sum does not matter. */
#include <matfuse/matfuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum Order { kColumnMajor, kRowMajor, kSpread, kReversed, kOrders };
enum { kRoom = 1 << 16, kUntouched = -999 };

static double x_memory[kRoom], w_memory[kRoom], y_memory[kRoom];
static char current_case[200];

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "%s: %s\n", current_case, what);
  exit(EXIT_FAILURE);
}

static void check(mf_status status) { require(status == MF_OK, mf_last_error()); }

/* Element (i, j), where an axis of extent 1 expands. */
static double* at(const mf_array* a, int64_t i, int64_t j) {
  return (double*)a->data + (a->extents[0] == 1 ? 0 : i * a->strides[0]) + (a->extents[1] == 1 ? 0 : j * a->strides[1]);
}

static mf_array matrix(double* memory, int64_t rows, int64_t columns, enum Order order) {
  const int64_t strides[kOrders][2] = {{1, rows}, {columns, 1}, {2, 2 * rows + 3}, {-1, -rows}};
  const int64_t extents[] = {rows, columns};
  mf_array a = mf_dense(memory + kRoom / 2, MF_DOUBLE, 2, extents);
  memcpy(a.strides, strides[order], sizeof strides[order]);
  for (int i = 0; i < kRoom; ++i) memory[i] = kUntouched;
  for (int64_t j = 0; j < columns; ++j) {
    for (int64_t i = 0; i < rows; ++i) *at(&a, i, j) = (double)((3 * i + 5 * j) % 11 + 1);
  }
  return a;
}

static void check_results(const mf_array* x, const mf_array* w, const mf_array* y, const mf_array* s) {
  require(y->extents[0] == x->extents[0] && y->extents[1] == x->extents[1], "y has the wrong size");
  require(s->extents[0] == 1 && s->extents[1] == x->extents[1], "s has the wrong size");
  for (int64_t j = 0; j < x->extents[1]; ++j) {
    double sum = 0;
    for (int64_t i = 0; i < x->extents[0]; ++i) {
      const double expected = *at(x, i, j) * *at(w, i, j) + 1;
      require(*at(y, i, j) == expected, "y is wrong");
      sum += expected;
    }
    require(*at(s, 0, j) == sum, "s is wrong");
  }
}

/* The bits of `expanding` say which axes of w are 1 long. */
static void check_case(mf_kernel scale, int64_t rows, int64_t columns, enum Order x_order, enum Order w_order,
                       int expanding) {
  snprintf(current_case, sizeof current_case, "%dx%d, orders %d and %d, expanding %d", (int)rows, (int)columns, x_order,
           w_order, expanding);
  const mf_array arguments[] = {matrix(x_memory, rows, columns, x_order),
                                matrix(w_memory, expanding & 1 ? 1 : rows, expanding & 2 ? 1 : columns, w_order)};
  mf_array results[2] = {{0}, {0}};
  const int is_callers = expanding % 2 == 1;
  if (is_callers) results[0] = matrix(y_memory, rows, columns, w_order);
  check(mf_launch(scale, arguments, 2, results, 2));
  check_results(&arguments[0], &arguments[1], &results[0], &results[1]);
  if (is_callers) {
    int64_t written = 0;
    for (int i = 0; i < kRoom; ++i) written += y_memory[i] != kUntouched;
    require(written == rows * columns && results[0].owner == NULL, "y did not go to exactly the caller's memory");
  }
  mf_buffer_release(results[0].owner);
  mf_buffer_release(results[1].owner);
}

int main(int argc, char** argv) {
  static const int64_t sizes[][2] = {{0, 0},  {0, 5}, {5, 0},   {1, 1},   {1, 37},
                                     {37, 1}, {2, 2}, {3, 131}, {131, 3}, {67, 101}};
  mf_runtime runtime = NULL;
  mf_module module = NULL;
  mf_kernel scale = NULL;
  require(argc == 3, "usage: layouts MODULE DEVICE");
  check(mf_runtime_create(strcmp(argv[2], "cuda") == 0     ? MF_CUDA
                          : strcmp(argv[2], "vulkan") == 0 ? MF_VULKAN
                                                           : MF_CPU,
                          &runtime));
  check(mf_module_load(runtime, argv[1], &module));
  check(mf_module_kernel(module, "scale", &scale));
  int cases = 0;
  for (size_t size = 0; size < sizeof sizes / sizeof sizes[0]; ++size) {
    for (int kind = 0; kind < kOrders * kOrders * 4; ++kind, ++cases) {
      check_case(scale, sizes[size][0], sizes[size][1], kind % kOrders, kind / kOrders % kOrders,
                 kind / (kOrders * kOrders));
    }
  }
  mf_module_destroy(module);
  mf_runtime_destroy(runtime);
  printf("%d cases\n", cases);
  return EXIT_SUCCESS;
}
