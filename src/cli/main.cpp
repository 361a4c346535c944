#include "cli/command_line.h"
#include "device/worker.h"
#include "support/program.h"
#include "tune/emitter.h"

int main(int argc, char** argv) {
  using namespace burnish;
  const std::vector<std::string> words = program_arguments(argc, argv);
  // What `tune` spawns.
  if (words == std::vector<std::string>{"worker"}) return run_worker();
  if (words == std::vector<std::string>{"emitter"}) return run_emitter();
  return cli::execute(
      {.name = "burnish",
       .summary = "Burnish compiles a model to code that is tuned for the machine it runs on.",
       .examples = {"tune --output records.json resnet50.onnx",
                    "compile --tuning-records records.json --output resnet50.so resnet50.onnx",
                    "run --print-time resnet50.so"},
       .add_commands = cli::add_commands},
      words);
}
