#include "cli/command_line.h"

#include <fmt/format.h>

#include <utility>

#include "cli/commands.h"
#include "runner/pool_commands.h"
#include "runner/values.h"
#include "support/console.h"
#include "support/text.h"

namespace burnish::cli {
namespace {

constexpr const char* model_help =
    "An ONNX, TensorFlow or TFLite model, zoo:NAME, or one operator such as "
    "op:matmul,m=8,n=64,k=64";

std::vector<Dump> dump_list(const std::string& text) {
  std::vector<Dump> dumps;
  for (std::string name : split(text, ", ")) {
    if (name == "relay" || name == "tir") {
      const std::string theirs = std::exchange(name, name == "relay" ? "graph" : "loops");
      notice(fmt::format("--dump-code {} is called {} here", theirs, name));
    }
    dumps.push_back(static_cast<Dump>(choice(name, "graph loops ll asm source")));
  }
  return dumps;
}

// Returns those that mean nothing unless the command is given a model.
template <class Options>
std::vector<Flag> add_model_flags(const Command& command, Options& options) {
  ModelSource& source = options.source;
  add_threads_flag(command, options.threads);
  return {
      command.flag("--target", "TARGET",
                   "llvm, cuda, opencl or vta, with options such as \"llvm -mcpu=core-avx2\". "
                   "Default: llvm, this machine",
                   [&](Text text) { options.target = text; }),
      command.flag("--input-shapes", "SHAPES", "Such as \"data:[1,3,224,224] mask:[1,128]\"",
                   [&](Text text) { source.input_shapes = parse_input_shapes(text); }),
      command.flag(
          "--typical", "SIZES",
          "Sizes of dynamic dimensions, such as \"batch=4 seq=32,128\". Schedules are chosen "
          "for the largest of each",
          [&](Text text) { source.typical_sizes = parse_typical_sizes(text); }),
      command.flag("--output-names", "A,B", "Values to compute in place of the model's outputs",
                   [&](Text text) { source.output_names = split(text, ","); }),
      command.flag("--input-values", "VALUES", "Inputs to fix, such as \"is_training=false\"",
                   [&](Text text) { source.input_values = parse_input_values(text); }),
      command.flag("--signature", "NAME",
                   "Of a SavedModel or TFLite file. Default: serving_default",
                   [&](Text text) { source.signature = text; }),
      command.flag("--model-format", "onnx|pb|tflite", "Default: recognised by content",
                   [&](Text text) { source.format = text; }),
      command.flag("--precision", "fp32|bf16|fp16|int8", "Of the products' operands. Default: fp32",
                   [&](Text text) {
                     constexpr std::array types{DType::f32, DType::bf16, DType::f16, DType::i8};
                     source.precision = types.at(choice(text, "fp32 bf16 fp16 int8"));
                   }),
      command.flag("--calibration-data", "NPZ", "Sample inputs, for --precision int8 and for VTA",
                   [&](Text text) { source.calibration_data = to_path(text); })};
}

Flag add_records_flag(const Command& command, CompileOptions& options) {
  return command.flag("--tuning-records", "RECORDS", "The log that 'burnish tune' wrote",
                      [&](Text text) { options.records = text; });
}

void note_model_flags(const std::vector<Flag>& flags, Subject& subject) {
  for (const Flag& flag : flags) flag.when_given([&](Text name) { subject.model_flag = name; });
}

void add_tune(const Command& root) {
  const Command command = root.add("tune", "Find a model's fastest schedules by measuring them",
                                   "tune --time-budget 120 --output records.json resnet50.onnx");
  const auto shared = std::make_shared<TuneOptions>();
  TuneOptions& options = *shared;
  command.argument("MODEL", options.source.model, model_help);
  command.flag("-o,--output", "RECORDS", "The record log. One that exists is resumed",
               [&](Text text) { options.output = text; });
  command.flag("--trials", "N", "Over all tasks, with those already in the log",
               [&](Text text) { options.budget.trials = whole_number(text); });
  command.flag("--time-budget", "SECONDS", "With no budget, tuning ends when it no longer pays",
               [&](Text text) { options.budget.seconds = duration(text); });
  command.flag("--early-stopping", "N", "End a task after this many trials with no gain",
               [&](Text text) { options.budget.early_stopping = whole_number(text); });
  command.flag("--tuner", "xgb|ga|random|gridsearch", "How to choose what to try. Default: xgb",
               [&](Text text) { options.tuner = text; });
  command.flag("--tasks", "list|0,2-4", "List the tasks, or tune only these",
               [&](Text text) { options.tasks = text; });
  command.flag("--tuning-records", "EARLIER",
               "Another log to learn from, even of another model or machine",
               [&](Text text) { options.seed_records = text; });
  command.flag("--number", "N", "The fewest calls in a sample",
               [&](Text text) { options.measuring.number = whole_number(text); });
  command.flag("--repeat", "N", "Samples in a trial",
               [&](Text text) { options.measuring.repeat = whole_number(text); });
  command.flag("--min-repeat-ms", "MS", "The shortest sample", [&](Text text) {
    options.measuring.min_repeat_ms = duration(text, /*may_be_zero=*/true);
  });
  command.flag("--timeout", "SECONDS", "When to give up on a candidate",
               [&](Text text) { options.measuring.timeout_seconds = duration(text); });
  command.flag(
      "--parallel", "N", "Threads that build candidates, and for vta the simulators too",
      [&](Text text) { options.parallel = static_cast<int>(whole_number(text, 1, most_threads)); });
  command.flag("--worker", "COMMAND",
               "Starts the worker that measures, as \"ssh board burnish-runtime worker\" would",
               [&](Text text) { options.worker = command_words(text); });
  add_remote_flags(command, options.remote);
  command.flag("--seed", "N", "For the search",
               [&](Text text) { options.seed = whole_number(text, 0, INT64_MAX); });
  add_model_flags(command, options);
  command.does(shared, tune_command);
}

void add_compile(const Command& root) {
  const Command command =
      root.add("compile", "Turn a model into a library or a package",
               "compile --tuning-records records.json --output resnet50.so resnet50.onnx");
  const auto shared = std::make_shared<CompileOptions>();
  CompileOptions& options = *shared;
  command.argument("MODEL", options.source.model, model_help);
  command.flag("-o,--output", "FILE", "A .tar, .so, .dll, .dylib or .a. Default: module.tar",
               [&](Text text) {
                 options.output = text;
                 require_output_suffix(options.output);
               });
  command.flag("--header", "FILE.h", "For linking. Default: beside a .a or a .dll, and else none",
               [&](Text text) { options.header = text; });
  add_records_flag(command, options);
  command.toggle("--require-records", options.requires_records,
                 "Fail if a tunable kernel has no record");
  command.flag("--dump-code", "graph,loops,source,ll,asm",
               "Write these stages into the folder FILE.dump. Only cuda and opencl have source",
               [&](Text text) { options.dumps = dump_list(text); });
  command.flag("--module-name", "PREFIX", "The library's names begin with it. Default: model",
               [&](Text text) { options.module_name = text; });
  command.flag("-f,--output-format", "", "", [](Text text) { choice(text, "so"); });
  add_model_flags(command, options);
  command.does(shared, compile_command);
}

void add_run(const Command& root) {
  const Command command =
      root.add("run", "Run and time a library, or a model",
               "run --inputs in.npz --outputs out.npz --print-time --print-top 5 resnet50.so");
  const auto shared = std::make_shared<SubjectToRun>();
  SubjectToRun& options = *shared;
  CompileOptions& compile = options.subject.compile;
  command.argument("FILE", compile.source.model,
                   "A library, a package, or a model to compile first");
  add_run_flags(command, options.run);
  note_model_flags(add_model_flags(command, compile), options.subject);
  note_model_flags({add_records_flag(command, compile)}, options.subject);
  command.does(shared, run_command);
}

void add_inspect(const Command& root) {
  const Command command =
      root.add("inspect", "Describe a model, a library or a record log", "inspect resnet50.onnx");
  const auto subject = std::make_shared<Subject>();
  command.argument("FILE", subject->compile.source.model, "A model, a library or a record log");
  note_model_flags(add_model_flags(command, subject->compile), *subject);
  command.does(subject, inspect_command);
}

void add_records(const Command& root) {
  const Command records = root.add("records", "Prune, merge or compare record logs",
                                   "records best records.json --output best.json");
  records.require_subcommand();
  const auto shared = std::make_shared<LogOptions>();
  LogOptions& options = *shared;
  const auto add_writer = [&](const Command& command, void (*action)(const LogOptions&)) {
    command.arguments("RECORDS", options.logs, "One or more logs");
    command.flag("-o,--output", "RECORDS", "It may be one of them. Default: standard output",
                 [&](Text text) { options.output = text; });
    command.does(shared, action);
  };
  add_writer(records.add("best", "Keep only what 'compile' needs, sorted",
                         "records best records.json --output best.json"),
             best_command);
  add_writer(records.add("merge", "Join logs, sorted and without duplicates",
                         "records merge monday.json tuesday.json --output records.json"),
             merge_command);
  const Command compare = records.add("compare", "Set the best times of two logs side by side",
                                      "records compare monday.json tuesday.json");
  compare.arguments("RECORDS", options.logs, "Two logs").expect(2);
  compare.does(shared, compare_command);
}

void add_report(const Command& root) {
  const Command command = root.add("report", "Show a record log as one offline HTML page",
                                   "report records.json --output report.html");
  const auto shared = std::make_shared<LogOptions>();
  LogOptions& options = *shared;
  command.arguments("RECORDS", options.logs, "One or more logs");
  command
      .flag("-o,--output", "HTML", "The page to write", [&](Text text) { options.output = text; })
      .require();
  command.does(shared, report_command);
}

void add_doctor(const Command& root) {
  root.add("doctor", "Check what this machine can build and run", "doctor").does(doctor_command);
}

}  // namespace

void add_commands(const Command& root) {
  for (const auto add : {add_tune, add_compile, add_run, add_inspect, add_records, add_report,
                         add_pool_commands, add_doctor})
    add(root);
}

}  // namespace burnish::cli
