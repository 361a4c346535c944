#include "device/device.h"

#include <gmock/gmock.h>

#include <cstring>
#include <thread>

#include "device/compare.h"
#include "device/jobs.h"
#include "support/cpu.h"
#include "support/errors.h"
#include "support/process.h"

namespace burnish {
namespace {

using testing::HasSubstr;

constexpr double ample_seconds = 60;

auto FailsWith(Cause cause, const std::string& detail) {
  return testing::Throws<Failure>(
      testing::AllOf(testing::Property(&Failure::cause, cause),
                     testing::Property(&Failure::what, HasSubstr(detail))));
}

// Counts how often the blob is sent.
Blob counted(Blob blob, int& count) {
  blob.pieces[0].make = [&count, make = blob.pieces[0].make] {
    ++count;
    return make();
  };
  return blob;
}

TEST(Device, DescribesItsMachine) {
  const Device device(real_worker());
  EXPECT_EQ(device.link().machine().cpu.platform, this_platform);
  EXPECT_EQ(device.link().machine().cpu.features, host_cpu().features);
}

TEST(Device, RunReturnsWhatWasWrittenAndMarksTheRest) {
  Device device(real_worker());
  for (const int threads : {1, 3}) {
    const std::vector<Blob> outputs = device.run(faulty_job("good", threads), ample_seconds);
    ASSERT_EQ(outputs.size(), 1);
    const Tensor bytes = outputs[0].pieces.at(0).make();
    std::vector<float> expected(300'000);
    std::memset(expected.data(), std::to_integer<int>(unwritten), expected.size() * sizeof(float));
    for (size_t i = 0; i < expected.size(); ++i)
      if (i % 10 != 9) expected[i] = static_cast<float>(3 * (i % 7));
    EXPECT_TRUE(std::ranges::equal(bytes.bytes(), std::as_bytes(std::span(expected))));
  }
}

struct Case {
  const char* module;
  Cause cause;
  const char* detail;
};

class Faulty : public testing::TestWithParam<Case> {};

TEST_P(Faulty, CandidateFailsAloneAndSaysWhy) {
  const auto [module, cause, detail] = GetParam();
  Device device(real_worker());
  const std::vector<Blob> expected = device.run(faulty_job("good"), ample_seconds);
  const double timeout_seconds = cause == Cause::timeout ? 0.2 : ample_seconds;
  EXPECT_THAT([&] { device.check(faulty_job(GetParam().module), expected, timeout_seconds); },
              FailsWith(cause, detail));
  EXPECT_NO_THROW(device.check(faulty_job("good"), expected, ample_seconds));
}

INSTANTIATE_TEST_SUITE_P(
    Device, Faulty,
    testing::Values(Case{"crashes", Cause::crash, "signal"}, Case{"hangs", Cause::timeout, "0.2 s"},
                    Case{"is_killed", Cause::memory, "was killed"},
                    Case{"hoards", Cause::memory, "cannot allocate"},
                    Case{"miscalculates", Cause::wrong_values, "place 777 holds 0.01, not 0"},
                    Case{"skips", Cause::wrong_values, "place 777 was not written"},
                    Case{"overruns", Cause::wrong_values, "past the end"},
                    Case{"tramples", Cause::wrong_values, "place 1 holds 0, not 3"},
                    Case{"trusts_scratch", Cause::wrong_values, "place 1 "},
                    Case{"absent", Cause::load, "no module called 'absent'"},
                    Case{"chimera", Cause::load, "which this CPU lacks"}),
    [](const auto& info) { return info.param.module; });

TEST(Device, IgnoresPlacesThatTheReferenceSkips) {
  Device device(real_worker());
  const std::vector<Blob> expected = device.run(faulty_job("good"), ample_seconds);
  EXPECT_NO_THROW(device.check(faulty_job("fills_gaps"), expected, ample_seconds));
}

TEST(Device, RefusesWhatDoesNotFitTheModule) {
  Device device(real_worker());
  const Blob junk = Blob::of(Tensor(DType::u8, {100}));
  Job job = faulty_job("good");
  const auto run = [&] { device.run(job, ample_seconds); };
  job.inputs = {junk};
  EXPECT_THAT(run, FailsWith(Cause::load, "inputs"));
  job.weights = junk;
  EXPECT_THAT(run, FailsWith(Cause::load, "weights"));
  job.library = junk;
  EXPECT_THAT(run, FailsWith(Cause::load, "not a library"));
  job.library = {.name = "vast", .size_bytes = int64_t{1} << 60};
  EXPECT_THAT(run, FailsWith(Cause::memory, "cannot allocate"));
}

TEST(Device, SampleMakesTheCallsAskedFor) {
  Device device(real_worker());
  const Job job = faulty_job("crashes_later");
  EXPECT_THAT([&] { device.sample(job, {.number = 25}, ample_seconds); },
              FailsWith(Cause::crash, "signal"));
  EXPECT_THAT([&] { device.sample(job, {.number = 1, .least_ms = 60'000}, ample_seconds); },
              FailsWith(Cause::crash, "signal"));
}

TEST(Device, NoticesThreadsThatLoseTheirCores) {
  Device device(real_worker());
  const auto crowd = static_cast<int>(4 * std::thread::hardware_concurrency());
  EXPECT_TRUE(device.sample(faulty_job("good", crowd), {}, ample_seconds).is_disturbed);
}

TEST(Device, GoesRoundCopiesOfTheWeightsOfASmallModel) {
  if (host_cpu().l2_bytes == 0) GTEST_SKIP() << "this machine does not report its caches";
  Device device(real_worker());
  const Job job = faulty_job("needs_fresh_weights");
  EXPECT_GT(device.sample(job, {.number = 20, .model_weights_bytes = 4096}, ample_seconds).ms, 0);
  // A large model's are evicted where they lie.
  const protocol::Sampling cold{.number = 20, .model_weights_bytes = int64_t{1} << 40};
  EXPECT_GT(device.sample(faulty_job("good"), cold, ample_seconds).ms, 0);
  EXPECT_THAT([&] { device.sample(job, cold, ample_seconds); }, FailsWith(Cause::crash, "signal"));
}

TEST(Device, SendsABlobOnceForEachWorker) {
  Device device(real_worker());
  int sent = 0;
  Job job = faulty_job("good");
  job.weights = counted(job.weights, sent);
  device.run(job, ample_seconds);
  device.run(job, ample_seconds);
  EXPECT_EQ(sent, 1);
  EXPECT_THROW(device.run(faulty_job("crashes"), ample_seconds), Failure);
  device.run(job, ample_seconds);
  EXPECT_EQ(sent, 2);
}

TEST(Device, LetsGoOfOldBlobsButNotOfTheJobsOwn) {
  Device device(real_worker(), {.capacity_bytes = 1});
  int sent = 0;
  Job first = faulty_job("good");
  first.weights = counted(first.weights, sent);
  Job second = faulty_job("good");
  second.weights = Blob::of(Tensor::of<float>(DType::f32, {1}, {5}));
  const std::vector<Blob> expected = device.run(first, ample_seconds);
  device.run(second, ample_seconds);
  device.check(first, expected, ample_seconds);
  EXPECT_EQ(sent, 2);
}

TEST(Device, ItsDeadlineIsNoCandidatesFault) {
  Device device(real_worker(), {.deadline = deadline_after(0.3)});
  EXPECT_THROW(device.run(faulty_job("hangs"), 1e300), OutOfTime);
}

TEST(Device, RefusesAProgramThatIsNoWorker) {
  EXPECT_THAT([] { link_to_worker({"false"}); }, Refuses("false", "did not answer"));
  EXPECT_THAT([] { link_to_worker({"yes"}); }, Refuses("yes", "did not answer"));
  // It echoes the greeting, which is well framed and names no version.
  EXPECT_THAT([] { link_to_worker({"cat"}); }, Refuses("cat", "version 0"));
}

TEST(Worker, EndsOnAMessageThatIsTooLongOrMakesNoSense) {
  using namespace std::string_view_literals;
  for (const std::string_view message :
       {"\xff\xff\xff\x7f"sv, "\2\0\0\0\0\0\0\0{}"sv, "\x0b\0\0\0\0\0\0\0{\"run\":[1]}"sv}) {
    Child worker(worker_command);
    ASSERT_EQ(worker.channel().write(std::as_bytes(std::span(message)), no_deadline),
              Channel::Result::done);
    std::byte answer{};
    EXPECT_EQ(worker.channel().read({&answer, 1}, deadline_after(ample_seconds)),
              Channel::Result::closed);
  }
}

TEST(Worker, RefusesToReachOutsideItsMemory) {
  Child worker(worker_command);
  const auto fails = [&](const protocol::Request& request) {
    protocol::Payload payload(4);
    protocol::send(worker.channel(), {request}, payload, no_deadline);
    return protocol::receive_reply(worker.channel(), payload, no_deadline).failure.has_value();
  };
  EXPECT_FALSE(fails(protocol::Allocate{"a", 8}));
  EXPECT_FALSE(fails(protocol::Write{"a", 4}));
  EXPECT_TRUE(fails(protocol::Write{"a", 5}));
  EXPECT_TRUE(fails(protocol::Write{"a", -1}));
  EXPECT_TRUE(fails(protocol::Write{"b", 0}));
  EXPECT_TRUE(fails(protocol::Read{0, 0, 1}));
}

}  // namespace
}  // namespace burnish
