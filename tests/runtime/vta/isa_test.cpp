#include "runtime/vta/isa.h"

#include <bit>

#include "runtime/vta/disassemble.h"
#include "runtime/vta/examples.h"
#include "support/errors.h"

namespace burnish::vta {
namespace {

constexpr uint64_t at(uint64_t value, int bit) { return value << bit; }

const Instruction a_load{Load{{Memory::wgt, 513, 0x89abcdef, 3, 14, 56, 1, 2, 3, 4}},
                         pop_next | push_next};
const Instruction a_gemm{Gemm{{5, 4101, {9000, 1025, 1026, 513}, {9001, 1027, 1028, 514}}, true},
                         pop_prev | push_next};
const Instruction an_alu{Alu{{5, 6, {2, 1025, 1026}, {3, 1027, 1028}}, AluOp::mul, true, -2},
                         push_prev};

// The positions are the sums of the published widths.
TEST(VtaBits, AreWhereTheSpecificationHasThem) {
  const std::pair<Instruction, Word> cases[] = {
      {a_load,
       {0 | at(1, 4) | at(1, 6) | at(1, 7) | at(513, 10) | at(0x89abcdef, 26),
        3 | at(14, 16) | at(56, 32) | at(1, 48) | at(2, 52) | at(3, 56) | at(4, 60)}},
      {{store_row(1, 2, 3)}, {1 | at(4, 7) | at(1, 10) | at(2, 26), 1 | at(3, 16) | at(3, 32)}},
      {a_gemm,
       {2 | at(1, 3) | at(1, 6) | at(1, 7) | at(5, 8) | at(4101, 21) | at(9000, 35) | at(9001, 49),
        1025 | at(1027, 11) | at(1026, 22) | at(1028, 33) | at(513, 44) | at(514, 54)}},
      {an_alu,
       {4 | at(1, 5) | at(5, 8) | at(6, 21) | at(2, 35) | at(3, 49),
        1025 | at(1027, 11) | at(1026, 22) | at(1028, 33) | at(4, 44) | at(1, 47) |
            at(0xfffe, 48)}},
      {{Finish{}, pop_next}, {3 | at(1, 4), 0}},
  };
  for (const auto& [instruction, word] : cases) {
    EXPECT_EQ(encode({}, instruction), word) << to_string(instruction);
    EXPECT_EQ(decode({}, word), instruction) << to_string(instruction);
  }
  const MicroOp uop{1025, 1026, 513};
  EXPECT_EQ(encode({}, uop), 1025 | at(1026, 11) | at(513, 22));
  EXPECT_EQ(decode_uop({}, encode({}, uop)), uop);
}

// The specification is a C struct, so the compiler's own layout of one is the reference.
TEST(VtaBits, MoveAsBitFieldsDoInAnotherConfiguration) {
  const struct {
    uint64_t opcode : 3, tokens : 4, reset : 1, begin : 9, end : 10, outer : 14, inner : 14;
    uint64_t outer_dst : 9, inner_dst : 9, outer_src : 10, inner_src : 10;
    uint64_t outer_wgt : 8, inner_wgt : 8, rest : 19;
  } fields{2, 0, 0, 257, 512, 9000, 9001, 258, 259, 513, 514, 129, 130, 0};
  const Gemm gemm{{257, 512, {9000, 258, 513, 129}, {9001, 259, 514, 130}}};
  EXPECT_EQ(encode(second_config, Instruction{gemm}), std::bit_cast<Word>(fields));
}

TEST(VtaBits, ThatDoNotFitOrMeanNothingAreRefused) {
  const std::pair<Instruction, std::string> cases[] = {
      {{Gemm{{0, 1, {16384}}}}, "the outer count is 16384, and has 14 bits"},
      {{Load{{.x_size = 1, .x_pad_1 = 16}}}, "x_pad_1 is 16"},
      {{load_row(Memory::out, 0, 0, 1)}, "no LOAD of out"},
      {{Store{{Memory::acc}}}, "no STORE of acc"},
      {{Store{{Memory::out, 0, 0, 1, 1, 1, 1}}}, "a STORE cannot pad"},
      {{load_row(Memory::inp, 0, 0, 1), pop_prev}, "no module comes before"},
      {{store_row(0, 0, 1), push_next}, "no module comes after"},
  };
  for (const auto& [instruction, message] : cases) {
    const std::vector program{a_load, instruction};
    EXPECT_THAT([&] { encode({}, program); }, Refuses("instruction 1: ", message));
  }
  EXPECT_THAT([] { encode({}, MicroOp{.wgt = 1024}); }, Refuses("wgt is 1024"));
  EXPECT_THAT([] { decode({}, Word{5, 0}); }, Refuses("no opcode 5"));
  EXPECT_THAT([] { decode({}, Word{at(6, 7), 0}); }, Refuses("no memory 6"));
  EXPECT_THAT([] { decode({}, Word{4, at(5, 44)}); }, Refuses("no operation 5"));
}

TEST(VtaDisassembly, HasALineForEachInstruction) {
  const std::vector<Instruction> program{
      a_load, a_gemm, an_alu, {store_row(7, 9, 4), pop_prev | push_prev}, {Finish{}, pop_next}};
  EXPECT_EQ(disassemble(program),
            "    0  load     LOAD wgt[513] <- dram[2309737967] 3x14 stride 56 pad 1,2,3,4 "
            "pop:compute push:compute\n"
            "    1  compute  GEMM reset uop[5:4101] for 9000 (dst+1025 src+1026 wgt+513) "
            "for 9001 (dst+1027 src+1028 wgt+514) pop:load push:store\n"
            "    2  compute  ALU mul -2 uop[5:6] for 2 (dst+1025 src+1026) "
            "for 3 (dst+1027 src+1028) push:load\n"
            "    3  store    STORE out[7] -> dram[9] 1x4 pop:compute push:compute\n"
            "    4  compute  FINISH pop:store\n");
}

}  // namespace
}  // namespace burnish::vta
