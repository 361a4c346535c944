#include "frontend/load.h"
#include "reader.h"

using namespace burnish;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try_reader({data, size}, [](const Path& path) { verify(load_model({.model = path.string()})); });
  return 0;
}
