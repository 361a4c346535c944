// Results that are worked out here from the specification, on both simulators.
#include "runtime/vta/driver.h"

#include <cstring>

#include "runtime/vta/examples.h"
#include "support/errors.h"
#include "support/process.h"

namespace burnish::vta {
namespace {

class VtaDriver : public testing::TestWithParam<Model> {
 protected:
  void SetUp() override {
    if (GetParam() == Model::tsim && !find_program("verilator"))
      GTEST_SKIP() << "Verilator is not installed";
    driver = open_driver({}, GetParam());
  }

  void put(size_t address, int32_t value) { std::memcpy(&dram[address], &value, 4); }
  Profile run(const std::vector<Instruction>& program) {
    return run_on(*driver, {}, program, dram);
  }

  // All 32 bits of acc[0]'s first lane after `program`. The first micro-op must have dst 0.
  int32_t first_accumulator_after(std::vector<Instruction> program) {
    for (uint32_t byte = 0; byte < 4; ++byte) {
      program.back().tokens.push_next = true;
      program.push_back({store_row(0, 128 + byte, 1), pop_prev | push_prev});
      program.push_back({Alu{{0, 1}, AluOp::shr, true, 8}, pop_next});
    }
    program.push_back({Finish{}});
    run(program);
    uint32_t value = 0;
    for (int byte = 0; byte < 4; ++byte)
      value |= uint32_t{static_cast<uint8_t>(dram[2048 + 16 * byte])} << 8 * byte;
    return static_cast<int32_t>(value);
  }

