#include "codegen/link.h"

#include <fmt/core.h>

#include "support/error.h"
#include "support/process.h"

namespace burnish {

Path find_linker() {
  if (const Path beside_llvm = Path(BURNISH_LLVM_BINDIR) / "ld.lld";
      std::filesystem::exists(beside_llvm))
    return beside_llvm;
  if (const std::optional<Path> found = find_program("ld.lld")) return *found;
  throw UserError({.cause = "the linker ld.lld is not installed",
                   .cure = "install lld (on Debian: apt-get install lld-22)"});
}

void link_shared_library(const std::vector<Path>& objects, const Path& output) {
  std::vector<std::string> command{find_linker(), "-shared", "--no-undefined",
                                   "--threads=1", "-o",      std::filesystem::absolute(output)};
  command.insert(command.end(), objects.begin(), objects.end());
  const ProgramResult result = run_program(command);
  if (result.status.ok()) return;
  if (result.output.find("undefined symbol") != std::string::npos)
    throw InternalError(result.output);
  throw UserError(
      {.where = "ld.lld",
       .cause = fmt::format("linking ended with {}: {}", to_string(result.status), result.output),
       .cure = "check that the disk has room"});
}

}  // namespace burnish
