/* Usage: alone SPARE_BYTES DIM... Runs a linked model with no runtime. Its outputs are matrices.
 * The exit status is what model_run() returns. */
#include <string.h>

#include "arrays.h"
#include "model.h"

enum { guard_bytes = 4096, junk = 0xa5 };

int main(int argc, char** argv) {
  int64_t dims[MODEL_DIM_COUNT + 1] = {0};
  if (argc != MODEL_DIM_COUNT + 2) abort();
  for (int i = 0; i < MODEL_DIM_COUNT; ++i) dims[i] = strtoll(argv[i + 2], NULL, 10);
  const int64_t needed = model_arena_bytes(dims);
#ifdef MODEL_ARENA_BYTES
  if (needed != MODEL_ARENA_BYTES) abort();
#endif

  const void* inputs[MODEL_INPUT_COUNT];
  const void* outputs[MODEL_OUTPUT_COUNT];
  const int64_t* shapes[MODEL_OUTPUT_COUNT];
  for (int i = 0; i < MODEL_INPUT_COUNT; ++i) inputs[i] = read_input(i).data;

  /* At an odd address, full of junk, and with more junk after it that must stay. */
  const size_t bytes = (size_t)((needed < 0 ? 4096 : needed) + strtoll(argv[1], NULL, 10));
  unsigned char* arena = (unsigned char*)malloc(1 + bytes + guard_bytes) + 1;
  memset(arena, junk, bytes + guard_bytes);
  const int status = model_run(dims, inputs, outputs, shapes, arena, bytes);
  for (size_t i = 0; i < guard_bytes; ++i)
    if (arena[bytes + i] != junk) abort();
  if ((status == BURNISH_RUN_BAD_SIZES) != (needed < 0)) abort();
  for (int i = 0; i < MODEL_OUTPUT_COUNT && status == BURNISH_RUN_OK; ++i)
    write_output(i, 2, shapes[i], outputs[i]);
  return status;
}
