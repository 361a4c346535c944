#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "runner/report.h"
#include "support/text.h"

namespace burnish::cli {

void compile_command(const CompileOptions& options, Format format) {
  const CompileSummary summary = compile(options);
  if (format == Format::json) {
    Json files = Json::array();
    for (const Path& file : summary.files) files.push_back(to_text(file));
    print_json({{"target", summary.target},
                {"kernels", summary.kernels},
                {"tunable_kernels", summary.tunable_kernels},
                {"recorded_kernels", summary.recorded_kernels},
                {"borrowing_kernels", summary.borrowing_kernels},
                {"weights_bytes", summary.weights_bytes},
                {"arena_bytes", summary.arena_bytes},
                {"files", files}});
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
}

}  // namespace burnish::cli
