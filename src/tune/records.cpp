#include "tune/records.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "support/console.h"
#include "support/error.h"
#include "support/text.h"

namespace burnish {
namespace {

using Json = nlohmann::ordered_json;

constexpr int64_t format_version = 1;
constexpr const char* version_field = "burnish_record";
// Quotes are escaped in strings, so this is never in the middle of a record.
constexpr std::string_view record_start = R"({"burnish_record")";
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::string_view blanks = " \t\r\n";

// Why a line is of no use.
enum class Flaw : uint8_t { torn, foreign, tvm, newer };

Diagnosis describe(Flaw flaw) {
  switch (flaw) {
    case Flaw::torn: return {.cause = "cut short or damaged"};
    case Flaw::foreign:
      return {.cause = "not in the format of tuning records",
              .cure = "name a log that 'burnish tune' wrote"};
    case Flaw::tvm:
      return {.cause = "written by TVM, whose schedules mean nothing to Burnish",
              .cure = "tune again with 'burnish tune', into a new file"};
    case Flaw::newer: return {.cause = "written by a newer Burnish", .cure = "upgrade Burnish"};
  }
  throw InternalError("an unknown flaw");
}

std::string_view skip_blanks(std::string_view text) {
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    if (!text.starts_with(byte_order_mark)) return text;
    text.remove_prefix(byte_order_mark.size());
  }
}

// Takes the next line off `text`. It ends early where a log was joined on to an unfinished one.
std::string_view take_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  line = line.substr(0, line.find(record_start, 1));
  text.remove_prefix(line.size());
  return line;
}

// AutoTVM's lines, and the auto-scheduler's.
bool is_from_tvm(std::string_view line) {
  return line.starts_with(R"({"input": [)") || line.starts_with(R"({"i": [)");
}

double positive(const Json& number) {
  const double value = number;
  if (value <= 0) throw std::invalid_argument("a time is positive");
  return value;
}

// Throws if a field is missing, or is not what it should be.
Record from_json(const Json& json) {
  const Json& schedule = json.at("schedule");
  Record record{.key = json.at("key"),
                .task = json.at("task"),
                .flops = json.at("flops"),
                .target = json.at("target"),
                .hardware = json.at("hardware"),
                .round = json.at("round").get<int32_t>(),
                .schedule = {.family = schedule.at("family"), .version = schedule.at("version")},
                .is_default = json.value("default", false),
                .is_verdict = json.value("verdict", false)};
  schedule.at("knobs").get_to(record.schedule.knobs);
  if (json.contains("failure"))
    record.failure = Failure(parse_cause(json.at("failure").get<std::string>()).value(),
                             json.value("detail", ""));
  else
    record.ms = positive(json.at("ms"));
  if (json.contains("default_ms")) record.default_ms = positive(json.at("default_ms"));
  return record;
}

std::variant<Record, Flaw> parse_line(std::string_view line) {
  const Json json = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!json.contains(version_field)) {
    if (is_from_tvm(line)) return Flaw::tvm;
    const bool began_well = line.starts_with(record_start) || record_start.starts_with(line);
    return began_well ? Flaw::torn : Flaw::foreign;
  }
  try {
    if (json.at(version_field).get<int64_t>() > format_version) return Flaw::newer;
    return from_json(json);
  } catch (const std::exception&) {
    return Flaw::torn;
  }
}

// Equal for equal schedules only.
std::string identity_of(const Schedule& schedule) {
  return fmt::format("{} {}", schedule.version, to_string(schedule));
}

}  // namespace

std::string to_json(const Record& record) {
  Json json{{version_field, format_version},
            {"key", record.key},
            {"task", record.task},
            {"flops", record.flops},
            {"round", record.round},
            {"schedule",
             {{"family", record.schedule.family},
              {"version", record.schedule.version},
              {"knobs", record.schedule.knobs}}}};
  if (record.is_default) json["default"] = true;
  if (record.is_verdict) json["verdict"] = true;
  if (record.failure) {
    json["failure"] = to_string(record.failure->cause());
    json["detail"] = record.failure->what();
  } else {
    json["ms"] = record.ms;
  }
  if (record.default_ms) json["default_ms"] = *record.default_ms;
  json["target"] = record.target;
  json["hardware"] = record.hardware;
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

bool looks_like_records(std::string_view contents) {
  contents = skip_blanks(contents);
  return contents.starts_with(record_start) || is_from_tvm(contents);
}

std::vector<Record> read_records(const Path& path) {
  const std::string contents = read_file(path);
  std::vector<Record> records;
  std::map<Flaw, int64_t> skipped;
  for (std::string_view rest = skip_blanks(contents); !rest.empty(); rest = skip_blanks(rest)) {
    auto line = parse_line(take_line(rest));
    if (auto* record = std::get_if<Record>(&line))
      records.push_back(std::move(*record));
    else
      ++skipped[std::get<Flaw>(line)];
  }

  // A run that is killed in its first record leaves a torn line alone, and may still be resumed.
  if (records.empty() && !skipped.empty() && skipped.rbegin()->first != Flaw::torn) {
    const Diagnosis flaw = describe(skipped.rbegin()->first);
    throw UserError(
        {.where = printable(path.string()), .cause = "it is " + flaw.cause, .cure = flaw.cure});
  }
  for (const auto& [flaw, count] : skipped)
    notice(fmt::format("{}: skipping {} {}", path.string(), count_of(count, "line"),
                       describe(flaw).cause));
  return records;
}

const Record* find_winner(std::span<const Record> records) {
  std::set<std::string> failed;
  for (const Record& record : records)
    if (record.failure) failed.insert(identity_of(record.schedule));

  // Rounds tie where logs were joined. The gain over the default is then the fairest measure.
  const auto rank = [](const Record& record) {
    return std::tuple(record.is_verdict, record.round,
                      record.default_ms.value_or(record.ms) / record.ms, -record.ms,
                      identity_of(record.schedule));
  };
  const Record* winner = nullptr;
  for (const Record& record : records) {
    if (!record.is_verdict && !record.is_default) continue;
    if (failed.contains(identity_of(record.schedule))) continue;
    if (winner == nullptr || rank(record) > rank(*winner)) winner = &record;
  }
  return winner;
}

std::vector<RecordedTask> summarize_records(std::span<const Record> records) {
  std::vector<std::string> keys;
  std::map<std::string, std::vector<Record>> groups;
  for (const Record& record : records) {
    if (!groups.contains(record.key)) keys.push_back(record.key);
    groups[record.key].push_back(record);
  }

  std::vector<RecordedTask> tasks;
  for (const std::string& key : keys) {
    const std::vector<Record>& group = groups[key];
    std::set<std::string> tried;
    std::set<std::string> failed;
    for (const Record& record : group) {
      tried.insert(identity_of(record.schedule));
      if (record.failure) failed.insert(identity_of(record.schedule));
    }
    tasks.push_back({.task = group.front().task,
                     .target = group.front().target,
                     .trials = std::ssize(tried),
                     .failed = std::ssize(failed)});
    if (const Record* winner = find_winner(group)) tasks.back().winner = *winner;
  }
  return tasks;
}

}  // namespace burnish
