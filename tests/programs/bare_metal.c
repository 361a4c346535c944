/* A whole firmware, for qemu's Cortex-M boards. It has no C library, and reaches the files input_0
 * and output_N by semihosting. Its model's one input has a fixed size, and its outputs are
 * matrices.
 */
#include "model.h"

enum { open_file = 1, write_file = 5, read_file = 6, end = 0x18 };
enum { for_reading = 1, for_writing = 5, well = 0x20026, badly = 0x20024 };

static uintptr_t host(uintptr_t operation, uintptr_t argument) {
  register uintptr_t first __asm__("r0") = operation;
  register uintptr_t second __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(first) : "r"(second) : "memory");
  return first;
}

static uintptr_t ask(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c) {
  const uintptr_t block[] = {a, b, c};
  return host(operation, (uintptr_t)block);
}

static float input[1 << 14];
static char arena[MODEL_ARENA_BYTES];
static uint64_t stack[1 << 12];
static char output_name[] = "output_0";
static const int64_t rank = 2;

__attribute__((noinline)) static int run(void) {
  const uintptr_t given = ask(open_file, (uintptr_t)"input_0", for_reading, 7);
  ask(read_file, given, (uintptr_t)input, sizeof input);
  const void* inputs[] = {input};
  const void* outputs[MODEL_OUTPUT_COUNT];
  const int64_t* shapes[MODEL_OUTPUT_COUNT];
  if (model_run(NULL, inputs, outputs, shapes, arena, sizeof arena) != BURNISH_RUN_OK) return badly;
  for (int i = 0; i < MODEL_OUTPUT_COUNT; ++i, ++output_name[7]) {
    const uintptr_t file = ask(open_file, (uintptr_t)output_name, for_writing, 8);
    ask(write_file, file, (uintptr_t)&rank, sizeof rank);
    ask(write_file, file, (uintptr_t)shapes[i], 2 * sizeof(int64_t));
    ask(write_file, file, (uintptr_t)outputs[i],
        sizeof(float) * (size_t)shapes[i][0] * (size_t)shapes[i][1]);
  }
  return well;
}

void reset(void) {
  *(volatile uint32_t*)0xe000ed88 = 0xf << 20; /* Turns the FPU on. */
  host(end, run());
}

static void fault(void) { host(end, badly); }

__attribute__((section(".vectors"), used)) static const struct {
  uint64_t* stack;
  void (*handlers[3])(void);
} vectors = {stack + sizeof stack / sizeof *stack, {reset, fault, fault}};
