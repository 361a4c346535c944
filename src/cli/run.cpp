#include "cli/commands.h"
#include "cli/subject.h"

namespace burnish::cli {

void run_command(const SubjectToRun& given, Format format) {
  RunOptions options = given.run;
  options.file = given.subject.name();
  options.threads = given.subject.compile.threads;
  std::optional<TempDir> folder;
  const auto find = [&](const std::optional<protocol::Machine>& remote) {
    Subject subject = given.subject;
    CompileOptions& compile = subject.compile;
    const std::string& device = options.settings.device;
    if (!compile.target && !compile.records && !device.empty() && device != "cpu")
      compile.target = device;
    // Records bring their own target.
    if (remote && (compile.target || !compile.records))
      compile.target = to_string(Target::parse(compile.target.value_or("llvm"), compile.threads,
                                               remote->cpu, remote->cores, remote->gpus));
    return loadable(subject, folder);
  };
  run_compiled(options, find, format);
}

}  // namespace burnish::cli
