#include "target/target.h"

#include <gmock/gmock.h>

#include "support/cpu.h"
#include "support/errors.h"
#include "support/file.h"
#include "support/process.h"
#include "support/random.h"
#include "support/text.h"
#include "target/cpus.h"
#include "target/triple.h"

namespace burnish {
namespace {

using testing::ElementsAre;

Target x86(const std::string& options) {
  return Target::parse("llvm -mtriple=x86_64-linux-gnu " + options);
}

Target named(Arch arch, std::string_view cpu) {
  return Target::parse("llvm -mtriple=" + std::string(usual_triple(arch)) +
                       " -mcpu=" + std::string(cpu));
}

TEST(Target, TheHostHasThisMachinesFeaturesAndCores) {
  const Target host = Target::host();
  EXPECT_THAT(host.features, testing::IsSubsetOf(host_cpu().features));
  EXPECT_EQ(host.threads, usable_cores());
  EXPECT_EQ(Target::parse("llvm -mcpu=native"), host);
  EXPECT_EQ(Target::parse(to_string(host)), host);
}

TEST(Target, VectorsFollowTheFeatures) {
  const auto vectors = [](const Target& target) {
    return std::vector<double>{1.0 * target.lanes(DType::f32), 1.0 * target.vector_registers,
                               target.fmas_per_cycle};
  };
  EXPECT_THAT(vectors(x86("-mcpu=skylake-avx512")), ElementsAre(16, 32, 2));
  EXPECT_THAT(vectors(x86("-mcpu=znver4")), ElementsAre(16, 32, 1));
  EXPECT_THAT(vectors(x86("-mcpu=znver5")), ElementsAre(16, 32, 2));
  EXPECT_THAT(vectors(x86("-mcpu=znver4 -mattr=-avx512f")), ElementsAre(8, 16, 2));
  EXPECT_THAT(vectors(x86("-mcpu=core-avx2")), ElementsAre(8, 16, 2));
  EXPECT_THAT(vectors(x86("")), ElementsAre(8, 16, 2));
  EXPECT_THAT(vectors(x86("-mcpu=nehalem")), ElementsAre(4, 16, 1));
  EXPECT_THAT(vectors(Target::parse("llvm -mtriple=aarch64-linux-gnu")), ElementsAre(4, 32, 2));
}

TEST(Target, FeaturesImplyEachOtherBothWays) {
  EXPECT_THAT(x86("-mcpu=x86-64 -mattr=+avx512vl").features,
              ElementsAre("avx", "avx2", "avx512f", "avx512vl", "f16c", "fma", "sse3", "sse4.1",
                          "sse4.2", "ssse3"));
  const Target without = x86("-mcpu=znver5 -mattr=-fma");
  EXPECT_FALSE(without.has("avx512bf16"));
  EXPECT_TRUE(without.has("avx2"));
}

TEST(Target, ThreadsOverrideTheString) {
  EXPECT_EQ(Target::parse("llvm -num-cores=6").threads, 6);
  EXPECT_EQ(Target::parse("llvm -num-cores=6", 3).threads, 3);
}

TEST(Target, AnyTargetParsesBackFromItsString) {
  Random random(1);
  const std::vector<std::string> changes =
      split("+avx2 -avx2 +fma -f16c -avx +avx512bf16 -avx512bw +avx512cd -bmi2 +avxvnni", " ");
  for (int round = 0; round < 200; ++round) {
    const std::string cpu(random.pick(named_cpus(Arch::x86_64)).name);
    const Target target = x86("-mcpu=" + cpu + " -l2-bytes=65536 -num-cores=5 -mattr=+sse4.2," +
                              random.pick(changes) + "," + random.pick(changes));
    ASSERT_EQ(Target::parse(to_string(target)), target) << to_string(target);
  }
  EXPECT_EQ(to_string(x86("-mcpu=znver4 -mattr=-avx512f -num-cores=2")),
            "llvm -mtriple=x86_64-unknown-linux-gnu -mcpu=znver4 -mattr=-avx512f -num-cores=2");
}

TEST(Target, TheKeyHoldsCoresAndThreadsButNotSpelling) {
  const std::string key = hardware_key(x86("-mcpu=haswell -num-cores=4"));
  EXPECT_EQ(hardware_key(x86("-num-cores=4 -mcpu=core-avx2 -l3-bytes=0")), key);
  EXPECT_NE(hardware_key(x86("-mcpu=haswell -num-cores=2")), key);
  EXPECT_NE(hardware_key(x86("-mcpu=haswell -num-cores=4 -mattr=-fma")), key);
}

TEST(Target, AcceptsTvmsHarmlessOptionsWithANotice) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(Target::parse("llvm -device=arm_cpu -mtriple=aarch64-linux-gnu -mattr=+neon,+v8.2a"),
            Target::parse("llvm -mtriple=aarch64-linux-gnu"));
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::AllOf(testing::HasSubstr("-device"), testing::HasSubstr("+v8.2a")));
}

