#include <algorithm>

#include "reader.h"
#include "support/npy.h"
#include "support/npz.h"

using namespace burnish;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::span rest = std::as_bytes(std::span(data, size));
  const auto take = [&](std::span<std::byte> bytes) {
    if (bytes.size() > rest.size()) throw UserError({.cause = "it is cut short"});
    std::ranges::copy(rest.first(bytes.size()), bytes.begin());
    rest = rest.subspan(bytes.size());
  };
  try_reader({data, size}, [&](const Path& path) {
    // A bare array too, since few changes to a compressed one get past the archive's checks.
    if (size > 0 && data[0] != 'P')
      read_npy(take, static_cast<int64_t>(size));
    else
      read_npz(path);
  });
  return 0;
}
