#include "frontend/load.h"
#include "frontend/tensorflow/checkpoint.h"
#include "reader.h"

using namespace burnish;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try_reader({data, size}, [](const Path& path) {
    if (!tensorflow::is_checkpoint_index(MappedFile(path).text()))
      return verify(load_model({.model = path.string()}));
    static const TempDir saved;
    const auto overwrite = std::filesystem::copy_options::overwrite_existing;
    for (const char* name : {"v.index", "v.data-00000-of-00001"})
      std::filesystem::copy_file(path, saved.path() / name, overwrite);
    tensorflow::read_checkpoint(saved.path() / "v");
  });
  return 0;
}
