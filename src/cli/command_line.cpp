#include "cli/command_line.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <functional>
#include <memory>

#include "cli/commands.h"
#include "cli/foreign_flags.h"
#include "cli/values.h"
#include "support/text.h"
#include "target/target.h"

namespace burnish::cli {
namespace {

using Text = const std::string&;

constexpr const char* model_help =
    "An ONNX file, zoo:NAME, or one operator such as op:matmul,m=8,n=64,k=64";

// Declares one command's flags. CLI11 finds the values, and our own functions read them, so that
// every complaint has the same form.
class Command {
 public:
  Command(CLI::App& parent, Text name, Text summary, Text example)
      : app_(parent.add_subcommand(name, summary)) {
    app_->footer("Example:\n  " + example);
  }

  void argument(Text name, std::string& value, Text help) {
    app_->add_option(name, value, help)->type_name("")->required();
  }

  CLI::Option* arguments(Text name, std::vector<std::string>& values, Text help) {
    return app_->add_option(name, values, help)->type_name("")->required();
  }

  void toggle(Text names, bool& value, Text help) { app_->add_flag(names, value, help); }

  CLI::Option* flag(Text names, Text placeholder, Text help,
                    const std::function<void(Text)>& read) {
    const auto read_or_complain = [read, name = names.substr(names.rfind("--"))](Text text) {
      try {
        read(text);
      } catch (const UserError& error) {
        throw UsageError(
            (error.diagnosis().where.empty() ? error.within(name) : error).diagnosis());
      }
    };
    CLI::Option* option = app_->add_option_function<std::string>(names, read_or_complain, help)
                              ->type_name(placeholder);
    return help.empty() ? option->group("") : option;
  }

  // Returns those that mean nothing unless the command is given a model.
  template <class Options>
  std::vector<CLI::Option*> model_flags(Options& options) {
    ModelSource& source = options.source;
    flag("--threads", "N", "Default: the physical cores that this process may use", [&](Text text) {
      options.threads = static_cast<int>(whole_number(text, 1, most_threads));
    });
    return {
        flag("--target", "TARGET", "Such as \"llvm -mcpu=core-avx2\". Default: llvm, this machine",
             [&](Text text) { options.target = text; }),
        flag("--input-shapes", "SHAPES", "Such as \"data:[1,3,224,224] mask:[1,128]\"",
             [&](Text text) { source.input_shapes = parse_input_shapes(text); }),
        flag("--typical", "SIZES",
             "Sizes of dynamic dimensions, such as \"batch=4 seq=32,128\". Schedules are chosen "
             "for the largest of each",
             [&](Text text) { source.typical_sizes = parse_typical_sizes(text); }),
        flag("--output-names", "A,B", "Values to compute in place of the model's outputs",
             [&](Text text) { source.output_names = split(text, ","); }),
        flag("--model-format", "onnx", "Default: recognised by content",
             [&](Text text) { source.format = text; }),
        flag("--precision", "fp32", "The precision to compute in",
             [](Text text) { choice(text, "fp32", "bf16 fp16 int8"); })};
  }

  CLI::Option* records_flag(CompileOptions& options) {
    return flag("--tuning-records", "RECORDS", "The log that 'burnish tune' wrote",
                [&](Text text) { options.records = text; });
  }

  // Adds --json, and keeps `options` alive for the flags that fill it.
  template <class Options, class Action>
  void does(std::shared_ptr<Options> options, Action action) {
    const CLI::Option* json =
        app_->add_flag("--json")->description("Print the result as one JSON object");
    app_->callback([options = std::move(options), action, json] {
      action(*options, json->count() > 0 ? Format::json : Format::text);
    });
  }

  // The same, for a command that writes a file and has no other result.
  template <class Options>
  void does(std::shared_ptr<Options> options, void (*action)(const Options&)) {
    app_->callback([options = std::move(options), action] { action(*options); });
  }

