// `burnish-runtime`: the commands of `burnish` that need no compiler, for the device.
#include "device/worker.h"
#include "runner/describe.h"
#include "runner/pool_commands.h"
#include "runner/run.h"
#include "support/program.h"

namespace burnish::cli {
namespace {

void run_command(const RunOptions& options, Format format) {
  run_compiled(options, [&](const auto& /*remote*/) { return to_path(options.file); }, format);
}

void inspect_command(const std::string& file, Format format) {
  inspect_compiled(to_path(file), format);
}

void add_commands(const Command& root) {
  constexpr const char* file_help = "A library, a package, or the folder of one";
  const Command run = root.add("run", "Run and time a compiled model",
                               "run --inputs in.npz --outputs out.npz --print-time module.tar");
  const auto options = std::make_shared<RunOptions>();
  run.argument("FILE", options->file, file_help);
  add_run_flags(run, *options);
  add_threads_flag(run, options->threads);
  run.does(options, run_command);

  const Command inspect = root.add("inspect", "Describe a compiled model", "inspect module.tar");
  const auto file = std::make_shared<std::string>();
  inspect.argument("FILE", *file, file_help);
  inspect.does(file, inspect_command);

  add_pool_commands(root);
}

}  // namespace
}  // namespace burnish::cli

int main(int argc, char** argv) {
  using namespace burnish;
  const std::vector<std::string> words = program_arguments(argc, argv);
  if (words == std::vector<std::string>{"worker"}) return run_worker();
  return cli::execute(
      {.name = "burnish-runtime",
       .summary = "Runs what Burnish has compiled, and serves a device pool.",
       .examples = {"run --print-time module.tar", "server --tracker 127.0.0.1:9190 --key board"},
       .add_commands = cli::add_commands},
      words);
}
