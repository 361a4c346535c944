#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "runner/report.h"
#include "support/text.h"

namespace burnish::cli {

namespace {

Json to_json(const QuantizationErrors& errors) {
  Json outputs = Json::array(), layers = Json::array();
  for (const auto& [name, rms_share, largest_share] : errors.outputs)
    outputs.push_back({{"name", name}, {"rms_error", rms_share}, {"largest_error", largest_share}});
  for (const auto& [name, share] : errors.layers)
    layers.push_back({{"name", name}, {"share", share}});
  return {{"samples", errors.samples}, {"outputs", outputs}, {"layers", layers}};
}

void print_errors(const QuantizationErrors& errors) {
  const auto percent = [](double share) { return fmt::format("{:.2f}%", 100 * share); };
  if (!errors.layers.empty())
    fmt::print("Quantised {}. ", count_of(std::ssize(errors.layers), "layer"));
  fmt::print("Against float32, over {}:\n", count_of(errors.samples, "sample"));
  std::vector<Row> rows{{"output", "rms error", "largest error"}};
  for (const auto& [name, rms_share, largest_share] : errors.outputs)
    rows.push_back({name, percent(rms_share), percent(largest_share)});
  print_table("<>>", rows);
  if (errors.layers.empty()) return;

  constexpr size_t most_rows = 8;
  constexpr double most_of_it = 0.8;
  rows = {{"layer", "share of the error"}};
  double shown = 0;
  for (const auto& [name, share] : errors.layers) {
    if (shown > most_of_it || rows.size() > most_rows) break;
    rows.push_back({name, percent(share)});
    shown += share;
  }
  fmt::print("\n");
  print_table("<>", rows);
}

}  // namespace

void compile_command(const CompileOptions& options, Format format) {
  const CompileSummary summary = compile(options);
  if (format == Format::json) {
    Json files = Json::array();
    for (const Path& file : summary.files) files.push_back(to_text(file));
    Json report{{"target", summary.target},
                {"kernels", summary.kernels},
                {"tunable_kernels", summary.tunable_kernels},
                {"recorded_kernels", summary.recorded_kernels},
                {"borrowing_kernels", summary.borrowing_kernels},
                {"weights_bytes", summary.weights_bytes},
                {"arena_bytes", summary.arena_bytes},
                {"files", files}};
    if (summary.quantization.samples > 0) report["quantization"] = to_json(summary.quantization);
    print_json(report);
    return;
  }

  std::vector<Row> rows{
      {"target", summary.target},
      {"kernels", fmt::format("{}, of which {} can be tuned and {} had a record", summary.kernels,
                              summary.tunable_kernels, summary.recorded_kernels)},
      {"weights", format_bytes(summary.weights_bytes)},
      {"arena", format_bytes(summary.arena_bytes)}};
  if (summary.borrowing_kernels > 0)
    rows.push_back({"borrowed", fmt::format("{} with no record took the schedule of a similar one",
                                            count_of(summary.borrowing_kernels, "kernel"))});
  for (const Path& file : std::span(summary.files).subspan(1))
    rows.push_back({"with", to_text(file)});
  for (const Path& dump : summary.dumps) rows.push_back({"dump", to_text(dump)});
  fmt::print("Wrote {}\n", name_of(options.output));
  print_table("<<", rows);
  if (summary.quantization.samples > 0) print_errors(summary.quantization);
}

}  // namespace burnish::cli