 private:
  CLI::App* app_;
};

void note_model_flags(const std::vector<CLI::Option*>& flags, Subject& subject) {
  for (CLI::Option* flag : flags)
    flag->each([&subject, flag](Text /*value*/) { subject.model_flag = flag->get_name(); });
}

void add_tune(CLI::App& app) {
  Command command(app, "tune", "Find a model's fastest schedules by measuring them",
                  "burnish tune --time-budget 120 --output records.json resnet50.onnx");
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
  command.flag("--parallel", "N", "Threads that build candidates", [&](Text text) {
    options.parallel = static_cast<int>(whole_number(text, 1, most_threads));
  });
  command.flag("--seed", "N", "For the search",
               [&](Text text) { options.seed = whole_number(text, 0, INT64_MAX); });
  command.model_flags(options);
  command.does(shared, tune_command);
}

void add_compile(CLI::App& app) {
  Command command(
      app, "compile", "Turn a model into one self-contained library",
      "burnish compile --tuning-records records.json --output resnet50.so resnet50.onnx");
  const auto shared = std::make_shared<CompileOptions>();
  CompileOptions& options = *shared;
  command.argument("MODEL", options.source.model, model_help);
  command
      .flag("-o,--output", "FILE.so", "The library to write",
            [&](Text text) { options.output = library_path(text); })
      ->required();
  command.records_flag(options);
  command.toggle("--require-records", options.requires_records,
                 "Fail if a tunable kernel has no record");
  command.flag("--dump-code", "graph,loops,ll,asm",
               "Write these stages into the folder FILE.so.dump",
               [&](Text text) { options.dumps = dump_list(text); });
  command.flag("--module-name", "PREFIX", "The library exports PREFIX_module. Default: model",
               [&](Text text) { options.module_name = text; });
  command.flag("-f,--output-format", "", "", [](Text text) { choice(text, "so"); });
  command.model_flags(options);
  command.does(shared, compile_command);
}

void add_run(CLI::App& app) {
  Command command(
      app, "run", "Run and time a library, or a model",
      "burnish run --inputs in.npz --outputs out.npz --print-time --print-top 5 resnet50.so");
  const auto shared = std::make_shared<RunOptions>();
  RunOptions& options = *shared;
  CompileOptions& compile = options.subject.compile;
  command.argument("FILE", compile.source.model, "A library, or a model to compile first");
  command.flag("-i,--inputs", "NPZ", "Arrays under the names of the model's inputs",
               [&](Text text) { options.inputs = text; });
  command.flag("-o,--outputs", "NPZ", "Write the outputs as output_0, output_1, ...",
               [&](Text text) { options.outputs = text; });
  command.flag("--fill-mode", "zeros|ones|random",
               "For the inputs that are not given. Default: random", [&](Text text) {
                 options.fill_mode = static_cast<FillMode>(choice(text, "zeros ones random"));
               });
  command.toggle("--print-time", options.prints_time, "Time the whole call");
  command.toggle("--profile", options.profiles, "Time each kernel");
  command.flag("--print-top", "N", "Show the largest values of the first output",
               [&](Text text) { options.top = whole_number(text); });
  command.flag("--repeat", "N", "Samples of the time. Default: 10",
               [&](Text text) { options.repeat = whole_number(text); });
  command.flag("--number", "N", "Runs that a sample averages. Default: 1",
               [&](Text text) { options.number = whole_number(text); });
  command.flag("--device", "cpu", "What to run on",
               [](Text text) { choice(text, "cpu", "cuda cl opencl vta"); });
  command.flag("--device-id", "", "", [](Text text) { choice(text, "0"); });
  note_model_flags(command.model_flags(compile), options.subject);
  note_model_flags({command.records_flag(compile)}, options.subject);
  command.does(shared, run_command);
}

void add_inspect(CLI::App& app) {
  Command command(app, "inspect", "Describe a model, a library or a record log",
                  "burnish inspect resnet50.onnx");
  const auto subject = std::make_shared<Subject>();
  command.argument("FILE", subject->compile.source.model, "A model, a library or a record log");
  note_model_flags(command.model_flags(subject->compile), *subject);
  command.does(subject, inspect_command);
}

void add_records(CLI::App& app) {
  CLI::App& records = *app.add_subcommand("records", "Prune, merge or compare record logs");
  records.require_subcommand(1)->footer(
      "Example:\n  burnish records best records.json --output best.json");
  const auto shared = std::make_shared<LogOptions>();
  LogOptions& options = *shared;
  const auto add_writer = [&](Command command, void (*action)(const LogOptions&)) {
    command.arguments("RECORDS", options.logs, "One or more logs");
    command.flag("-o,--output", "RECORDS", "It may be one of them. Default: standard output",
                 [&](Text text) { options.output = text; });
    command.does(shared, action);
  };
  add_writer({records, "best", "Keep only what 'compile' needs, sorted",
              "burnish records best records.json --output best.json"},
             best_command);
  add_writer({records, "merge", "Join logs, sorted and without duplicates",
              "burnish records merge monday.json tuesday.json --output records.json"},
             merge_command);
  Command compare(records, "compare", "Set the best times of two logs side by side",
                  "burnish records compare monday.json tuesday.json");
  compare.arguments("RECORDS", options.logs, "Two logs")->expected(2);
  compare.does(shared, compare_command);
}

void add_report(CLI::App& app) {
  Command command(app, "report", "Show a record log as one offline HTML page",
                  "burnish report records.json --output report.html");
  const auto shared = std::make_shared<LogOptions>();
  LogOptions& options = *shared;
  command.arguments("RECORDS", options.logs, "One or more logs");
  command
      .flag("-o,--output", "HTML", "The page to write", [&](Text text) { options.output = text; })
      ->required();
  command.does(shared, report_command);
}

void add_doctor(CLI::App& app) {
  app.add_subcommand("doctor", "Check what this machine can build and run")
      ->footer("Example:\n  burnish doctor")
      ->callback(doctor_command);
}

// CLI11 would only list the words that were left over. It also takes "--flag=" to mean that the
// next word is the value.
void check_spelling(const CLI::App& command, std::span<const std::string> words) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options())
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  for (const std::string& word : words) {
    if (word == "--") return;
    if (!word.starts_with("--")) continue;
    const std::string name = word.substr(0, word.find('='));
    if (std::ranges::count(names, name) == 0)
      throw UsageError(
          {.cause = fmt::format("'{}' has no flag {}", command.get_name(), quote(name)),
           .cure = fmt::format("the nearest is {}", nearest(name, names))});
    if (word == name + "=")
      throw UsageError({.where = name, .cause = "it has no value", .cure = "give one"});
  }
}

