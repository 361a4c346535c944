#include "support/linux/kernel_files.h"

#include <fcntl.h>

#include "support/posix/descriptor.h"

namespace burnish {

std::string read_kernel_file(const Path& path) {
  const posix::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text = posix::read_to_end(file);
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace burnish
