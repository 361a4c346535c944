#include "tune/log/records.h"

#include <gmock/gmock.h>

#include "support/errors.h"
#include "tune/examples.h"
#include "tune/history.h"
#include "tune/log/log_file.h"

namespace burnish {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Version 1, which every later Burnish must read.
const std::string line =
    R"({"burnish_record":1,"key":"key","task":"triple","flops":300000,"round":2,)"
    R"("schedule":{"family":"tiles","version":1,"knobs":{"number":5}},"verdict":true,)"
    R"("ms":0.25,"default_ms":0.5,"target":"llvm","hardware":"hardware"})";

const std::string tvm_line =
    R"({"input": ["llvm -keys=cpu", "dense_pack.x86", [], {}], "config": {"index": 1}, )"
    R"("result": [[0.1], 0, 1.5, 1700000000], "version": 0.2, "tvm_version": "0.18.0"})";

struct Reading {
  std::vector<Record> records;
  std::string notices;
};

Reading read_text(const std::string& text) {
  const TempDir folder;
  write_file(folder.path() / "log.json", text);
  testing::internal::CaptureStderr();
  try {
    return {read_log(folder.path() / "log.json").records, testing::internal::GetCapturedStderr()};
  } catch (const UserError&) {
    testing::internal::GetCapturedStderr();
    throw;
  }
}

std::string replaced(std::string text, const std::string& part, const std::string& with) {
  return text.replace(text.find(part), part.size(), with);
}

TEST(Records, HaveAFixedFormat) {
  EXPECT_EQ(to_json(verdict(numbered(5), 2, 0.25, 0.5)), line);
  EXPECT_EQ(to_json(read_text(line).records.at(0)), line);
  EXPECT_TRUE(looks_like_records("\xef\xbb\xbf\r\n" + line));
  EXPECT_FALSE(looks_like_records("{}"));
}

TEST(Records, OfEveryKindAreReadWhole) {
  const std::string text =
      R"({"burnish_record":1,"key":"k","task":"conv","flops":9,"round":2,"schedule":{"family":"f",)"
      R"("version":1,"knobs":{}},"verdict":true,"ms":1.0,"default_ms":2.0,"peak_gflops":90.5,)"
      R"("peak_gb_per_s":20.5,"base":"b","layer":"l","sizes":[1,2],"uses":3,"bytes":4,)"
      R"("target":"llvm","hardware":"h"})"
      "\n"
      R"({"burnish_record":1,"heat":"b","times":{"b":1.5,"k":1.0},"target":"llvm","hardware":"h"})"
      "\n"
      R"({"burnish_record":1,"model":"m","round":2,"layouts":"w/nl","proposals":{"together":"w/nl"},)"
      R"("uses":{"b":0,"k":3},"contender":"c","default":true,"ms":5.0,"default_ms":5.0,)"
      R"("target":"llvm","hardware":"h"})"
      "\n";
  const TempDir folder;
  write_file(folder.path() / "log", text + text);
  EXPECT_EQ(to_sorted_text(read_log(folder.path() / "log")), text);
}

TEST(Records, KeepAnyTextOnOneLine) {
  Record record = failed(numbered(0), 1);
  record.task = "a\n\"b\" {\"burnish_record\" \xff";
  const Record read = read_text(to_json(record)).records.at(0);
  EXPECT_EQ(read.task, "a\n\"b\" {\"burnish_record\" \xef\xbf\xbd");
  EXPECT_EQ(to_string(read.failure.value()), "crash: signal 11");
  EXPECT_TRUE(read.is_default);
}

TEST(Records, SurviveEditorsAndJoining) {
  const std::string mark = "\xef\xbb\xbf";
  const Reading reading = read_text(mark + line + "\r\n\r\n \n" + mark + line + line + mark + line);
  EXPECT_EQ(reading.records.size(), 4);
  EXPECT_EQ(reading.notices, "");
}

TEST(Records, SurviveALineTornAnywhere) {
  for (size_t length = 1; length < line.size(); ++length) {
    const std::string torn = line.substr(0, length);
    ASSERT_EQ(read_text(torn).records.size(), 0) << torn;
    const Reading reading = read_text(line + "\n" + torn + line + "\n" + torn);
    ASSERT_EQ(reading.records.size(), 2) << torn;
    ASSERT_THAT(reading.notices, HasSubstr("2 lines cut short"));
  }
}

TEST(Records, WithImpossibleFieldsAreSkipped) {
  for (const std::string& bad :
       {replaced(line, "0.25", "-1"), replaced(line, "0.5", "0"), replaced(line, ":5", ":\"5\""),
        replaced(line, "\"schedule\"", "\"x\""),
        replaced(line, "\"ms\":0.25", "\"failure\":\"x\"")})
    EXPECT_EQ(read_text(bad + "\n" + line).records.size(), 1) << bad;
}

TEST(Records, OfOthersAreReportedAsSuch) {
  const std::string newer = replaced(line, "record\":1", "record\":2");
  EXPECT_THAT([&] { read_text(tvm_line); }, Refuses("log.json", "TVM", "burnish tune"));
  EXPECT_THAT([] { read_text(R"([4,[[[["GetSBlock",[],["a"]]],[]],[0.1]]])"); }, Refuses("TVM"));
  EXPECT_THAT([] { read_text(R"(["1405628616","s2YAAAAA"])"); }, Refuses("TVM"));
  EXPECT_THAT([&] { read_text(newer); }, Refuses("newer Burnish"));
  EXPECT_THAT([&] { read_text("\x08\x07\x12 a model\n{"); }, Refuses("not in the format"));
  const Reading mixed = read_text(tvm_line + "\n" + newer + "\n" + line);
  EXPECT_EQ(mixed.records.size(), 1);
  EXPECT_THAT(mixed.notices, AllOf(HasSubstr("1 line written by TVM"), HasSubstr("newer")));
}

TEST(Winner, IsTheLastVerdictWhateverTheOrderOfTheLines) {
  const std::vector<Record> records{verdict(numbered(1), 1, 1, 2), trial(numbered(3), 3, 0.1),
                                    verdict(numbered(2), 2, 1.5, 2), trial(numbered(0), 1, 2)};
  std::vector<int> order{0, 1, 2, 3};
  do {
    std::vector<Record> shuffled;
    for (const int i : order) shuffled.push_back(records[i]);
    ASSERT_EQ(find_winner(shuffled)->schedule, numbered(2));
  } while (std::ranges::next_permutation(order).found);
}

TEST(Winner, IsNeverAMereTrialNorAScheduleThatFailed) {
  std::vector<Record> records{trial(numbered(1), 1, 1)};
  EXPECT_EQ(find_winner(records), nullptr);
  records.push_back(trial(numbered(0), 1, 2));
  EXPECT_EQ(find_winner(records)->schedule, numbered(0));
  records.push_back(verdict(numbered(1), 1, 1, 2));
  EXPECT_EQ(find_winner(records)->schedule, numbered(1));
  records.push_back(failed(numbered(1), 2));
  EXPECT_EQ(find_winner(records)->schedule, numbered(0));

  const RecordedTask summary = summarize_records({records}).at(0);
  EXPECT_EQ(summary.trials.size(), 2);
  EXPECT_EQ(summary.failed(), 1);
}

TEST(History, PutsTheTimesOfDifferentRunsOnOneScale) {
  const Task task = task_of({numbered(0), numbered(1), numbered(2)});
  Record later = trial(numbered(2), 8, 3);
  later.default_ms = 12;
  const std::vector<Record> log{verdict(numbered(1), 7, 1, 2), trial(numbered(0), 8, 12), later};
  const History history(task, log);
  EXPECT_DOUBLE_EQ(history.find(0)->ms, 2);
  EXPECT_DOUBLE_EQ(history.find(1)->ms, 1);
  EXPECT_DOUBLE_EQ(history.find(2)->ms, 0.5);
}

TEST(History, IgnoresOtherTasksAndSchedulesOutsideTheSpace) {
  const Task task = task_of({numbered(0), numbered(1), numbered(2), numbered(3)});
  Record stranger = verdict(numbered(2), 9, 1, 2);
  stranger.key = "another";
  Record outdated = verdict(numbered(2), 5, 1, 2);
  outdated.schedule.version = 0;
  const std::vector<Record> log{stranger,
                                outdated,
                                verdict(numbered(99), 4, 1, 2),
                                trial(numbered(3), 2, 1),
                                verdict(numbered(1), 1, 1.5, 2),
                                trial(numbered(0), 1, 2),
                                trial(numbered(1), 1, 1.5)};
  const History history(task, log);
  EXPECT_EQ(history.winner()->schedule, numbered(1));
  EXPECT_THAT(history.untried(), ElementsAre(2));
  EXPECT_THAT(history.unjudged(), ElementsAre(testing::Field(&Trial::candidate, 3)));
  EXPECT_EQ(history.trials_since_gain(), 1);
  EXPECT_EQ(history.last_round(), 5);
}

}  // namespace
}  // namespace burnish