const CLI::App& find_command(const CLI::App& app, const std::string& name) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_name() == name) return *command;
    names.push_back(command->get_name());
  }
  throw UsageError({.cause = fmt::format("there is no command {}", quote(name)),
                    .cure = fmt::format("the nearest is {}", quote(nearest(name, names)))});
}

}  // namespace

void execute(const std::vector<std::string>& words) {
  CLI::App app("Burnish compiles a model to code that is tuned for the machine it runs on.",
               "burnish");
  app.set_version_flag("--version", "burnish " BURNISH_VERSION, "Print the version");
  app.set_help_flag("-h,--help", "Print this help");
  app.get_formatter()->column_width(36);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.group("Commands");
  app.require_subcommand(1);
  add_tune(app);
  add_compile(app);
  add_run(app);
  add_inspect(app);
  add_records(app);
  add_report(app);
  add_doctor(app);
  app.footer(
      "Example:\n"
      "  burnish tune --output records.json resnet50.onnx\n"
      "  burnish compile --tuning-records records.json --output resnet50.so resnet50.onnx\n"
      "  burnish run --print-time resnet50.so");

  const std::vector<std::string> ours = without_foreign_flags(words);
  if (ours.empty())
    throw UsageError({.cause = "no command is given", .cure = "see 'burnish --help'"});
  const CLI::App* command = &app;
  std::string name;
  for (const std::string& word : ours) {
    if (word.starts_with('-') || command->get_subcommands({}).empty()) break;
    command = &find_command(*command, word);
    name += word + " ";
  }
  check_spelling(*command, command == &app ? std::vector{ours[0]} : ours);
  try {
    app.parse(std::vector(ours.rbegin(), ours.rend()));
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    throw UsageError({.cause = error.what(), .cure = fmt::format("see 'burnish {}--help'", name)});
  }
}

}  // namespace burnish::cli
