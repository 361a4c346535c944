#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "runtime/library.h"
#include "runtime/session.h"
#include "runtime/thread_pool.h"
#include "runtime/timer.h"
#include "support/errors.h"

namespace burnish {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Ge;

constexpr const char* modules = BURNISH_FIXTURES "/modules.so";

class Loading : public testing::Test {
 protected:
  Library load(std::string_view contents) {
    write_file(path_, contents);
    return Library(path_);
  }

  TempDir folder_;
  Path path_ = folder_.path() / "my modèle.so";
};

TEST_F(Loading, RefusesWhatIsNoLibraryOfOurs) {
  EXPECT_THAT([&] { return Library(path_); }, Refuses("my modèle.so", "no such file"));
  EXPECT_THAT([&] { load(""); }, Refuses("my modèle.so", "empty"));
  EXPECT_THAT([&] { load("hello"); }, Refuses("not a library that Burnish compiled"));
  EXPECT_THAT([&] { load(read_file(BURNISH_FIXTURES "/stranger.so")).module(); },
              Refuses("not a library that Burnish compiled"));
}

TEST_F(Loading, RunsNoneOfAForeignLibrarysCode) {
  EXPECT_THAT([&] { load(read_file(BURNISH_FIXTURES "/initialiser.so")); },
              Refuses("not a library that Burnish compiled"));
}

TEST_F(Loading, RefusesALibraryCutAnywhere) {
  const std::string whole = read_file(modules);
  for (size_t size = 4; size < whole.size(); size += 1 + size / 8)
    EXPECT_THAT([&] { load(whole.substr(0, size)); }, Refuses("truncated")) << size;
  EXPECT_THAT([&] { load(whole.substr(0, whole.size() - 1)); }, Refuses("truncated"));
}

TEST_F(Loading, RefusesAnotherArchitecture) {
  std::string contents = read_file(modules);
  constexpr size_t e_machine = 18;
  contents[e_machine] = static_cast<char>(243);  // RISC-V.
  EXPECT_THAT([&] { load(contents); }, Refuses("for another architecture"));
}

TEST_F(Loading, TakesABareNameFromTheCurrentFolder) {
  write_file(folder_.path() / "libc.so.6", read_file(modules));
  const Path before = std::filesystem::current_path();
  std::filesystem::current_path(folder_.path());
  EXPECT_EQ(Library("libc.so.6").module().step_count, 2);
  std::filesystem::current_path(before);
}

TEST_F(Loading, SeesAFileThatReplacedOneStillLoaded) {
  const Library first = load(read_file(BURNISH_FIXTURES "/stranger.so"));
  EXPECT_EQ(load(read_file(modules)).module().step_count, 2);
}

TEST(Library, ChecksAModuleBeforeItRuns) {
  const Library library(modules);
  EXPECT_THAT([&] { library.module("absent"); }, Refuses("no module called 'absent'"));
  EXPECT_THAT([&] { library.module("future"); }, Refuses("ABI version", "upgrade"));
  EXPECT_THAT([&] { library.module("chimera"); }, Refuses("which this CPU lacks"));
  EXPECT_STREQ(library.description("chimera").features, "neon,sse4.2");
}

struct Reverser {
  explicit Reverser(int threads) : pool(threads), session(library.module(), pool) {}

  // a[i] = i and b[i] = (1, 2).
  void set_inputs(int64_t n) {
    const Tensor a(DType::f32, {n});
    const Tensor b(DType::f32, {n, 2});
    for (int64_t i = 0; i < n; ++i) {
      a.elements<float>()[i] = static_cast<float>(i);
      b.elements<float>()[2 * i] = 1;
      b.elements<float>()[2 * i + 1] = 2;
    }
    session.set_input("a", a);
    session.set_input("b", b);
  }

  std::vector<float> run() {
    session.run();
    const std::span<float> reversed = session.outputs()[0].elements<float>();
    return {reversed.begin(), reversed.end()};
  }

