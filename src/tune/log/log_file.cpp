#include "tune/log/log_file.h"

#include <fmt/format.h>

#include <algorithm>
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
  if (line.ends_with(byte_order_mark)) line.remove_suffix(byte_order_mark.size());
  return line;
}

// AutoTVM's lines, the auto-scheduler's, and MetaSchedule's records and workloads.
bool is_from_tvm(std::string_view line) {
  if (line.starts_with(R"({"input": [)") || line.starts_with(R"({"i": [)")) return true;
  const size_t after_number = line.find_first_not_of("0123456789\"", 1);
  if (!line.starts_with('[') || after_number == std::string_view::npos || after_number == 1)
    return false;
  return line.substr(after_number).starts_with(",[[[") ||
         line.substr(after_number - 1, 3) == "\",\"";
}

double positive(const Json& number) {
  const double value = number;
  if (value <= 0) throw std::invalid_argument("a time or a rate is positive");
  return value;
}

std::optional<double> positive_if_present(const Json& json, const char* field) {
  return json.contains(field) ? std::optional(positive(json.at(field))) : std::nullopt;
}

int64_t count_in(const Json& number) {
  if (!number.is_number_unsigned() || number > INT32_MAX) throw std::invalid_argument("a count");
  return number;
}

// These throw if a field is missing, or is not what it should be.

Record to_record(const Json& json) {
  const Json& schedule = json.at("schedule");
  Record record{.key = json.at("key"),
                .base = json.value("base", ""),
                .task = json.at("task"),
                .layer = json.value("layer", ""),
                .sizes = json.value("sizes", std::vector<int64_t>()),
                .uses = count_in(json.value("uses", Json(1U))),
                .flops = json.at("flops"),
                .bytes = json.value("bytes", int64_t{0}),
                .target = json.at("target"),
                .hardware = json.at("hardware"),
                .round = count_in(json.at("round")),
                .schedule = {.family = schedule.at("family"), .version = schedule.at("version")},
                .is_default = json.value("default", false),
                .is_verdict = json.value("verdict", false),
                .default_ms = positive_if_present(json, "default_ms")};
  schedule.at("knobs").get_to(record.schedule.knobs);
  if (json.contains("failure"))
    record.failure = Failure(parse_cause(json.at("failure").get<std::string>()).value(),
                             json.value("detail", ""));
  else
    record.ms = positive(json.at("ms"));
  if (json.contains("peak_gflops"))
    record.roofline = {positive(json.at("peak_gflops")), positive(json.at("peak_gb_per_s"))};
  record.timeline = json.value("timeline", Timeline());
  return record;
}

Heat to_heat(const Json& json) {
  Heat heat{json.at("heat"), json.at("target"), json.at("hardware")};
  for (const auto& [key, ms] : json.at("times").items()) heat.ms.emplace(key, positive(ms));
  return heat;
}

ModelVerdict to_model_verdict(const Json& json) {
  ModelVerdict verdict{.key = json.at("model"),
                       .target = json.at("target"),
                       .hardware = json.at("hardware"),
                       .round = count_in(json.at("round")),
                       .layouts = json.at("layouts"),
                       .contender = json.at("contender"),
                       .ms = positive_if_present(json, "ms"),
                       .default_ms = positive_if_present(json, "default_ms"),
                       .is_default = json.value("default", false)};
  json.at("proposals").get_to(verdict.proposals);
  for (const auto& [key, uses] : json.at("uses").items()) verdict.uses.emplace(key, count_in(uses));
  return verdict;
}

std::optional<Flaw> parse_line(std::string_view line, Log& log) {
  if (is_from_tvm(line)) return Flaw::tvm;
  const Json json = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!json.contains(version_field)) {
    const bool began_well = line.starts_with(record_start) || record_start.starts_with(line);
    // A machine that loses its power may leave zeros where the last lines were to go.
    return began_well || line.find_first_not_of('\0') == line.npos ? Flaw::torn : Flaw::foreign;
  }
  try {
    if (json.at(version_field).get<int64_t>() > format_version) return Flaw::newer;
    if (json.contains("model"))
      log.models.push_back(to_model_verdict(json));
    else if (json.contains("heat"))
      log.heats.push_back(to_heat(json));
    else
      log.records.push_back(to_record(json));
    return std::nullopt;
  } catch (const std::exception&) {
    return Flaw::torn;
  }
}

struct Reading {
  Log log;
  std::map<Flaw, int64_t> skipped;

  // A run that is killed in its first record leaves a torn line alone, and may still be resumed.
  std::optional<Flaw> grave_flaw() const {
    if (skipped.empty() || skipped.rbegin()->first == Flaw::torn) return std::nullopt;
    return skipped.rbegin()->first;
  }
};

