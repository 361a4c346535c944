#include "runner/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/text.h"

namespace burnish::cli {

void print_json(const Json& object) {
  // Escaped to ASCII, a model's names cannot steer a terminal.
  fmt::print("{}\n", object.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace));
}

Json step_json(const abi::Step& step) {
  return {{"name", step.name},
          {"kernel", step.kernel},
          {"schedule", step.schedule},
          {"flops", step.flops}};
}

std::string printable_lines(std::string_view text) {
  std::string lines;
  for (const std::string& line : split(text, "\n"))
    lines += (lines.empty() ? "" : "\n") + printable(line);
  return lines;
}

void print_table(std::string_view alignment, const std::vector<Row>& rows) {
  std::vector<size_t> widths(alignment.size());
  for (const Row& row : rows)
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], printable(row[i]).size());

  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i)
      line += alignment[i] == '<' ? fmt::format("  {:<{}}", printable(row[i]), widths[i])
                                  : fmt::format("  {:>{}}", printable(row[i]), widths[i]);
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

}  // namespace burnish::cli
