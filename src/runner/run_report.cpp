#include "runner/run_report.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "runner/report.h"
#include "support/elements.h"
#include "support/text.h"

namespace burnish::cli {
namespace {

struct Score {
  int64_t index;
  double value;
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

void print_profile(const RunResult& result) {
  double total_ms = 0;
  for (const TimedStep& step : result.steps) total_ms += step.median_ms;
  const auto row = [&](double ms, int64_t flops, const Row& words) {
    Row cells{fmt::format("{:.4f}", ms),
              fmt::format("{:.1f}%", total_ms > 0 ? 100 * ms / total_ms : 0),
              result.has_fixed_sizes && flops > 0 && ms > 0
                  ? fmt::format("{:.1f}", static_cast<double>(flops) / ms / 1e6)
                  : "-"};
    cells.insert(cells.end(), words.begin(), words.end());
    return cells;
  };
  std::vector<Row> rows{{"ms", "share", "GFLOPS", "node", "kernel", "schedule"}};
  int64_t total_flops = 0;
  for (const TimedStep& step : result.steps) {
    rows.push_back(row(step.median_ms, step.flops, {step.name, step.kernel, step.schedule}));
    total_flops += step.flops;
  }
  rows.push_back(row(total_ms, total_flops, {"total"}));
  fmt::print("Profile:\n");
  print_table(">>><<<", rows);
}

double utilisation(const Activity& step) {
  return static_cast<double>(step.gemm_cycles) / static_cast<double>(step.cycles);
}

double gops(const Activity& step, double ms) {
  return 2e-6 * static_cast<double>(step.multiply_adds) / ms;
}

void print_simulated_profile(const RunResult& result) {
  const auto row = [](double ms, const Activity& step, const Row& words) {
    Row cells{fmt::format("{:.4f}", ms), "host", "-", "-", "-", "-"};
    if (step.cycles > 0)
      cells = {cells[0],
               std::to_string(step.cycles),
               fmt::format("{:.1f}", gops(step, ms)),
               fmt::format("{:.1f}%", 100 * utilisation(step)),
               format_bytes(step.bytes_read),
               format_bytes(step.bytes_written)};
    cells.insert(cells.end(), words.begin(), words.end());
    return cells;
  };
  std::vector<Row> rows{
      {"ms", "cycles", "GOPS", "GEMM use", "read", "written", "node", "kernel", "schedule"}};
  Activity total;
  double simulated_ms = 0, host_ms = 0;
  for (size_t i = 0; i < result.steps.size(); ++i) {
    const TimedStep& step = result.steps[i];
    const Activity& own = result.activity[i];
    rows.push_back(row(step.median_ms, own, {step.name, step.kernel, step.schedule}));
    (own.cycles > 0 ? simulated_ms : host_ms) += step.median_ms;
    for (const auto count : {&Activity::cycles, &Activity::gemm_cycles, &Activity::multiply_adds,
                             &Activity::bytes_read, &Activity::bytes_written})
      total.*count += own.*count;
  }
  rows.push_back(row(simulated_ms, total, {"total", "on the accelerator"}));
  rows.push_back(row(host_ms, {}, {"total", "on the host"}));
  fmt::print("Profile:\n");
  print_table(">>>>>><<<", rows);
}

void print_text(const RunResult& result, std::span<const Score> top, const RunOptions& options) {
  std::vector<Row> rows;
  for (const auto& [name, tensor] : result.outputs) {
    rows.push_back({output_key(rows.size()), name,
                    fmt::format("{}{}", to_string(tensor.dtype()), format_shape(tensor.shape()))});
  }
  fmt::print("Outputs:\n");
  print_table("<<<", rows);

  if (options.top > 0) {
    rows = {{"index", "value"}};
    for (const Score& score : top)
      rows.push_back({std::to_string(score.index), fmt::format("{:.7g}", score.value)});
    fmt::print("Top {} of output_0:\n", top.size());
    print_table(">>", rows);
  }
  if (options.settings.profiles)
    result.activity.empty() ? print_profile(result) : print_simulated_profile(result);
  if (const std::optional<Statistics>& time = result.time) {
    // As tvmc lays it out, for the scripts that read it.
    fmt::print("Execution time summary:\n{:^12} {:^12} {:^12} {:^12} {:^12}\n", "mean (ms)",
               "median (ms)", "max (ms)", "min (ms)", "std (ms)");
    fmt::print("{:^12.4f} {:^12.4f} {:^12.4f} {:^12.4f} {:^12.4f}\n", time->mean_ms,
               time->median_ms, time->max_ms, time->min_ms, time->std_ms);
  }
}

Json as_json(const RunResult& result, std::span<const Score> top, const RunOptions& options) {
  Json object = Json::object();
  if (const std::optional<Statistics>& time = result.time)
    object = {{"mean_ms", time->mean_ms},
              {"median_ms", time->median_ms},
              {"std_ms", time->std_ms},
              {"min_ms", time->min_ms},
              {"max_ms", time->max_ms}};
  object["outputs"] = Json::array();
  for (const auto& [name, tensor] : result.outputs) {
    object["outputs"].push_back(
        {{"name", name}, {"dtype", to_string(tensor.dtype())}, {"shape", tensor.shape()}});
  }
  if (options.top > 0) object["top"] = Json::array();
  for (const Score& score : top)
    object["top"].push_back({{"index", score.index}, {"value", score.value}});
  if (options.settings.profiles) object["profile"] = Json::array();
  for (const auto& [name, kernel, schedule, flops, median_ms] : result.steps) {
    object["profile"].push_back(step_json({name.c_str(), kernel.c_str(), schedule.c_str(), flops}));
    object["profile"].back()["median_ms"] = median_ms;
  }
  for (size_t i = 0; i < result.activity.size(); ++i)
    if (const Activity& step = result.activity[i]; step.cycles > 0)
      object["profile"][i].update({{"cycles", step.cycles},
                                   {"gops", gops(step, result.steps[i].median_ms)},
                                   {"utilisation", utilisation(step)},
                                   {"bytes_read", step.bytes_read},
                                   {"bytes_written", step.bytes_written}});
  return object;
}

}  // namespace

std::string output_key(size_t index) { return fmt::format("output_{}", index); }

void print_run(const RunResult& result, const RunOptions& options, Format format) {
  const bool has_top = options.top > 0 && !result.outputs.empty();
  const std::vector<Score> top =
      has_top ? largest(result.outputs[0].tensor, options.top) : std::vector<Score>();
  if (format == Format::json)
    print_json(as_json(result, top, options));
  else
    print_text(result, top, options);
}

}  // namespace burnish::cli
