#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "runtime/vta/check.h"
#include "runtime/vta/disassemble.h"
#include "runtime/vta/examples.h"
#include "runtime/vta/random_program.h"
#include "runtime/vta/rtl.h"
#include "support/process.h"

namespace burnish::vta {
namespace {

void expect_agreement(const Config& config, uint32_t programs) {
  const auto simulator = open_driver(config, Model::sim);
  const auto rtl = open_driver(config, Model::tsim);
  const auto erratic = open_rtl(config, DramTiming::erratic);
  for (uint32_t seed = 0; seed < programs; ++seed) {
    SCOPED_TRACE(to_string(config) + ", seed " + std::to_string(seed));
    // One is long enough to fill a command queue.
    const RandomProgram program = random_program(config, seed == 3 ? 2000 : 150, seed);
    const auto run = [&](Driver& driver) {
      std::vector<int8_t> dram = program.before;
      Profile profile = run_on(driver, config, program.instructions, dram);
      EXPECT_TRUE(dram == program.after);
      return profile;
    };
    const Profile modelled = run(*simulator);
    const Profile measured = run(*rtl);
    for (size_t i = 0; i < program.instructions.size(); ++i) {
      const Interval &model = modelled.timeline[i], &real = measured.timeline[i];
      ASSERT_EQ(std::pair(model.begin, model.end), std::pair(real.begin, real.end))
          << name_instruction(program.instructions, i);
    }
    if (seed % 4 == 1) {
      EXPECT_GT(run(*erratic).counters.cycles, measured.counters.cycles);
    }
  }
}

class VtaRandomPrograms : public testing::Test {
 protected:
  void SetUp() override {
    if (!find_program("verilator")) GTEST_SKIP() << "Verilator is not installed";
  }
};

TEST_F(VtaRandomPrograms, BothSimulatorsAreExactByDefault) { expect_agreement({}, 6); }

TEST_F(VtaRandomPrograms, BothSimulatorsAreExactInASecondConfiguration) {
  expect_agreement(second_config, 24);
}

TEST_F(VtaRandomPrograms, WithABitFlippedAreRefusedOrStillMeanOneThing) {
  const auto simulator = open_driver(second_config, Model::sim);
  const auto rtl = open_rtl(second_config, DramTiming::erratic);
  const RandomProgram program = random_program(second_config, 40, 0);
  std::mt19937 random(0);  // NOLINT(bugprone-random-generator-seed)
  int refused = 0;
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<Word> words = encode(second_config, program.instructions);
    const size_t number =
        4 + random() % (words.size() - 4);  // The first four fill the scratchpads.
    const size_t bit = random() % 108;
    SCOPED_TRACE("instruction " + std::to_string(number) + ", bit " + std::to_string(bit));
    words[number][bit / 64] ^= uint64_t{1} << bit % 64;
    const auto result_of = [&](Driver& driver) {
      std::vector<int8_t> bytes = program.before;
      const Region dram = Region::read_write(0, std::as_writable_bytes(std::span(bytes)));
      driver.run(words, {&dram, 1});
      return bytes;
    };
    try {
      const std::vector<int8_t> simulated = result_of(*simulator);
      EXPECT_TRUE(result_of(*rtl) == simulated);
    } catch (const Fault&) {
      ++refused;
    }
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(20), testing::Lt(80)));
}

// `make test-vta` runs this, which builds the RTL for each.
TEST_F(VtaRandomPrograms, DISABLED_BothSimulatorsAreExactAtTheExtremes) {
  expect_agreement({}, 40);
  expect_agreement(second_config, 200);
  // Entries smaller than a beat, tiny scratchpads and the quickest DRAM.
  expect_agreement({3, 3, 5, 0, 1, 6, 5, 3, 9, 100, 1}, 200);
  // So many micro-ops that a count moves to the second half, and DRAM that outlasts fetch's window.
  expect_agreement({3, 3, 5, 0, 2, 17, 7, 10, 11, 100, 300}, 40);
}

// Whether `first` must end before `second` begins, by a search of the whole graph.
bool are_ordered(const RandomProgram& program, RandomProgram::Pair pair) {
  const auto module_of = [&](int i) { return static_cast<int>(program.instructions[i].module()); };
  std::array<int, 3> reached_from{pair.second + 1, pair.second + 1, pair.second + 1};
  reached_from[module_of(pair.first)] = pair.first;
  for (const auto& [pusher, popper] : program.tokens)  // In the order of their poppers.
    if (pusher >= reached_from[module_of(pusher)])
      reached_from[module_of(popper)] = std::min(reached_from[module_of(popper)], popper);
  return reached_from[module_of(pair.second)] <= pair.second;
}

TEST(VtaHazards, ATokenIsMissedExactlyWhenItOrderedAConflict) {
  int missed = 0;
  int spare = 0;
  for (uint32_t seed = 0; seed < 4; ++seed) {
    const RandomProgram whole = random_program(second_config, 100, seed);
    for (size_t t = 0; t < whole.tokens.size(); ++t) {
      SCOPED_TRACE("seed " + std::to_string(seed) + ", token " + std::to_string(t));
      RandomProgram program = whole;
      Instruction& pusher = program.instructions[whole.tokens[t].first];
      Instruction& popper = program.instructions[whole.tokens[t].second];
      const bool forwards = pusher.module() < popper.module();
      (forwards ? pusher.tokens.push_next : pusher.tokens.push_prev) = false;
      (forwards ? popper.tokens.pop_prev : popper.tokens.pop_next) = false;
      program.tokens.erase(program.tokens.begin() + t);

      const Region dram = Region::read_write(0, std::as_writable_bytes(std::span(program.before)));
      const auto run = [&] { check(second_config, program.instructions, {&dram, 1}); };
      if (std::ranges::all_of(program.conflicts,
                              [&](auto pair) { return are_ordered(program, pair); })) {
        EXPECT_NO_THROW(run());
        ++spare;
      } else {
        EXPECT_THAT(run, testing::ThrowsMessage<Fault>(testing::HasSubstr("hazard")));
        ++missed;
      }
    }
  }
  EXPECT_GT(missed, 50);
  EXPECT_GT(spare, 0);
}

}  // namespace
}  // namespace burnish::vta
