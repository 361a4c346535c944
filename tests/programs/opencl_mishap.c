/* A libOpenCL.so.1 in front of the real one. The second launch of the second kernel fails, or with
 * MISHAP=hang never ends. A file in the working folder sees that it happens once. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int Launch(void*, void*, unsigned, const size_t*, const size_t*, const size_t*, unsigned,
                   void*, void*);

static int is_first_to_make(const char* file) {
  const int made = open(file, O_CREAT | O_EXCL, 0600);
  return made >= 0 && close(made) == 0;
}

/* NOLINTNEXTLINE(readability-identifier-naming) */
int clEnqueueNDRangeKernel(void* queue, void* kernel, unsigned rank, const size_t* offset,
                           const size_t* all, const size_t* group, unsigned count, void* after,
                           void* event) {
  static void* first_kernel;
  if (!first_kernel) first_kernel = kernel;
  static int others;
  if (kernel != first_kernel && ++others == 2 && is_first_to_make("mishap")) {
    const char* mishap = getenv("MISHAP"); /* NOLINT(concurrency-mt-unsafe) */
    if (mishap && strcmp(mishap, "hang") == 0) pause();
    return -5; /* CL_OUT_OF_RESOURCES */
  }
  Launch* real = (Launch*)dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel");
  return real(queue, kernel, rank, offset, all, group, count, after, event);
}
