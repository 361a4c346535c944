#include "runtime/vta/config.h"

#include "runtime/vta/config_file.h"
#include "support/errors.h"
#include "support/file.h"

namespace burnish::vta {
namespace {

TEST(VtaConfig, ThePublishedDefaultHasThePublishedSizes) {
  const Config config = parse_config(R"({
    "TARGET": "sim", "HW_VER": "0.0.2", "LOG_INP_WIDTH": 3, "LOG_WGT_WIDTH": 3, "LOG_ACC_WIDTH": 5,
    "LOG_BATCH": 0, "LOG_BLOCK": 4, "LOG_UOP_BUFF_SIZE": 15, "LOG_INP_BUFF_SIZE": 15,
    "LOG_WGT_BUFF_SIZE": 18, "LOG_ACC_BUFF_SIZE": 17})");
  EXPECT_EQ(config, Config{});
  EXPECT_EQ(config.depth(Memory::uop), 8192);
  EXPECT_EQ(config.depth(Memory::inp), 2048);
  EXPECT_EQ(config.depth(Memory::wgt), 1024);
  EXPECT_EQ(config.depth(Memory::acc), 2048);
  EXPECT_EQ(config.depth(Memory::out) * config.entry_bytes(Memory::out), 32 * 1024);
  EXPECT_EQ(2 * config.macs_per_cycle() * config.hw_freq, 51'200);  // 51.2 GOPS.
}

TEST(VtaConfig, ABoardGivesItsClockUnlessTheFileDoes) {
  EXPECT_EQ(parse_config(R"({"TARGET": "ultra96"})").hw_freq, 333);
  EXPECT_EQ(parse_config(R"({"TARGET": "ultra96", "HW_FREQ": 250})").hw_freq, 250);
}

TEST(VtaConfig, SaysWhatIsWrong) {
  const std::pair<std::string, std::string> cases[] = {
      // 12 + 12 + 10.
      {R"({"LOG_ACC_BUFF_SIZE": 18})", "a micro-op would take 34 bits, and has 32"},
      // The head takes 65 bits, so the inner count begins the second half: 64 + 14 + 64.
      {R"({"LOG_UOP_BUFF_SIZE": 16})", "a GEMM instruction would take 142 bits, and has 128"},
      {R"({"LOG_ACC_BUFF_SIZE": 18, "LOG_WGT_BUFF_SIZE": 15})",
       "an ALU instruction would take 132"},
      {R"({"LOG_UOP_BUFF_SIZE": 19})", "takes 17 bits, and a LOAD has 16"},
      {R"({"LOG_WGT_BUFF_SIZE": 8})", "LOG_WGT_BUFF_SIZE is 8, too little for two entries"},
      {R"({"LOG_WGT_WIDTH": 1})", "LOG_WGT_WIDTH is 1; make it 3"},
      {R"({"LOG_BLOCK": -1})", "LOG_BLOCK is -1; give a value from 1 to 6"},
      {R"({"LOG_BLOCK": 4294967300})", "LOG_BLOCK is not a small whole number"},
      {R"({"LOG_BLOCK": "4"})", "LOG_BLOCK is not a small whole number"},
      {R"({"LOG_BLOK": 4})", "the nearest is LOG_BLOCK"},
      {R"({"HW_VER": "0.0.1"})", "HW_VER is '0.0.1'"},
      {R"({"TARGET": 3})", "TARGET is not a string"},
      {"[4]", "not a JSON object"},
      {"{\n\"LOG_BLOCK\": 4,}", "line 2"},
  };
  const TempDir folder;
  const Path path = folder.path() / "vta_config.json";
  for (const auto& [text, message] : cases) {
    write_file(path, text);
    EXPECT_THAT([&] { read_config(path); }, Refuses("vta_config.json: ", message));
  }
}

}  // namespace
}  // namespace burnish::vta