TEST(Target, RefusesTheRestByNameWithTheNearest) {
  const auto parsing = [](const char* text) { return [=] { Target::parse(text); }; };
  const auto on_x86 = [](const char* options) { return [=] { x86(options); }; };
  EXPECT_THAT(parsing(""), Refuses("'llvm'"));
  EXPECT_THAT(parsing("rocm -mcpu=gfx90a"), Refuses("no 'rocm' target", "'opencl'"));
  EXPECT_THAT(parsing("llvm -libs=mkl"), Refuses("-libs=mkl"));
  EXPECT_THAT(parsing("llvm -mcpus=x"), Refuses("'-mcpus'", "'-mcpu'"));
  EXPECT_THAT(parsing("llvm -mcpu haswell"), Refuses("-mcpu has no value"));
  EXPECT_THAT(parsing("llvm -num-cores=0"), Refuses("-num-cores is '0'"));
  EXPECT_THAT(parsing("llvm -mtriple=-"), Refuses("cannot compile for '-'"));
  EXPECT_THAT(parsing("llvm -mtriple=armv7-pc-windows-msvc"), Refuses("windows", "armv7-"));
  EXPECT_THAT(parsing("llvm -mtriple=aarch64-linux-android"),
              Refuses("android", "aarch64-unknown-linux-gnu"));
  EXPECT_THAT(parsing("llvm -mtriple=aarch64-linux-gnu -mattr=-neon"), Refuses("'neon'"));
  EXPECT_THAT(on_x86("-mcpu=skylake-avx51"), Refuses("'skylake-avx51'", "'skylake-avx512'"));
  EXPECT_THAT(on_x86("-mcpu=cortex-a72"), Refuses("-mtriple=aarch64-unknown-linux-gnu"));
  EXPECT_THAT(on_x86("-mcpu=skx -mcpu=skx"), Refuses("twice"));
  EXPECT_THAT(on_x86("-mcpu=x86-64"), Refuses("sse4.2"));
  EXPECT_THAT(on_x86("-mattr=+avx512"), Refuses("'avx512'", "'avx512f'"));
}

TEST(NamedCpus, AHostNewerThanTheTableGetsOneThatFits) {
  const auto name = [](const char* vendor, int family, int model, const char* feature) {
    return nearest_cpu({.platform = {Arch::x86_64, System::gnu_linux},
                        .vendor = vendor,
                        .family = family,
                        .model = model,
                        .features = {feature}})
        .name;
  };
  EXPECT_EQ(name("GenuineIntel", 6, 0x55, "avx512vnni"), "cascadelake");
  EXPECT_EQ(name("GenuineIntel", 6, 0xad, "avx512f"), "graniterapids");
  EXPECT_EQ(name("GenuineIntel", 19, 1, "avx512f"), "x86-64-v4");
  EXPECT_EQ(name("AuthenticAMD", 0x19, 0x01, "avx2"), "znver3");
  EXPECT_EQ(name("AuthenticAMD", 0x19, 0x11, "avx512f"), "znver4");
  EXPECT_EQ(name("AuthenticAMD", 0x1c, 0, "avx512f"), "znver5");
  EXPECT_EQ(name("SomebodyElse", 7, 0, "avx2"), "x86-64-v3");
  EXPECT_EQ(
      nearest_cpu({.platform = {Arch::aarch64, System::gnu_linux}, .vendor = "ARM", .model = 0xfff})
          .name,
      "generic");
}

// LLVM ends the process on a name that it does not know, and a feature too many would be an illegal
// instruction on the user's machine.
TEST(NamedCpus, AgreeWithClang) {
  const std::optional<Path> clang = find_program("clang-22");
  if (!clang) GTEST_SKIP() << "clang-22 is not installed; `make lint` installs it";
  for (const Arch arch : all_archs) {
    for (const NamedCpu& cpu : named_cpus(arch)) {
      // Ours has NEON, and LLVM's does not.
      if (cpu.features.empty() || (arch == Arch::armv7 && cpu.name == "generic")) continue;
      const Target target = named(arch, cpu.name);
      const TempDir folder;
      write_file(folder.path() / "f.c", "void f(void) {}");
      const ProgramResult ir =
          run_program({*clang, "--target=" + std::string(triple_of(target.platform()).value()),
                       (arch == Arch::x86_64 ? "-march=" : "-mcpu=") + target.cpu, "-S",
                       "-emit-llvm", "-o", "-", folder.path() / "f.c"});
      ASSERT_TRUE(ir.status.ok()) << ir.output;
      EXPECT_THAT(split(ir.output, "\",+"), testing::IsSupersetOf(target.features)) << cpu.name;
    }
  }
}

}  // namespace
}  // namespace burnish
