// Searches with a real worker, whose candidates are the modules of fixtures/faulty.cpp.
#include "tune/search.h"

#include <gmock/gmock.h>

#include "codegen/library.h"
#include "device/jobs.h"
#include "tune/examples.h"

namespace burnish {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

void play_round(Search& search, int trials) {
  search.play(search.open_round(trials), [] {});
}

class FaultySearch : public testing::Test {
 protected:
  // A candidate's family is the name of its module.
  void offer(const std::vector<std::string>& modules) {
    std::vector<Schedule> schedules;
    for (const std::string& name : modules)
      schedules.push_back(numbered(std::ssize(schedules), name));
    task_ = task_of(schedules);
  }

  std::vector<Built> build(std::span<const Order> orders) const {
    std::vector<Built> built;
    for (const Order& order : orders) {
      const Schedule& schedule = order.schedules[0];
      const std::string module = schedule == reference_schedule() ? reference_ : schedule.family;
      built.push_back(module == "unbuildable" ? Built(Failure(Cause::build, "no such tile"))
                                              : Built(faulty_job(module, 1)));
    }
    return built;
  }

  std::vector<Record> records() const { return read_log(folder_.path() / "log").records; }
  Search resume() { return {task_, lab_, guide_}; }

  TaskReport play(const std::vector<int>& rounds) {
    Search search = resume();
    for (const int trials : rounds) play_round(search, trials);
    return search.report();
  }

