#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/report.h"
#include "cli/subject.h"
#include "runtime/library.h"
#include "runtime/params.h"
#include "runtime/session.h"
#include "runtime/timer.h"
#include "support/cpu.h"
#include "support/elements.h"
#include "support/npz.h"
#include "support/text.h"

namespace burnish::cli {
namespace {

struct Score {
  int64_t index;
  double value;
};

struct Results {
  std::vector<NamedTensor> outputs;  // Under the names that they have in --outputs.
  std::vector<Score> top;
  std::optional<Statistics> time;
  std::vector<double> steps_ms;
};

struct Loaded {
  explicit Loaded(const Path& path) : library(path) {
    if (library.module().params_hash) params.emplace(path, library.module());
  }

  Library library;
  std::optional<Params> params;
};

Loaded load(const Subject& subject) {
  const Kind kind = kind_of(subject);
  if (kind == Kind::library) return Loaded(subject.name());
  if (kind == Kind::records)
    throw UserError(
        {.where = printable(subject.name()),
         .cause = "it is neither a library nor a model",
         .cure = "if it is a record log, give it to --tuning-records beside the model"});
  const TempDir folder;
  CompileOptions options = subject.compile;
  options.output = folder.path() / "model.so";
  compile(options);
  return Loaded(options.output);
}

std::vector<Score> largest(const Tensor& tensor, int64_t count) {
  std::vector<Score> scores(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) scores[i] = {i, load_element(tensor, i)};
  const auto end = scores.begin() + std::min(count, tensor.size());
  std::ranges::partial_sort(scores, end, {}, [](const Score& score) {
    const bool is_nan = std::isnan(score.value);
    return std::tuple(is_nan, is_nan ? 0 : -score.value, score.index);
  });
  return {scores.begin(), end};
}

// The median of each step.
std::vector<double> profile(Session& session, const abi::Module& module, int64_t runs) {
  std::vector<std::vector<double>> samples(module.step_count);
  for (int64_t run = 0; run < runs; ++run) {
    const std::vector<double> steps_ms = session.profile();
    for (size_t step = 0; step < samples.size(); ++step) samples[step].push_back(steps_ms[step]);
  }
  std::vector<double> medians;
  for (std::vector<double>& step : samples) medians.push_back(summarize(std::move(step)).median_ms);
  return medians;
}

void print_profile(const abi::Module& module, const std::vector<double>& steps_ms) {
  const double total_ms = std::accumulate(steps_ms.begin(), steps_ms.end(), 0.0);
  // Operations are counted when compiling, so they are right only for fixed sizes.
  const bool is_fixed = module.symbol_count == 0 && module.slot_count == 0;
  const auto row = [&](double ms, int64_t flops, const Row& words) {
    Row cells{fmt::format("{:.4f}", ms),
              fmt::format("{:.1f}%", total_ms > 0 ? 100 * ms / total_ms : 0),
              is_fixed && flops > 0 && ms > 0
                  ? fmt::format("{:.1f}", static_cast<double>(flops) / ms / 1e6)
                  : "-"};
    cells.insert(cells.end(), words.begin(), words.end());
    return cells;
  };
  std::vector<Row> rows{{"ms", "share", "GFLOPS", "node", "kernel", "schedule"}};
  int64_t total_flops = 0;
  for (int64_t i = 0; i < module.step_count; ++i) {
    const abi::Step& step = module.steps[i];
    rows.push_back(row(steps_ms[i], step.flops, {step.name, step.kernel, step.schedule}));
    total_flops += step.flops;
  }
  rows.push_back(row(total_ms, total_flops, {"total"}));
  fmt::print("Profile:\n");
  print_table(">>><<<", rows);
}

void print_text(const abi::Module& module, const Results& results, const RunOptions& options) {
  std::vector<Row> rows;
  for (int64_t i = 0; i < module.output_count; ++i) {
    const auto& [key, tensor] = results.outputs[i];
    rows.push_back({key, module.outputs[i].name,
                    fmt::format("{}{}", to_string(tensor.dtype()), format_shape(tensor.shape()))});
  }
  fmt::print("Outputs:\n");
  print_table("<<<", rows);

  if (options.top > 0) {
    rows = {{"index", "value"}};
    for (const Score& score : results.top)
      rows.push_back({std::to_string(score.index), fmt::format("{:.7g}", score.value)});
    fmt::print("Top {} of output_0:\n", results.top.size());
    print_table(">>", rows);
  }
  if (options.profiles) print_profile(module, results.steps_ms);
  if (const std::optional<Statistics>& time = results.time) {
    // As tvmc lays it out, for the scripts that read it.
    fmt::print("Execution time summary:\n{:^12} {:^12} {:^12} {:^12} {:^12}\n", "mean (ms)",
               "median (ms)", "max (ms)", "min (ms)", "std (ms)");
    fmt::print("{:^12.4f} {:^12.4f} {:^12.4f} {:^12.4f} {:^12.4f}\n", time->mean_ms,
               time->median_ms, time->max_ms, time->min_ms, time->std_ms);
  }
}

Json as_json(const abi::Module& module, const Results& results, const RunOptions& options) {
  Json object = Json::object();
  if (const std::optional<Statistics>& time = results.time)
    object = {{"mean_ms", time->mean_ms},
              {"median_ms", time->median_ms},
              {"std_ms", time->std_ms},
              {"min_ms", time->min_ms},
              {"max_ms", time->max_ms}};
  object["outputs"] = Json::array();
  for (int64_t i = 0; i < module.output_count; ++i) {
    const Tensor& tensor = results.outputs[i].tensor;
    object["outputs"].push_back({{"name", module.outputs[i].name},
                                 {"dtype", to_string(tensor.dtype())},
                                 {"shape", tensor.shape()}});
  }
  if (options.top > 0) object["top"] = Json::array();
  for (const Score& score : results.top)
    object["top"].push_back({{"index", score.index}, {"value", score.value}});
  if (options.profiles) object["profile"] = Json::array();
  for (size_t i = 0; i < results.steps_ms.size(); ++i) {
    object["profile"].push_back(step_json(module.steps[i]));
    object["profile"].back()["median_ms"] = results.steps_ms[i];
  }
  return object;
}

}  // namespace

void run_command(const RunOptions& options, Format format) {
  std::optional<AtomicFile> outputs_file;
  if (options.outputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(*options.outputs, options.subject.name(), missing))
      throw UsageError({.where = "--outputs",
                        .cause = "it would overwrite what is being run",
                        .cure = "name an .npz file"});
    outputs_file.emplace(*options.outputs);
  }

