#include "cli/commands.h"
#include "cli/subject.h"

namespace burnish::cli {

void run_command(const SubjectToRun& given, Format format) {
  RunOptions options = given.run;
  options.file = given.subject.name();
  options.threads = given.subject.compile.threads;
  std::optional<TempDir> folder;
  run_compiled(options, [&] { return loadable(given.subject, folder); }, format);
}

}  // namespace burnish::cli
