// `burnish records` and `burnish report`, which need only logs.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "runner/report.h"
#include "support/text.h"
#include "tune/log/log_file.h"
#include "tune/log/page.h"

namespace burnish::cli {
namespace {

Log read_logs(const std::vector<std::string>& paths) {
  Log all;
  for (const std::string& path : paths) all.add(read_log(path));
  return all;
}

void write_log(const Log& log, const Log& source, const std::optional<Path>& output) {
  const std::string text = to_sorted_text(log);
  if (!output) return fmt::print("{}", text);
  require_replaceable(*output, source);
  write_file(*output, text);
  fmt::print("Wrote {} to {}\n", count_of(std::ranges::count(text, '\n'), "record"),
             name_of(*output));
}

// A kernel that either log has a winner for.
struct Pair {
  std::string name;
  int64_t uses;
  std::array<std::optional<Record>, 2> winners;

  bool is_complete() const { return winners[0] && winners[1]; }
};

// One winner for each kernel of the default layouts. Where it has taken other forms, that is the
// most used one, with the mean time of them all.
std::vector<Record> winners_of(const Log& log) {
  std::vector<RecordedTask> tasks = summarize_records(log);
  std::ranges::stable_sort(tasks, std::greater(), &RecordedTask::uses);
  std::map<std::string, Record> by_base;
  for (const RecordedTask& task : tasks) {
    if (!task.winner || task.uses == 0) continue;
    Record form = *task.winner;
    form.uses = task.uses;
    if (!form.base.empty()) form.key = form.base;
    const auto [entry, is_new] = by_base.try_emplace(form.key, form);
    if (is_new) continue;
    Record& all = entry->second;
    all.uses += form.uses;
    all.ms += (form.ms - all.ms) * static_cast<double>(form.uses) / static_cast<double>(all.uses);
  }
  std::vector<Record> winners;
  winners.reserve(by_base.size());
  for (const auto& [key, winner] : by_base) winners.push_back(winner);
  std::ranges::stable_sort(winners, {}, &Record::sizes);
  return winners;
}

// The same key if there is one, or else the same kernel on other hardware.
std::vector<Pair> pair_up(const Log& first, const Log& second) {
  std::vector<Record> right = winners_of(second);
  std::vector<Pair> pairs;
  for (const Record& winner : winners_of(first))
    pairs.push_back({winner.task, winner.uses, {winner}});
  for (const bool by_key : {true, false}) {
    for (Pair& pair : pairs) {
      const auto match = std::ranges::find_if(right, [&](const Record& b) {
        const Record& a = *pair.winners[0];
        return by_key ? a.key == b.key : a.hardware != b.hardware && a.task == b.task;
      });
      if (pair.is_complete() || match == right.end()) continue;
      pair.winners[1] = *match;
      pair.uses = std::max(pair.uses, match->uses);
      right.erase(match);
    }
  }
  for (const Record& winner : right)
    pairs.push_back({winner.task, winner.uses, {std::nullopt, winner}});
  std::ranges::stable_sort(pairs, {}, &Pair::name);
  return pairs;
}

}  // namespace

void best_command(const LogOptions& options) {
  const Log log = read_logs(options.logs);
  write_log(best_of(log), log, options.output);
}

void merge_command(const LogOptions& options) {
  const Log log = read_logs(options.logs);
  write_log(log, log, options.output);
}

void compare_command(const LogOptions& options, Format format) {
  const std::vector<Pair> pairs =
      pair_up(read_log(options.logs.at(0)), read_log(options.logs.at(1)));
  std::array<double, 2> totals{};
  Json list = Json::array();
  std::vector<Row> rows{{"uses", "first ms", "second ms", "gain", "schedules", "kernel"}};
  for (const Pair& pair : pairs) {
    const auto& [a, b] = pair.winners;
    const auto ms_text = [](const std::optional<Record>& one) {
      return one ? fmt::format("{:.4f}", one->ms) : "-";
    };
    const auto described = [](const std::optional<Record>& one) {
      return one ? Json{{"ms", one->ms}, {"schedule", to_string(one->schedule)}} : Json();
    };
    list.push_back({{"name", pair.name},
                    {"uses", pair.uses},
                    {"first", described(a)},
                    {"second", described(b)}});
    rows.push_back({std::to_string(pair.uses), ms_text(a), ms_text(b), "-", "-", pair.name});
    if (!pair.is_complete()) continue;
    rows.back()[3] = fmt::format("{:.2f}x", a->ms / b->ms);
    rows.back()[4] = a->schedule == b->schedule ? "same" : "differ";
    for (const size_t i : {0, 1}) totals[i] += static_cast<double>(pair.uses) * pair.winners[i]->ms;
  }

  if (format == Format::json)
    return print_json({{"tasks", list}, {"first_ms", totals[0]}, {"second_ms", totals[1]}});
  print_table(">>>><<", rows);
  if (totals[1] == 0) return fmt::print("The logs have no kernel in common.\n");
  fmt::print(
      "The kernels in both take {:.4g} ms by the first and {:.4g} ms by the second ({:.2f}x).\n",
      totals[0], totals[1], totals[0] / totals[1]);
}

void report_command(const LogOptions& options) {
  const Path& output = options.output.value();
  std::error_code ignored;
  if (std::filesystem::is_regular_file(output, ignored) &&
      looks_like_records(MappedFile(output).text()))
    throw UserError({.where = name_of(output),
                     .cause = "the page would replace a record log",
                     .cure = "choose another --output"});
  std::string title;
  for (const Path path : options.logs)
    title += (title.empty() ? "" : ", ") + path.filename().string();
  write_file(output, to_page(read_logs(options.logs), title));
  fmt::print("Wrote {}\n", name_of(output));
}

}  // namespace burnish::cli
