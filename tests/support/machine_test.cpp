#include <gmock/gmock.h>

#include <fstream>
#include <map>

#include "support/cpu.h"
#include "support/errors.h"
#include "support/file.h"
#include "support/linux/cgroup.h"
#include "support/pages.h"
#include "support/text.h"

namespace burnish {
namespace {

TEST(HostCpu, HasTheFeaturesThatLinuxReports) {
  std::ifstream cpuinfo("/proc/cpuinfo");
  std::string line;
  while (std::getline(cpuinfo, line))
    if (line.starts_with("flags") || line.starts_with("Features")) break;
  const std::vector<std::string> flags = split(line, " \t");

  const std::map<std::string, std::string> linux_names{
      {"sse3", "pni"},          {"ssse3", "ssse3"},       {"sse4.1", "sse4_1"},
      {"sse4.2", "sse4_2"},     {"popcnt", "popcnt"},     {"bmi", "bmi1"},
      {"bmi2", "bmi2"},         {"lzcnt", "abm"},         {"avx", "avx"},
      {"fma", "fma"},           {"f16c", "f16c"},         {"avx2", "avx2"},
      {"avx512f", "avx512f"},   {"avx512cd", "avx512cd"}, {"avx512dq", "avx512dq"},
      {"avx512bw", "avx512bw"}, {"avx512vl", "avx512vl"}, {"avx512vnni", "avx512_vnni"},
      {"neon", "asimd"},        {"dotprod", "asimddp"},   {"fullfp16", "asimdhp"}};
  for (const auto& [ours, theirs] : linux_names)
    EXPECT_EQ(std::ranges::count(host_cpu().features, ours), std::ranges::count(flags, theirs))
        << ours;
}

std::optional<int> quota(std::string_view membership,
                         const std::map<std::string, std::string>& files) {
  const TempDir mount;
  for (const auto& [name, contents] : files) {
    std::filesystem::create_directories((mount.path() / name).parent_path());
    write_file(mount.path() / name, contents);
  }
  write_file(mount.path() / "membership", membership);
  return quota_cores(mount.path() / "membership", mount.path());
}

TEST(Quota, IsTheTightestOfAllAncestors) {
  EXPECT_EQ(quota("0::/a/b\n", {{"a/b/cpu.max", "max 100000\n"}}), std::nullopt);
  EXPECT_EQ(
      quota("0::/a/b\n", {{"a/b/cpu.max", "800000 100000\n"}, {"a/cpu.max", "350000 100000\n"}}),
      3);
  EXPECT_EQ(quota("0::/\n", {{"cpu.max", "10000 100000\n"}}), 1);
}

TEST(Quota, IsFoundInVersionOne) {
  const std::string membership = "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n";
  const auto limit = [](const char* quota_us) {
    return std::map<std::string, std::string>{{"cpu,cpuacct/cpu.cfs_quota_us", quota_us},
                                              {"cpu,cpuacct/cpu.cfs_period_us", "50000\n"}};
  };
  EXPECT_EQ(quota(membership, limit("200000\n")), 4);
  EXPECT_EQ(quota(membership, limit("-1\n")), std::nullopt);
}

TEST(Pages, AreZeroedAndAlignedToAHugePage) {
  const Pages pages((size_t{3} << 20) + 1);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(pages.data()) % (2 << 20), 0);
  EXPECT_EQ(std::count(pages.data(), pages.data() + pages.size(), std::byte{0}), pages.size());
  EXPECT_THAT([] { return Pages(size_t{1} << 60); }, Refuses("cannot allocate"));
}

TEST(Pages, MovedFromAFileLeaveItReadable) {
  const TempDir folder;
  std::string contents;
  while (contents.size() < 5'000'000) contents += std::to_string(contents.size());
  write_file(folder.path() / "weights", contents);
  const MappedFile file(folder.path() / "weights");
  const Pages copy = Pages::moved_from_file(file.bytes().subspan(64));
  EXPECT_TRUE(std::string_view(reinterpret_cast<const char*>(copy.data()), copy.size()) ==
              contents.substr(64));
  EXPECT_TRUE(file.text() == contents);
}

}  // namespace
}  // namespace burnish