Reading parse(std::string_view text) {
  Reading reading;
  for (text = skip_blanks(text); !text.empty(); text = skip_blanks(text))
    if (const std::optional<Flaw> flaw = parse_line(take_line(text), reading.log))
      ++reading.skipped[*flaw];
  return reading;
}

template <class Entry>
std::string finish_line(Json json, const Entry& entry) {
  json["target"] = entry.target;
  json["hardware"] = entry.hardware;
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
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
  if (record.roofline) {
    json["peak_gflops"] = record.roofline->gflops;
    json["peak_gb_per_s"] = record.roofline->gigabytes_per_second;
  }
  if (!record.timeline.empty()) json["timeline"] = record.timeline;
  if (!record.base.empty()) json["base"] = record.base;
  if (!record.layer.empty()) json["layer"] = record.layer;
  if (!record.sizes.empty()) json["sizes"] = record.sizes;
  if (record.uses != 1) json["uses"] = record.uses;
  if (record.bytes != 0) json["bytes"] = record.bytes;
  return finish_line(std::move(json), record);
}

std::string to_json(const Heat& heat) {
  return finish_line({{version_field, format_version}, {"heat", heat.key}, {"times", heat.ms}},
                     heat);
}

std::string to_json(const ModelVerdict& verdict) {
  Json json{{version_field, format_version},  {"model", verdict.key},
            {"round", verdict.round},         {"layouts", verdict.layouts},
            {"proposals", verdict.proposals}, {"uses", verdict.uses},
            {"contender", verdict.contender}};
  if (verdict.is_default) json["default"] = true;
  if (verdict.ms) json["ms"] = *verdict.ms;
  if (verdict.default_ms) json["default_ms"] = *verdict.default_ms;
  return finish_line(std::move(json), verdict);
}

std::string to_sorted_text(const Log& log) {
  // Hardware, kind, task, key, round and whether it is a verdict; then the line itself.
  using Text = std::string;
  std::set<std::tuple<Text, int, Text, Text, int64_t, bool, Text>> lines;
  for (const Record& one : log.records)
    lines.emplace(one.hardware, 0, one.task, one.key, one.round, one.is_verdict, to_json(one));
  for (const Heat& one : log.heats)
    lines.emplace(one.hardware, 1, "", one.key, 0, false, to_json(one));
  for (const ModelVerdict& one : log.models)
    lines.emplace(one.hardware, 2, "", one.key, one.round, true, to_json(one));
  std::string text;
  for (const auto& line : lines) text += std::get<6>(line) + "\n";
  return text;
}

bool looks_like_records(std::string_view contents) {
  contents = skip_blanks(contents);
  return contents.starts_with(record_start) || is_from_tvm(contents);
}

Log read_log(const Path& path) {
  Reading reading = parse(read_file(path));
  const Log& log = reading.log;
  if (const std::optional<Flaw> flaw = reading.grave_flaw();
      flaw && log.records.empty() && log.heats.empty() && log.models.empty())
    throw UserError({.where = name_of(path),
                     .cause = "it is " + describe(*flaw).cause,
                     .cure = describe(*flaw).cure});
  for (const auto& [flaw, count] : reading.skipped)
    notice(fmt::format("{}: skipping {} {}", path.string(), count_of(count, "line"),
                       describe(flaw).cause));
  return std::move(reading.log);
}

void require_replaceable(const Path& path, const Log& source) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return;
  const auto refusal = [&](const std::string& loss, std::string cure) {
    return UserError({.where = name_of(path),
                      .cause = "replacing it would lose " + loss,
                      .cure = std::move(cure)});
  };
  const Reading reading = parse(read_file(path));
  if (const std::optional<Flaw> flaw = reading.grave_flaw())
    throw refusal("what is " + describe(*flaw).cause, "choose another --output");
  std::set<std::string> known;
  for (const Record& record : source.records) known.insert(to_json(record));
  for (const Record& record : reading.log.records)
    if (!record.is_verdict && !record.is_default && !record.failure &&
        !known.contains(to_json(record)))
      throw refusal("its trials", "name it among the logs to read, or choose another --output");
}

void Journal::write(const Record& record) {
  file_.append(to_json(record));
  log_.records.push_back(record);
}

void Journal::write(const Heat& heat) {
  file_.append(to_json(heat));
  log_.heats.push_back(heat);
}

void Journal::write(const ModelVerdict& verdict) {
  file_.append(to_json(verdict));
  log_.models.push_back(verdict);
}

Log Journal::catch_up() {
  Log news = parse(file_.read_others()).log;
  log_.add(news);
  return news;
}

}  // namespace burnish