  Library library{modules};
  ThreadPool pool;
  Session session;
};

TEST(Session, RunsAtAnySizeOnAnyNumberOfThreads) {
  for (const int threads : {1, 2, 3, 17}) {
    Reverser model(threads);
    for (const int64_t n : {3, 100'003, 2}) {
      std::vector<float> expected;
      for (int64_t i = n - 1; i >= 0; --i) expected.push_back(static_cast<float>(10 * i + 3));
      model.set_inputs(n);
      EXPECT_TRUE(model.run() == expected) << "threads=" << threads << " n=" << n;
      EXPECT_EQ(model.session.outputs()[1].elements<int64_t>()[0], threads);
    }
  }
}

TEST(Session, KeepsItsOutputsWhileTheShapesStay) {
  Reverser model(1);
  model.set_inputs(2);
  model.run();
  const Tensor first = model.session.outputs()[0];
  model.session.set_input("a", Tensor::of<float>(DType::f32, {2}, {5, 7}));
  model.run();
  EXPECT_THAT(first.elements<float>(), ElementsAre(73, 53));
}

TEST(Session, TakesTheCallersWeights) {
  Reverser model(1);
  model.set_inputs(2);
  const Tensor weights = Tensor::of<float>(DType::f32, {1}, {-1});
  model.session.set_weights(weights.bytes().data());
  EXPECT_THAT(model.run(), ElementsAre(2, 3));
}

TEST(Session, RefusesWrongInputsAndThenStillWorks) {
  Reverser model(2);
  Session& session = model.session;
  EXPECT_THAT([&] { session.run(); }, Refuses("input 'a'", "no value", "float32", "[n]"));
  EXPECT_THAT([&] { session.set_input("c", Tensor(DType::f32, {2})); },
              Refuses("no input called 'c'", "'a' and 'b'"));
  EXPECT_THAT([&] { session.set_input("a", Tensor(DType::f64, {2})); },
              Refuses("input 'a'", "float64", "float32"));
  EXPECT_THAT([&] { session.set_input("b", Tensor(DType::f32, {2, 3})); },
              Refuses("[2,3]", "[n,2]"));
  EXPECT_THAT([&] { session.set_input("b", Tensor(DType::f32, {2})); }, Refuses("[2]", "[n,2]"));

  model.set_inputs(3);
  model.run();
  session.set_input("a", Tensor(DType::f32, {4}));
  EXPECT_THAT([&] { session.run(); }, Refuses("input 'b'", "'n' is 3", "'a' makes it 4"));
  model.set_inputs(0);
  EXPECT_THAT([&] { session.run(); }, Refuses("'n' is 0"));
  model.set_inputs(1);
  EXPECT_THAT([&] { session.run(); }, Refuses("n=1", "there is nothing to reverse"));
  model.set_inputs(2);
  EXPECT_THAT(model.run(), ElementsAre(13, 3));
}

TEST(Session, ProfilesEveryStep) {
  for (const int threads : {1, 3}) {
    Reverser model(threads);
    model.set_inputs(10'000);
    EXPECT_THAT(model.session.profile(), ElementsAre(testing::Gt(0), testing::Gt(0)));
    EXPECT_EQ(model.session.outputs()[0].elements<float>()[0], 99'993);
  }
}

// Each thread stamps its slot with the round, and after the barrier looks at everyone's.
struct Lockstep {
  static void entry(void* const* args, int64_t thread, int64_t count, abi::Barrier* barrier) {
    auto& self = *static_cast<Lockstep*>(args[0]);
    for (int round = 1; round <= self.rounds; ++round) {
      if (thread == round % count) std::this_thread::sleep_for(self.dawdle);
      self.stamps[thread] = round;
      barrier->wait(barrier, thread, 0);
      self.agreements += std::ranges::count(self.stamps, round);
      barrier->wait(barrier, thread, 0);
    }
  }

  int64_t run(ThreadPool& pool) {
    stamps.assign(pool.threads(), 0);
    void* self = this;
    pool.run(entry, &self, pool.barrier());
    return agreements.exchange(0);
  }

  int rounds;
  std::chrono::milliseconds dawdle{0};
  std::vector<int> stamps;
  std::atomic<int64_t> agreements = 0;
};

TEST(ThreadPool, KeepsThreadsInStepHoweverManyThereAre) {
  for (const int threads : {1, 2, 5, 16}) {
    ThreadPool pool(threads);
    Lockstep work{.rounds = 20};
    for (int run = 0; run < 10; ++run) EXPECT_EQ(work.run(pool), 20 * threads * threads);
  }
}

TEST(ThreadPool, WakesThreadsThatFellAsleep) {
  ThreadPool pool(3);
  Lockstep work{.rounds = 3, .dawdle = std::chrono::milliseconds(10)};
  for (int run = 0; run < 2; ++run) {
    std::this_thread::sleep_for(work.dawdle);
    EXPECT_EQ(work.run(pool), 3 * 3 * 3);
  }
}

TEST(Timer, MakesTheCallsAskedFor) {
  int calls = 0;
  EXPECT_THAT(time_calls([&] { ++calls; }, {.warmup = 2, .number = 3, .repeat = 4}),
              testing::SizeIs(4));
  EXPECT_EQ(calls, 2 + 3 * 4);
}

TEST(Timer, LengthensASampleThatIsTooShort) {
  int64_t calls = 0;
  const std::vector<double> samples =
      time_calls([&] { ++calls; }, {.warmup = 0, .min_repeat_ms = 5});
  EXPECT_THAT(samples, Each(Ge(5 / static_cast<double>(calls))));
}

TEST(Timer, Summarizes) {
  const Statistics all = summarize({9, 4, 2, 4, 5, 4, 7, 5});
  EXPECT_THAT((std::vector{all.mean_ms, all.median_ms, all.std_ms, all.min_ms, all.max_ms}),
              ElementsAre(5, 4.5, 2, 2, 9));
  EXPECT_EQ(summarize({3, 1, 8}).median_ms, 3);
}

}  // namespace
}  // namespace burnish
