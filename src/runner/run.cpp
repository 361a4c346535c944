#include "runner/run.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "runner/report.h"
#include "runner/values.h"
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

void add_run_flags(const Command& command, RunOptions& options) {
  command.flag("-i,--inputs", "NPZ", "Arrays under the names of the model's inputs",
               [&](Text text) { options.inputs = to_path(text); });
  command.flag("-o,--outputs", "NPZ", "Write the outputs as output_0, output_1, ...",
               [&](Text text) { options.outputs = to_path(text); });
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
}

void add_threads_flag(const Command& command, std::optional<int>& threads) {
  command.flag("--threads", "N", "Default: the physical cores that this process may use",
               [&](Text text) { threads = static_cast<int>(whole_number(text, 1, most_threads)); });
}

void run_compiled(const RunOptions& options, const std::function<Path()>& find, Format format) {
  std::optional<AtomicFile> outputs_file;
  if (options.outputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(*options.outputs, to_path(options.file), missing))
      throw UsageError({.where = "--outputs",
                        .cause = "it would overwrite what is being run",
                        .cure = "name an .npz file"});
    outputs_file.emplace(*options.outputs);
  }

  const CompiledModel model(find());
  const abi::Module& module = model.module();
  // Merely starting LLVM touches about 40 MiB, and a run needs none of it.
  release_library_pages();
  ThreadPool pool(options.threads.value_or(usable_cores()));
  Session session(module, pool);
  set_inputs(session, module, options.inputs, options.fill_mode);
  session.set_weights(model.weights());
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
