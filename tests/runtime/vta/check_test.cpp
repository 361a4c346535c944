#include "runtime/vta/check.h"

#include "runtime/vta/cycle_model.h"
#include "runtime/vta/examples.h"
#include "support/errors.h"

namespace burnish::vta {
namespace {

// Two tiles, one after the other through the same entries. Each test breaks it in one way.
class VtaFaults : public testing::Test {
 protected:
  template <class Op>
  Op& op(int number) {
    return std::get<Op>(program[number].op);
  }

  auto checking() {
    return [this] {
      const Region dram[] = {Region::read_only(0, constants), Region::read_write(4096, results)};
      check({}, program, dram);
    };
  }

  const Nest four{0, 1, {}, {4, 1, 1}};
  std::vector<std::byte> constants{4096};
  std::vector<std::byte> results{128};
  std::vector<Instruction> program{
      /* 0 */ {load_row(Memory::uop, 0, 0, 1)},
      /* 1 */ {load_row(Memory::wgt, 0, 1, 1)},
      /* 2 */ {load_row(Memory::inp, 0, 32, 4), push_next},
      /* 3 */ {Gemm{four}, pop_prev | push_prev | push_next},
      /* 4 */ {store_row(0, 256, 4), pop_prev | push_prev},
      /* 5 */ {load_row(Memory::inp, 2, 36, 2), pop_next | push_next},
      /* 6 */ {Gemm{four}, pop_prev | pop_next | push_next},
      /* 7 */ {store_row(0, 260, 4), pop_prev | push_prev},
      /* 8 */ {Finish{}, pop_next},
  };
};

TEST_F(VtaFaults, TheProgramIsSoundAsItStands) { EXPECT_NO_THROW(checking()()); }

TEST_F(VtaFaults, AReadBeforeItsLoad) {
  program[3].tokens.pop_prev = false;
  EXPECT_THAT(checking(), Refuses("hazard", "instruction 3 (GEMM", "instruction 1 (LOAD wgt",
                                  "wgt[0]", "pass a token from "));
}

TEST_F(VtaFaults, ALoadOverWhatIsStillRead) {
  program[5].tokens.pop_next = false;
  EXPECT_THAT(checking(),
              Refuses("hazard", "instruction 5 (LOAD", "instruction 3 (GEMM", "inp[2]"));
}

TEST_F(VtaFaults, AHazardThatThisTimingHides) {
  program[6].tokens.pop_next = false;
  program.insert(program.begin() + 6, {Gemm{{0, 1, {9999}, {1, 0}}, true}});
  op<Gemm>(6).nest.uop_begin = 1;
  op<Gemm>(6).nest.uop_end = 2;
  op<Load>(0).x_size = 2;
  constants[4] = std::byte{100};  // The long GEMM clears an accumulator of its own.
  const Profile profile = model_cycles({}, program);
  ASSERT_GT(profile.timeline[7].begin, profile.timeline[4].end + 9000);
  EXPECT_THAT(checking(), Refuses("instruction 7 (GEMM",
                                  "hazard: it writes acc[0], which "
                                  "instruction 4 (STORE",
                                  "pass a token from store to compute"));
}

TEST_F(VtaFaults, AStoreBeforeItsResults) {
  program[7].tokens.pop_prev = false;
  EXPECT_THAT(checking(), Refuses("hazard", "instruction 7 (STORE", "instruction 6 (GEMM"));
}

TEST_F(VtaFaults, AFinishBeforeAStore) {
  program[8].tokens.pop_next = false;
  EXPECT_THAT(checking(), Refuses("instruction 8 (FINISH): hazard", "instruction 7 (STORE"));
}

TEST_F(VtaFaults, ALoadOfWhatIsStillStored) {
  op<Load>(5).dram_base = 259;
  EXPECT_THAT(checking(), Refuses("hazard", "instruction 5 (LOAD", "instruction 4 (STORE",
                                  "byte 4144 of DRAM", "through compute"));
}

TEST_F(VtaFaults, ATokenThatNobodyPushes) {
  program[7].tokens.push_prev = false;
  EXPECT_THAT(checking(), Refuses("instruction 8 (FINISH pop:store): deadlock", "from store"));
}

TEST_F(VtaFaults, ModulesThatWaitForEachOther) {
  program[2].tokens.pop_next = true;
  EXPECT_THAT(checking(),
              Refuses("instruction 2 (LOAD", "deadlock: it waits for a token from compute",
                      "while instruction 3 (GEMM", "waits for one from load"));
}

TEST_F(VtaFaults, ATokenWhosePusherCannotBeFetched) {
  program = {{Gemm{}, pop_prev}, {Load{}, push_next}, {Finish{}}};
  program.insert(program.begin() + 1, 511, {Gemm{}});
  EXPECT_NO_THROW(checking()());
  program.insert(program.begin() + 1, {Gemm{}});
  EXPECT_THAT(checking(), Refuses("instruction 0 (", "deadlock", "stopped at instruction 512"));
}

TEST_F(VtaFaults, OverrunsByOneEntry) {
  const auto expect_limit = [&](uint32_t& field, uint32_t most, const std::string& message) {
    const uint32_t usual = std::exchange(field, most);
    EXPECT_NO_THROW(checking()()) << message;
    ++field;
    EXPECT_THAT(checking(), Refuses("overrun: ", message));
    field = usual;
  };
  expect_limit(op<Load>(1).sram_base, 1023, "it reaches wgt[1024]");
  op<Load>(2).y_pad_1 = 1;
  expect_limit(op<Load>(2).sram_base, 2040, "it reaches inp[2048]");
  expect_limit(op<Store>(7).sram_base, 2044, "it reaches out[2048]");
  expect_limit(op<Load>(1).dram_base, 15, "bytes 4096 to 4351 of DRAM");
  expect_limit(op<Store>(7).dram_base, 260, "bytes 4176 to 4239 of DRAM");

  Loop& outer = op<Gemm>(6).nest.outer;
  outer.count = 2;
  expect_limit(outer.dst, 2044, "it reaches acc[2048]");
  expect_limit(outer.src, 2044, "it reaches inp[2048]");
  expect_limit(outer.wgt, 1023, "it reaches wgt[1024]");
  program[6].op = Alu{{0, 1, {2}, {4, 1, 1}}};
  expect_limit(op<Alu>(6).nest.outer.src, 2044, "it reaches acc[2048]");
  op<Alu>(6).nest.uop_end = 8193;
  EXPECT_THAT(checking(), Refuses("instruction 6 (ALU", "it reaches uop[8192]"));
}

TEST_F(VtaFaults, MicroOpsThatWereNeverLoaded) {
  op<Gemm>(6).nest.uop_end = 2;
  EXPECT_THAT(checking(), Refuses("instruction 6 (GEMM", "uop[1], which no LOAD has filled"));
}

TEST_F(VtaFaults, MicroOpsThatTheProgramWrites) {
  program[6].op = load_row(Memory::uop, 0, 1024, 1);
  EXPECT_THAT(checking(), Refuses("instruction 6 (LOAD", "written by instruction 4"));
}

TEST_F(VtaFaults, AStoreToConstants) {
  op<Store>(7).dram_base = 200;
  EXPECT_THAT(checking(), Refuses("instruction 7 (STORE", "read-only"));
}

TEST_F(VtaFaults, AFinishThatIsMissingOrEarly) {
  program.push_back({Gemm{}});
  EXPECT_THAT(checking(), Refuses("instruction 8 (FINISH", "make it the last"));
  program.clear();
  EXPECT_THAT(checking(), Refuses("no FINISH"));
}

}  // namespace
}  // namespace burnish::vta