  Task task_;
  std::string reference_ = "good";
  TempDir folder_;
  Journal journal_{folder_.path() / "log"};
  std::shared_ptr<Devices> devices_ = one_device(Device(real_worker()));
  std::unique_ptr<Tuner> tuner_ = make_tuner("gridsearch", Target::host(), 0);
  Guide guide_{*tuner_};
  Lab lab_{.target = Target::host(),
           .build = [this](auto orders) { return build(orders); },
           .devices = *devices_,
           .journal = journal_,
           .measuring = {.min_repeat_ms = 0, .timeout_seconds = 3}};
};

TEST_F(FaultySearch, RecordsEachFaultAndGoesOn) {
  offer({"slow", "crashes", "hangs", "skips", "unbuildable", "absent", "hoards", "is_killed",
         "tramples", "good"});
  const TaskReport report = play({1, 7, 2});  // All of the second round fails.
  EXPECT_EQ(report.trials, 10);
  EXPECT_THAT(report.failures, ElementsAre(Pair(Cause::build, 1), Pair(Cause::load, 1),
                                           Pair(Cause::crash, 1), Pair(Cause::timeout, 1),
                                           Pair(Cause::memory, 2), Pair(Cause::wrong_values, 2)));
  EXPECT_EQ(find_winner(records())->schedule.family, "good");
  EXPECT_EQ(to_string(TuneReport{{resume().report()}}), to_string(TuneReport{{report}}));
  EXPECT_THAT(to_string(TuneReport{{report}}),
              HasSubstr("failures: 1 build, 1 load, 1 crash, 1 timeout, 2 memory, 2 wrong_values"));
}

TEST_F(FaultySearch, AFinalistThatFailsInALaterRaceLosesItsPlace) {
  offer({"slow", "crashes", "slow"});
  journal_.write(trial(task_.space[1].schedule, 1, 1));
  journal_.write(verdict(task_.space[1].schedule, 1, 1, 2));
  const TaskReport report = play({2});
  EXPECT_THAT(report.failures, ElementsAre(Pair(Cause::crash, 1)));
  EXPECT_EQ(find_winner(records())->schedule.family, "slow");
}

TEST_F(FaultySearch, AFailedDefaultIsReplaced) {
  offer({"miscalculates", "good"});
  const TaskReport report = play({2});
  EXPECT_THAT(report.schedule, HasSubstr("good"));
  EXPECT_EQ(report.default_ms, std::nullopt);
}

TEST_F(FaultySearch, ATaskWithNoValidResultSaysWhy) {
  offer({"skips", "crashes"});
  EXPECT_THAT(progress_line(play({2}), 0, 1, 2),
              HasSubstr("No valid result: every trial failed (wrong_values: in output 0, place"));
}

TEST_F(FaultySearch, NothingIsTriedWithoutAReference) {
  offer({"good", "slow"});
  reference_ = "crashes";
  Search search = resume();
  play_round(search, 2);
  EXPECT_THAT(search.report().problem, HasSubstr("its reference failed (crash: signal"));
  EXPECT_EQ(search.standing().untried, 0);
  EXPECT_TRUE(records().empty());
}

TEST_F(FaultySearch, AReferenceThatIsStruckGetsAFreshWorker) {
  offer({"good", "slow"});
  reference_ = "crashes_later";
  // Its next call on this worker is the fatal one.
  for (int call = 1; call < 25; ++call)
    Lease(*devices_).use([&](Device& device) { device.run(faulty_job(reference_, 1), 100); });
  const TaskReport report = play({2});
  EXPECT_EQ(report.trials, 2);
  EXPECT_THAT(report.failures, testing::IsEmpty());
}

TEST_F(FaultySearch, ARoundThatWasCutShortKeepsItsTrialsAndIsJudgedOnResuming) {
  offer({"slow", "good", "slow"});
  int trials = 0;
  const auto interrupt = [&] {
    if (++trials == 2) throw OutOfTime();
  };
  Search search = resume();
  EXPECT_THROW(search.play(search.open_round(3), interrupt), OutOfTime);
  EXPECT_EQ(find_winner(records())->schedule.family, "slow");
  EXPECT_TRUE(resume().standing().awaits_verdict);

  EXPECT_EQ(play({0}).trials, 2);
  EXPECT_EQ(find_winner(records())->schedule.family, "good");
  EXPECT_FALSE(resume().standing().awaits_verdict);
}

TEST_F(FaultySearch, RoundsThatAreOpenTogetherShareNoCandidate) {
  offer({"slow", "slow", "slow", "good", "slow"});
  Search search = resume();
  const Round first = search.open_round(1);
  EXPECT_EQ(search.standing().untried, 0);  // Until the default has its time.
  search.play(first, [] {});

  const Round second = search.open_round(2), third = search.open_round(3);
  EXPECT_THAT(second.candidates, ElementsAre(1, 2));
  EXPECT_THAT(third.candidates, ElementsAre(3, 4));
  EXPECT_EQ(search.standing().trials, 5);
  search.play(second, [] {});
  search.play(third, [] {});
  EXPECT_EQ(find_winner(records())->schedule.family, "good");
  EXPECT_FALSE(resume().standing().awaits_verdict);
}

TEST_F(FaultySearch, DoesNotRepeatWhatAnotherRunHasTried) {
  offer({"slow", "crashes", "good"});
  Search search = resume();
  play_round(search, 1);
  Journal(folder_.path() / "log").write(trial(task_.space[1].schedule, 1, 1e6));
  journal_.write(Heat{"our own line comes after theirs"});
  const Log news = journal_.catch_up();
  ASSERT_EQ(news.records.size(), 1);
  EXPECT_TRUE(news.heats.empty());
  search.hear(news.records[0]);
  EXPECT_EQ(search.standing().untried, 1);
  EXPECT_TRUE(journal_.catch_up().records.empty());
}

Order copy_order() {
  const Var i = Var::axis("i", 8);
  const Buffer x("x", DType::f32, {8}), y("y", DType::f32, {8});
  return order_of({.kernel = {{{x}}, {y}, {{{i}, {{y, {i}, load(x, {i})}}}}},
                   .inputs = {Address{x, 0}},
                   .outputs = {{y, 0}}},
                  reference_schedule());
}

TEST(Builder, ACrashOrAHangInLlvmIsAFailedBuild) {
  const auto outcome = [](const std::vector<std::string>& emitter, double timeout_seconds) {
    const Order order = copy_order();
    const Built built =
        make_builder({Target::host(), emitter, 1, 0, timeout_seconds})({&order, 1})[0];
    return std::holds_alternative<Job>(built) ? "built" : to_string(std::get<Failure>(built));
  };
  EXPECT_EQ(outcome({BURNISH_COMMAND, "emitter"}, 100), "built");
  EXPECT_THAT(outcome({"sh", "-c", "kill -SEGV $$"}, 100),
              HasSubstr("build: the compiler ended with signal 11"));
  EXPECT_EQ(outcome({"sleep", "100"}, 0.1), "build: the compiler took over 0.1 s");
}

TEST(Builder, AFatalErrorInLlvmIsAnException) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "LLVM leaks what it was working on, as the exception passes through it";
#endif
  const Order order = copy_order();
  Target target = Target::parse("llvm -mtriple=x86_64-linux-gnu");
  target.features.emplace_back("sse2,-64bit");  // No target string can say this.
  const Assembly assembly = assemble("copy", order.plan, order.schedules, target);
  const TempDir folder;
  EXPECT_THAT([&] { build_library({&assembly, 1}, target, folder.path() / "copy.so"); },
              testing::ThrowsMessage<InternalError>(HasSubstr("LLVM gave up")));
}

TEST(Progress, IsSpeltAsDocumented) {
  const TaskReport task{
      .trials = 48, .seconds = 6.12, .latest_gflops = 188.2, .best_gflops = 241.7};
  EXPECT_EQ(progress_line(task, 2, 12, 96),
            "[Task  3/12]  Current/Best:  188.2/ 241.7 GFLOPS | Progress: (48/96) | 6.1 s");
}

}  // namespace
}  // namespace burnish