  const auto [library, params] = load(options.subject);
  const abi::Module& module = library.module();
  release_library_pages();  // Merely starting LLVM touches about 40 MiB, and a run needs none of
                            // it.
  ThreadPool pool(options.subject.compile.threads.value_or(usable_cores()));
  Session session(module, pool);
  set_inputs(session, module, options.inputs, options.fill_mode);

  // Weights stream through the TLB on every run, which is far cheaper on huge pages.
  // Those of a .params file stay mapped, as they may not fit in memory.
  const Pages weights = params
                            ? Pages()
                            : Pages::moved_from_file({static_cast<const std::byte*>(module.weights),
                                                      static_cast<size_t>(module.weights_bytes)});
  session.set_weights(params ? params->weights() : weights.data());
  session.run();

  Results results;
  if (options.prints_time)
    results.time = summarize(
        time_calls([&] { session.run(); }, {.number = options.number, .repeat = options.repeat}));
  if (options.profiles)
    results.steps_ms = profile(session, module, options.number * options.repeat);
  for (const Tensor& output : session.outputs())
    results.outputs.push_back({fmt::format("output_{}", results.outputs.size()), output});
  if (options.top > 0 && !results.outputs.empty())
    results.top = largest(results.outputs[0].tensor, options.top);

  if (outputs_file) {
    write_npz(*outputs_file, results.outputs);
    outputs_file->commit();
  }
  if (format == Format::json)
    print_json(as_json(module, results, options));
  else
    print_text(module, results, options);
}

}  // namespace burnish::cli
