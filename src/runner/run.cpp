#include "runner/run.h"

#include <fmt/format.h>

#include "runner/pool_commands.h"
#include "runner/run_report.h"
#include "runner/values.h"
#include "runtime/compiled_model.h"
#include "runtime/params.h"
#include "support/console.h"

namespace burnish::cli {
namespace {

RunResult perform_remotely(const RunOptions& options, const FindCompiled& find,
                           const RunSettings& settings) {
  const std::shared_ptr<Devices> devices = find_remote_devices(options.remote, {});
  const Path path = find(devices->machine());
  std::optional<Package> package;
  std::deque<MappedFile> files;
  const auto contents = [&](const std::optional<Path>& file) {
    return Blob::over(file ? files.emplace_back(*file).text() : "");
  };
  WholeModel model{.name = printable(options.file), .inputs = contents(options.inputs)};
  if (is_package(path)) {
    model.library = Blob::over(package.emplace(path).library());
    model.params = Blob::over(package->params());
  } else {
    const Path params = params_path(path);
    model.library = contents(path);
    model.params = contents(std::filesystem::exists(params) ? std::optional(params) : std::nullopt);
  }
  try {
    return Lease(*devices).use([&](Device& device) { return device.perform(model, settings); });
  } catch (const Failure& failure) {
    throw UserError(
        {.where = model.name,
         .cause = fmt::format("it failed on the device ({})", printable(to_string(failure))),
         .cure = "see the server's log, and check that the device has enough memory"});
  }
}

}  // namespace

void add_run_flags(const Command& command, RunOptions& options) {
  command.flag("-i,--inputs", "NPZ", "Arrays under the names of the model's inputs",
               [&](Text text) { options.inputs = to_path(text); });
  command.flag("-o,--outputs", "NPZ", "Write the outputs as output_0, output_1, ...",
               [&](Text text) { options.outputs = to_path(text); });
  command.flag("--fill-mode", "zeros|ones|random",
               "For the inputs that are not given. Default: random", [&](Text text) {
                 options.settings.fill_mode =
                     static_cast<FillMode>(choice(text, "zeros ones random"));
               });
  command.toggle("--print-time", options.settings.times, "Time the whole call");
  command.toggle("--profile", options.settings.profiles, "Time each kernel");
  command.flag("--print-top", "N", "Show the largest values of the first output",
               [&](Text text) { options.top = whole_number(text); });
  command.flag("--repeat", "N", "Samples of the time. Default: 10",
               [&](Text text) { options.settings.repeat = whole_number(text); });
  command.flag("--number", "N", "Runs that a sample averages. Default: 1",
               [&](Text text) { options.settings.number = whole_number(text); });
  command.flag("--device", "cpu|cuda|opencl|vta",
               "What to run on. Default: what it was compiled for", [&](Text text) {
                 options.settings.device = text == "cl" ? "opencl" : text;
                 choice(options.settings.device, "cpu cuda opencl vta");
               });
  command.flag("--device-id", "N", "Which of the GPUs of that kind. Default: 0", [&](Text text) {
    options.settings.device_id = static_cast<int>(whole_number(text, 0));
  });
  add_remote_flags(command, options.remote);
}

void add_threads_flag(const Command& command, std::optional<int>& threads) {
  command.flag("--threads", "N", "Default: the physical cores that this process may use",
               [&](Text text) { threads = static_cast<int>(whole_number(text, 1, most_threads)); });
}

void run_compiled(const RunOptions& options, const FindCompiled& find, Format format) {
  check_remote_flags(options.remote);
  std::optional<AtomicFile> outputs_file;
  if (options.outputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(*options.outputs, to_path(options.file), missing))
      throw UsageError({.where = "--outputs",
                        .cause = "it would overwrite what is being run",
                        .cure = "name an .npz file"});
    outputs_file.emplace(*options.outputs);
  }

  const std::vector<NamedTensor> inputs =
      options.inputs ? read_npz(*options.inputs) : std::vector<NamedTensor>();
  RunSettings settings = options.settings;
  settings.inputs_name = options.inputs ? name_of(*options.inputs) : "";
  settings.threads = options.threads.value_or(0);
  const RunResult result = options.remote.is_remote() ? perform_remotely(options, find, settings)
                                                      : perform(CompiledModel(find(std::nullopt)),
                                                                inputs, settings, notice);

  if (outputs_file) {
    std::vector<NamedTensor> arrays;
    for (const NamedTensor& output : result.outputs)
      arrays.push_back({output_key(arrays.size()), output.tensor});
    write_npz(*outputs_file, arrays);
    outputs_file->commit();
  }
  print_run(result, options, format);
}

}  // namespace burnish::cli
