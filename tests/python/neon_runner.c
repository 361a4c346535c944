// Runs a static model of one float input and one float output, on one thread and with no runtime:
//
//   neon_runner LIBRARY INPUT_COUNT OUTPUT_COUNT < input > output
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// The start of abi::Module.
struct Module {
  int64_t version;
  const char *target, *features;
  int64_t threads;
  void (*entry)(void* const* args, int64_t thread, int64_t count, void* barrier);
  void (*resolve)(const int64_t* symbols, int64_t* sizes);
  void* weights;
};

int main(int argc, char** argv) {
  void* library = argc == 4 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (!library) return 1;
  const struct Module* module = dlsym(library, "burnish_module");
  int64_t sizes[16];
  module->resolve(NULL, sizes);
  const size_t inputs = strtoul(argv[2], NULL, 10), outputs = strtoul(argv[3], NULL, 10);
  float *input = malloc(inputs * sizeof(float)), *output = malloc(outputs * sizeof(float));
  if (fread(input, sizeof(float), inputs, stdin) != inputs) return 1;
  void* args[] = {
      module->weights, aligned_alloc(64, sizes[1]), aligned_alloc(64, sizes[2]), NULL, NULL, input,
      output};
  module->entry(args, 0, 1, NULL);
  return fwrite(output, sizeof(float), outputs, stdout) != outputs;
}