  std::unique_ptr<Driver> driver;
  std::vector<int8_t> dram = std::vector<int8_t>(4096);
};

INSTANTIATE_TEST_SUITE_P(, VtaDriver, testing::Values(Model::sim, Model::tsim),
                         [](auto info) { return info.param == Model::sim ? "sim" : "tsim"; });

TEST_P(VtaDriver, MultipliesByTheTransposedWeightsAndAccumulates) {
  for (int i = 0; i < 16; ++i) {
    dram[16 + i] = i - 8;
    for (int o = 0; o < 16; ++o) dram[256 + 16 * o + i] = i <= o ? 1 : 0;
  }
  const Profile profile = run({
      {load_row(Memory::uop, 0, 0, 1)},
      {load_row(Memory::inp, 0, 1, 1)},
      {load_row(Memory::wgt, 0, 1, 1), push_next},
      {Gemm{{0, 1}, true}},
      {Gemm{{0, 1, {}, {3}}}, pop_prev | push_next},
      {store_row(0, 2, 1), pop_prev | push_prev},
      {Finish{}, pop_next},
  });
  // 3 * numpy.cumsum(numpy.arange(-8, 8))
  EXPECT_THAT(std::span(dram).subspan(32, 16),
              testing::ElementsAre(-24, -45, -63, -78, -90, -99, -105, -108, -108, -105, -99, -90,
                                   -78, -63, -45, -24));
  const Counters& counters = profile.counters;
  EXPECT_EQ(counters.instructions, 7);
  EXPECT_EQ(counters.gemm_steps, 3);
  EXPECT_EQ(counters.reset_steps, 1);
  EXPECT_EQ(counters.bytes_read(), 4 + 16 + 256);
  EXPECT_EQ(counters.bytes_written(), 16);
}

TEST_P(VtaDriver, TheLargestProductsSumExactly) {
  std::fill_n(&dram[256], 256, -128);
  EXPECT_EQ(first_accumulator_after({{load_row(Memory::uop, 0, 0, 1)},
                                     {load_row(Memory::inp, 0, 16, 1)},
                                     {load_row(Memory::wgt, 0, 1, 1), push_next},
                                     {Gemm{{0, 1}, true}},
                                     {Gemm{{0, 1, {}, {8193}}}, pop_prev}}),
            INT32_MIN + 16 * 128 * 128);  // 8192 steps make 2^31.
}

TEST_P(VtaDriver, TheAluAtItsEdges) {
  const struct {
    int32_t a;
    AluOp op;
    int32_t b;
    int32_t result;
  } cases[] = {
      {-5, AluOp::min, 3, -5},
      {INT32_MAX, AluOp::min, INT32_MIN, INT32_MIN},
      {-5, AluOp::max, 3, 3},
      {INT32_MAX, AluOp::add, 1, INT32_MIN},
      {100, AluOp::add, -32768, -32668},
      {-7, AluOp::shr, 1, -4},
      {-7, AluOp::shr, 32, -1},
      {7, AluOp::shr, 64, 0},
      {-7, AluOp::shr, -4, -112},
      {3, AluOp::shr, -31, INT32_MIN},
      {3, AluOp::shr, -32, 0},
      {3, AluOp::shr, INT32_MIN, 0},
      {-300, AluOp::mul, 300, -90'000},
      {0x10001, AluOp::mul, 0x10003, 0x40003},
  };
  put(0, 1 << 11);  // dst 0, src 1.
  for (const auto& [a, op, b, result] : cases) {
    put(64, a);
    put(128, b);
    for (const bool use_imm : {false, true}) {
      if (use_imm && b != static_cast<int16_t>(b)) continue;
      const Alu alu{{0, 1}, op, use_imm, static_cast<int16_t>(use_imm ? b : 77)};
      EXPECT_EQ(first_accumulator_after({{load_row(Memory::uop, 0, 0, 1)},
                                         {load_row(Memory::acc, 0, 1, use_imm ? 1 : 2)},
                                         {alu}}),
                result)
          << a << " and " << b;
    }
  }
}

TEST_P(VtaDriver, PadsAndStrides) {
  for (int entry = 0; entry < 128; ++entry) dram[16 * entry] = -entry;
  run({{load_row(Memory::acc8, 0, 50, 20)},
       {Load{{Memory::acc8, 0, 11, 2, 2, 10, 1, 0, 2, 1}}, push_next},
       {Store{{Memory::out, 0, 100, 4, 5, 6}}, pop_prev | push_prev},
       {Finish{}, pop_next}});
  std::vector<int> firsts;
  for (int entry = 100; entry < 124; ++entry) firsts.push_back(-dram[16 * entry]);
  EXPECT_THAT(firsts, testing::ElementsAre(0, 0, 0, 0, 0, 105,    //
                                           0, 0, 11, 12, 0, 111,  //
                                           0, 0, 21, 22, 0, 117,  //
                                           65, 66, 67, 68, 69, 123));
}

TEST_P(VtaDriver, StepsAndBeatsTakeACycleEachAndOverlap) {
  const Profile profile = run({{load_row(Memory::uop, 0, 0, 1), push_prev},
                               {Load{{Memory::inp, 1, 0, 100, 3, 2}}, pop_next},
                               {Gemm{{0, 1, {10}, {30}}, true}},
                               {Alu{{0, 1, {10}, {40}}, AluOp::mul}},
                               {Finish{}}});
  const std::vector<Interval>& timeline = profile.timeline;
  EXPECT_EQ(timeline[1].end - timeline[1].begin, 100 * 3 * 2 + 100 + 2);
  EXPECT_EQ(timeline[2].begin, timeline[1].begin);
  EXPECT_EQ(timeline[3].begin, timeline[2].begin + 300);
  EXPECT_EQ(timeline[3].end, timeline[2].begin + 300 + 400 + 4);
  EXPECT_EQ(profile.counters.cycles, timeline[4].end);
  EXPECT_EQ(profile.counters.busy[1], timeline[4].end - timeline[0].begin);
  EXPECT_EQ(profile.counters.alu_steps, 400);
}

TEST_P(VtaDriver, AFullQueueHoldsUpTheOtherModules) {
  std::vector<Instruction> program{
      {load_row(Memory::uop, 0, 0, 1)}, {Gemm{{0, 1, {5000}}, true}}, {Load{}}, {Finish{}}};
  program.insert(program.begin() + 2, 512, {Gemm{}});
  EXPECT_LT(run(program).timeline[514].begin, 2000);
  program.insert(program.begin() + 2, {Gemm{}});
  const Profile profile = run(program);
  // The last GEMM takes the first one's place, and the LOAD follows it out of fetch.
  EXPECT_EQ(profile.timeline[515].begin, profile.timeline[2].begin + 1 + 1 + 2);
}

TEST_P(VtaDriver, AFaultChangesNothing) {
  dram[0] = 9;
  const std::vector<int8_t> before = dram;
  std::vector<Instruction> program{{load_row(Memory::acc8, 0, 0, 1), push_next},
                                   {store_row(0, 1, 1), pop_prev},
                                   {Finish{}, pop_next}};
  EXPECT_THAT([&] { run(program); }, Refuses("instruction 2", "deadlock"));
  EXPECT_EQ(dram, before);
  program[1].tokens.push_prev = true;
  run(program);
  EXPECT_EQ(dram[16], 9);
}

}  // namespace
}  // namespace burnish::vta
