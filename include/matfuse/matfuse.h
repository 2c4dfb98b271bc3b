/* The C interface of libmatfuse_runtime: load a module, look up a kernel or a graph, launch it.
 * Any thread may call any function. None throws or aborts. */
#ifndef MATFUSE_MATFUSE_H
#define MATFUSE_MATFUSE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MF_API __attribute__((visibility("default")))
#define MF_MAX_RANK 8

/* Handles are not addresses. One that is NULL or has been destroyed is an error wherever it is passed. */
typedef struct mf_runtime_t* mf_runtime; /* A device to run on, and a queue of launches. */
typedef struct mf_module_t* mf_module;   /* A loaded module, with its own variables and random stream. */
typedef struct mf_kernel_t* mf_kernel;   /* An exported function. Valid as long as its module. */
typedef struct mf_graph_t* mf_graph;     /* An exported script. Valid as long as its module. */
typedef struct mf_buffer_t* mf_buffer;   /* The memory of a result. */

/* Unless it is MF_OK, mf_last_error() says why. */
typedef enum mf_status {
  MF_OK = 0,
  MF_ERROR = 1,
  MF_TOO_SMALL = 2 /* A result does not fit its mf_room, whose extents now are those that it needs. */
} mf_status;

typedef enum mf_device { MF_CPU = 0, MF_CUDA = 1, MF_VULKAN = 2 } mf_device;

typedef enum mf_class {
  MF_DOUBLE = 0,
  MF_SINGLE = 1,
  MF_LOGICAL = 2, /* One byte, 0 or 1. */
  MF_CHAR = 3,    /* One byte. */
  MF_INT8 = 4,
  MF_UINT8 = 5,
  MF_INT16 = 6,
  MF_UINT16 = 7,
  MF_INT32 = 8,
  MF_UINT32 = 9,
  MF_INT64 = 10,
  MF_UINT64 = 11
} mf_class;

/* Element (i, j, ...) lies at data[i * strides[0] + j * strides[1] + ...]. Axes past `rank` have extent 1. */
typedef struct mf_array {
  void* data;
  mf_class type;
  int32_t is_complex; /* Elements are (real, imaginary) pairs, and strides count pairs. */
  mf_device device;   /* Where `data` points. */
  int32_t rank;
  int64_t extents[MF_MAX_RANK];
  int64_t strides[MF_MAX_RANK];
  mf_buffer owner; /* Set in results that the runtime allocated. */
} mf_array;

/* An argument of a graph. */
typedef struct mf_variable {
  const char* name;
  mf_array array;
} mf_variable;

/* An array that an entry point takes or gives. */
typedef struct mf_parameter {
  const char* name;        /* Such as "x", or "s.a" for a field. */
  const char* declaration; /* As --args spells it. */
  mf_class type;
  int32_t is_complex;
  int32_t rank;
  int64_t extents[MF_MAX_RANK]; /* -1 for any. */
} mf_parameter;

typedef struct mf_entry {
  const char* name;
  const char* help;
  int32_t is_graph; /* Its results are then those of its parameters that it updates. */
  size_t parameter_count;
  const mf_parameter* parameters;
  size_t result_count;
  const mf_parameter* results;
} mf_entry;

typedef struct mf_allocator {
  void* (*allocate)(void* user, size_t bytes, size_t alignment); /* NULL if there is no memory. */
  void (*release)(void* user, void* memory, size_t bytes);
  void* user;
} mf_allocator;

/* `stream` is 1 for output and 2 for warnings. The text does not end in a zero. */
typedef void (*mf_printer)(void* user, int32_t stream, const char* text, size_t length);

/* The message of this thread's last failed call. */
MF_API const char* mf_last_error(void);
/* Makes this that message, and returns MF_ERROR. It is for wrappers, such as those of `matfuse build --header`. */
MF_API mf_status mf_fail(const char* reason);

/* These hold for the whole process. */
/* The caller's thread counts, so 1 starts none. 0 is one for each core. */
MF_API mf_status mf_set_threads(int32_t count);
/* For the arrays on the host. Some that are freed are kept for reuse until the next such call. NULL is the default. */
MF_API mf_status mf_set_allocator(const mf_allocator* allocator);
/* NULL prints to stdout and stderr. */
MF_API mf_status mf_set_printer(mf_printer print, void* user);

MF_API mf_status mf_runtime_create(mf_device device, mf_runtime* runtime);
/* Waits for its queue. Its modules stay usable. */
MF_API mf_status mf_runtime_destroy(mf_runtime runtime);
/* Later launches order their work on this CUstream or cudaStream_t. NULL is the default stream. */
MF_API mf_status mf_runtime_set_stream(mf_runtime runtime, void* stream);
/* Waits for all its launches and for its stream, and reports the first queued launch that failed. */
MF_API mf_status mf_wait(mf_runtime runtime);

MF_API mf_status mf_module_load(mf_runtime runtime, const char* path, mf_module* module);
MF_API mf_status mf_module_load_memory(mf_runtime runtime, const void* bytes, size_t size, mf_module* module);
/* Launches that are under way or queued still finish. */
MF_API mf_status mf_module_destroy(mf_module module);
/* Restarts the module's random numbers on an independent stream. */
MF_API mf_status mf_module_seed(mf_module module, uint64_t seed);
/* Makes its global and persistent variables [] again, and restarts its random numbers from the last seed. */
MF_API mf_status mf_module_reset(mf_module module);
/* A module that shares this one's code, and goes on from a copy of its variables and its random stream. */
MF_API mf_status mf_module_clone(mf_module module, mf_module* clone);
/* The list lasts as long as the module. */
MF_API mf_status mf_module_entries(mf_module module, const mf_entry** entries, size_t* count);
MF_API mf_status mf_module_kernel(mf_module module, const char* name, mf_kernel* kernel);
MF_API mf_status mf_module_graph(mf_module module, const char* name, mf_graph* graph);

/* Describes dense column-major host memory. A rank of 0 gives a scalar. */
MF_API mf_array mf_dense(void* data, mf_class type, int32_t rank, const int64_t* extents);
/* The same in C's order, with the last axis fastest. */
MF_API mf_array mf_row_major(void* data, mf_class type, int32_t rank, const int64_t* extents);
/* Host memory for a result of any size up to `capacity` elements. The launch fills in its rank, extents and strides. */
MF_API mf_array mf_room(void* data, mf_class type, int64_t capacity);

/* Runs a kernel and returns its first `result_count` results.
 * A result whose `data` is NULL is allocated on its `device`; release its `owner` when done.
 * Any other result describes memory of the caller's: an mf_room, or an array of the output's class and size. */
MF_API mf_status mf_launch(mf_kernel kernel, const mf_array* arguments, size_t argument_count, mf_array* results,
                           size_t result_count);
/* Runs a graph on all its variables, in any order, and updates them in place. */
MF_API mf_status mf_graph_launch(mf_graph graph, const mf_variable* variables, size_t count);

/* These queue a launch behind the runtime's earlier ones, and return. Scalar arguments are copied; all other memory,
 * and `results` itself, must stay as it is until mf_wait. After one fails, the rest are skipped until then. */
MF_API mf_status mf_launch_async(mf_kernel kernel, const mf_array* arguments, size_t argument_count, mf_array* results,
                                 size_t result_count);
MF_API mf_status mf_graph_launch_async(mf_graph graph, const mf_variable* variables, size_t count);

/* A launch that was given the array, with its `owner`, keeps the memory until it is over. */
MF_API mf_status mf_buffer_release(mf_buffer buffer);

#ifdef __cplusplus
}
#endif

#endif
