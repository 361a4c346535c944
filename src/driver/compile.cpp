#include "driver/compile.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/offload.h"
#include "driver/shipment.h"
#include "ir/print.h"
#include "runtime/abi.h"
#include "support/console.h"
#include "support/file.h"
#include "support/text.h"
#include "target/gpu.h"
#include "tune/log/log_file.h"
#include "tune/replay.h"

namespace burnish {
namespace {

// The files that --dump-code asks for, numbered in the order in which they are made.
class Dumps {
 public:
  explicit Dumps(const CompileOptions& options)
      : wanted_(options.dumps), folder_(Path(options.output) += ".dump") {
    if (wanted_.empty()) return;
    std::error_code error;
    std::filesystem::create_directory(folder_, error);
    if (error)
      throw UserError({.where = name_of(folder_),
                       .cause = fmt::format("cannot make this folder ({})", error.message()),
                       .cure = "choose another --output, or leave --dump-code out"});
  }

  bool wants(Dump kind) const { return std::ranges::count(wanted_, kind) > 0; }
  const std::vector<Path>& files() const { return files_; }

  void write(std::string_view name, std::string_view text) {
    files_.push_back(folder_ / fmt::format("{:02}-{}", files_.size(), name));
    write_file(files_.back(), text);
  }

  PassObserver observer() {
    if (!wants(Dump::graph)) return nullptr;
    return [this](std::string_view pass, const std::string& text) {
      write(fmt::format("{}.graph", pass), text);
    };
  }

 private:
  std::vector<Dump> wanted_;
  Path folder_;
  std::vector<Path> files_;
};

void require_module_name(const std::string& name) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_allowed = [&](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
  };
  if (name.empty() || is_digit(name[0]) || !std::ranges::all_of(name, is_allowed))
    throw UserError({.where = "--module-name",
                     .cause = fmt::format("{} is not a C identifier", quote(name)),
                     .cure = "use letters, digits and '_', and no digit first"});
  if (name + std::string(abi::module_suffix) == abi::main_module)
    throw UserError({.where = "--module-name",
                     .cause = fmt::format("every library has a module called {}", quote(name)),
                     .cure = "choose another name"});
}

void require_another_file(const Path& output, const Path& input) {
  std::error_code ignored;
  if (std::filesystem::equivalent(output, input, ignored))
    throw UserError({.where = name_of(output),
                     .cause = "the library would replace a file that it is compiled from",
                     .cure = "choose another --output"});
}

Target choose_target(const CompileOptions& options, std::span<const Record> records) {
  if (options.target) return Target::parse(*options.target, options.threads);
  return adopt_target(records, options.threads);
}

void report_host_kernels(const Program& program) {
  std::vector<std::string> names;
  for (const Step& step : program.steps)
    if (!program.functions[step.function].is_offloaded)
      names.push_back(fmt::format("{} ({})", quote(step.name), step.kernel));
  constexpr size_t most_named = 3;
  if (!names.empty())
    notice(fmt::format("running {} on the host, for want of a schedule for this GPU: {}{}",
                       count_of(std::ssize(names), "kernel"),
                       fmt::join(std::span(names).first(std::min(names.size(), most_named)), ", "),
                       names.size() > most_named ? ", ..." : ""));
}

std::vector<Path> build(const Assembly& assembly, const Graph& graph, const Target& target,
                        Shipment&& shipment, Dumps& dumps) {
  if (dumps.wants(Dump::loops)) dumps.write("program.loops", to_string(assembly.program));
  std::string llvm_ir;
  std::string assembly_code;
  std::string source;
  std::vector<Path> files =
      std::move(shipment).write(assembly, graph,
                                {.llvm_ir = dumps.wants(Dump::ll) ? &llvm_ir : nullptr,
                                 .assembly = dumps.wants(Dump::assembly) ? &assembly_code : nullptr,
                                 .source = dumps.wants(Dump::source) ? &source : nullptr});
  if (dumps.wants(Dump::ll)) dumps.write("library.ll", llvm_ir);
  if (dumps.wants(Dump::assembly)) dumps.write("library.s", assembly_code);
  if (dumps.wants(Dump::source) && target.gpu)
    dumps.write(target.gpu->api == GpuApi::cuda ? "kernels.cu" : "kernels.cl", source);
  else if (dumps.wants(Dump::source))
    notice("--dump-code source is for cuda and opencl; a CPU's code starts as ll");
  return files;
}

}  // namespace

CompileSummary compile(const CompileOptions& options) {
  // Whatever can be refused quickly is refused before the long work.
  require_module_name(options.module_name);
  require_another_file(options.output, options.source.model);
  if (options.records) require_another_file(options.output, *options.records);
  const Log log = options.records ? read_log(*options.records) : Log();
  const Target target = choose_target(options, log.records);
  require_compiler(target);
  Shipment shipment(options, target);

  QuantizationErrors errors;
  Graph graph = load_in_precision(options.source, target, options.is_temporary ? nullptr : &errors);
  Dumps dumps(options);
  const Model model(std::move(graph), target, dumps.observer());
  const Replay choice = replay(model, log);
  report_unusable(log.records, choice.tasks, target);
  if (options.requires_records) require_records(choice);
  for (const std::string& task : choice.wrong_tasks)
    notice(
        fmt::format("the results may be wrong: {} failed its check when it was tuned, and no "
                    "other schedule has passed; tune it for longer",
                    quote(task)));
  if (choice.has_lost)
    notice("keeping the default schedules, with which the whole model was faster");
  const auto& [plan, schedules] = choice.order;
  const Assembly assembly = assemble(options.module_name, plan, schedules, target);
  if (target.gpu) report_host_kernels(assembly.program);
  std::vector<Path> files = build(assembly, model.graph(), target, std::move(shipment), dumps);

  return {.target = to_string(target),
          .kernels = static_cast<int>(plan.kernels.size()),
          .tunable_kernels = choice.tunable_kernels,
          .recorded_kernels = choice.recorded_kernels,
          .borrowing_kernels = choice.borrowing_kernels,
          .weights_bytes = assembly.program.weights.span().constant(),
          .arena_bytes = assembly.program.host.arena_bytes.typical(),
          .files = std::move(files),
          .dumps = dumps.files(),
          .quantization = std::move(errors)};
}

}  // namespace burnish
