#include "reader.h"
#include "support/npy.h"
#include "support/npz.h"

using namespace burnish;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try_reader({data, size}, [&](const Path& path) {
    // A bare array too, since few changes to a compressed one get past the archive's checks.
    if (size > 0 && data[0] != 'P')
      read_npy(MappedFile(path).text());
    else
      read_npz(path);
  });
  return 0;
}
