#include "target/cpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/text.h"
#include "target/triple.h"

namespace burnish {
namespace {

constexpr Caches kib(int64_t l1, int64_t l2, int64_t l3) { return {l1 << 10, l2 << 10, l3 << 10}; }

constexpr std::string_view sse4 = "sse4.2,popcnt";
constexpr std::string_view avx = "avx,popcnt";
constexpr std::string_view avx2 = "avx2,fma,f16c,popcnt,bmi,bmi2,lzcnt";
constexpr std::string_view avx2_vnni = "avxvnni,fma,f16c,popcnt,bmi,bmi2,lzcnt";
#define AVX512 "avx512cd,avx512dq,avx512bw,avx512vl,popcnt,bmi,bmi2,lzcnt"
constexpr std::string_view avx512 = AVX512;
constexpr std::string_view avx512_vnni = AVX512 ",avx512vnni";
constexpr std::string_view avx512_bf16 = AVX512 ",avx512vnni,avx512bf16";
constexpr std::string_view avx512_all = AVX512 ",avx512vnni,avx512bf16,avxvnni";
#undef AVX512

// clang-format off
constexpr auto x86_cpus = std::to_array<NamedCpu>({
    // name            features        multiply-add  load       caches
    {"x86-64",         "",             {2, 256},     {2, 256},  kib(32, 256, 8192)},
    {"x86-64-v2",      sse4,           {2, 256},     {2, 256},  kib(32, 256, 8192)},
    {"x86-64-v3",      avx2,           {2, 512},     {2, 512},  kib(32, 256, 8192)},
    {"x86-64-v4",      avx512,         {2, 1024},    {2, 1024}, kib(32, 1024, 32768)},
    {"nehalem",        sse4,           {2, 256},     {1, 128},  kib(32, 256, 8192)},
    {"westmere",       sse4,           {2, 256},     {1, 128},  kib(32, 256, 12288)},
    {"silvermont",     sse4,           {2, 192},     {1, 128},  kib(24, 512, 0)},
    {"goldmont",       sse4,           {2, 256},     {1, 128},  kib(24, 512, 0)},
    {"tremont",        sse4,           {2, 256},     {2, 256},  kib(32, 384, 4096)},
    {"sandybridge",    avx,            {2, 512},     {2, 256},  kib(32, 256, 8192)},
    {"ivybridge",      "f16c,popcnt",  {2, 512},     {2, 256},  kib(32, 256, 8192)},
    {"haswell",        avx2,           {2, 512},     {2, 512},  kib(32, 256, 8192)},
    {"broadwell",      avx2,           {2, 512},     {2, 512},  kib(32, 256, 8192)},
    {"skylake",        avx2,           {2, 512},     {2, 512},  kib(32, 256, 8192)},
    {"alderlake",      avx2_vnni,      {2, 512},     {3, 768},  kib(48, 1280, 24576)},
    {"raptorlake",     avx2_vnni,      {2, 512},     {3, 768},  kib(48, 2048, 30720)},
    {"meteorlake",     avx2_vnni,      {2, 512},     {3, 768},  kib(48, 2048, 24576)},
    {"arrowlake",      avx2_vnni,      {2, 512},     {3, 512},  kib(48, 3072, 30720)},
    {"lunarlake",      avx2_vnni,      {2, 512},     {3, 512},  kib(48, 2560, 12288)},
    {"gracemont",      avx2_vnni,      {2, 256},     {2, 256},  kib(32, 512, 6144)},
    {"sierraforest",   avx2_vnni,      {2, 256},     {2, 256},  kib(32, 1024, 98304)},
    {"icelake-client", avx512_vnni,    {2, 512},     {2, 1024}, kib(48, 512, 8192)},
    {"tigerlake",      avx512_vnni,    {2, 512},     {2, 1024}, kib(48, 1280, 12288)},
    {"rocketlake",     avx512_vnni,    {2, 512},     {2, 1024}, kib(48, 512, 16384)},
    {"skylake-avx512", avx512,         {2, 1024},    {2, 1024}, kib(32, 1024, 33792)},
    {"cascadelake",    avx512_vnni,    {2, 1024},    {2, 1024}, kib(32, 1024, 36608)},
    {"cooperlake",     avx512_bf16,    {2, 1024},    {2, 1024}, kib(32, 1024, 33792)},
    {"icelake-server", avx512_vnni,    {2, 1024},    {2, 1024}, kib(48, 1280, 55296)},
    {"sapphirerapids", avx512_all,     {2, 1024},    {3, 1024}, kib(48, 2048, 107520)},
    {"emeraldrapids",  avx512_all,     {2, 1024},    {3, 1024}, kib(48, 2048, 266240)},
    {"graniterapids",  avx512_all,     {2, 1024},    {3, 1024}, kib(48, 2048, 491520)},
    {"znver1",         avx2,           {2, 256},     {2, 256},  kib(32, 512, 8192)},
    {"znver2",         avx2,           {2, 512},     {2, 512},  kib(32, 512, 16384)},
    {"znver3",         avx2,           {2, 512},     {2, 512},  kib(32, 512, 32768)},
    {"znver4",         avx512_bf16,    {2, 512},     {2, 512},  kib(32, 1024, 32768)},
    {"znver5",         avx512_all,     {2, 1024},    {2, 1024}, kib(48, 1024, 32768)},
});

constexpr std::string_view armv8_2 = "fullfp16,dotprod";
constexpr std::string_view armv8_6 = "fullfp16,dotprod,i8mm,bf16";

constexpr auto arm_cpus = std::to_array<NamedCpu>({
    {"generic",        "neon",         {2, 256},     {2, 256},  kib(32, 256, 0)},
    {"cortex-a53",     "neon",         {1, 128},     {1, 64},   kib(32, 128, 0)},
    {"cortex-a55",     armv8_2,        {1, 128},     {1, 64},   kib(32, 128, 1024)},
    {"cortex-a57",     "neon",         {1, 128},     {1, 128},  kib(32, 512, 0)},
    {"cortex-a72",     "neon",         {1, 128},     {1, 128},  kib(32, 256, 0)},
    {"cortex-a73",     "neon",         {1, 128},     {1, 128},  kib(64, 256, 0)},
    {"cortex-a75",     armv8_2,        {1, 128},     {1, 128},  kib(64, 256, 2048)},
    {"cortex-a76",     armv8_2,        {2, 256},     {2, 256},  kib(64, 512, 2048)},
    {"cortex-a77",     armv8_2,        {2, 256},     {2, 256},  kib(64, 512, 4096)},
    {"cortex-a78",     armv8_2,        {2, 256},     {3, 384},  kib(64, 512, 4096)},
    {"cortex-a710",    armv8_6,        {2, 256},     {3, 384},  kib(32, 512, 6144)},
    {"cortex-x1",      armv8_2,        {4, 512},     {3, 384},  kib(64, 1024, 4096)},
    {"neoverse-n1",    armv8_2,        {2, 256},     {2, 256},  kib(64, 1024, 32768)},
    {"neoverse-n2",    armv8_6,        {2, 256},     {3, 384},  kib(64, 1024, 65536)},
    {"neoverse-v1",    armv8_6,        {4, 512},     {3, 384},  kib(64, 1024, 32768)},
    {"neoverse-v2",    armv8_6,        {4, 512},     {3, 384},  kib(64, 1024, 36864)},
    {"apple-m1",       armv8_2,        {4, 512},     {3, 384},  kib(128, 3072, 0)},
    {"apple-m2",       armv8_6,        {4, 512},     {3, 384},  kib(128, 4096, 0)},
    {"apple-m3",       armv8_6,        {4, 512},     {3, 384},  kib(128, 4096, 0)},
    {"apple-m4",       armv8_6,        {4, 512},     {3, 384},  kib(128, 4096, 0)},
});

constexpr std::string_view armv7ve = "vfp4,hwdiv-arm";

// With the 64-bit cores that 32-bit systems often run on.
constexpr auto armv7_cpus = std::to_array<NamedCpu>({
    {"generic",        "neon",         {1, 64},      {1, 64},   kib(32, 256, 0)},
    {"cortex-a5",      "vfp4",         {1, 32},      {1, 64},   kib(32, 128, 0)},
    {"cortex-a7",      armv7ve,        {1, 32},      {1, 64},   kib(32, 128, 0)},
    {"cortex-a8",      "neon",         {1, 64},      {1, 128},  kib(32, 256, 0)},
    {"cortex-a9",      "neon",         {1, 64},      {1, 64},   kib(32, 256, 0)},
    {"cortex-a15",     armv7ve,        {1, 128},     {1, 128},  kib(32, 512, 0)},
    {"cortex-a17",     armv7ve,        {1, 128},     {1, 128},  kib(32, 256, 0)},
    {"cortex-a53",     armv7ve,        {1, 128},     {1, 64},   kib(32, 128, 0)},
    {"cortex-a72",     armv7ve,        {1, 128},     {1, 128},  kib(32, 256, 0)},
});

// Their memory stands in for the second cache.
constexpr auto cortex_m_cpus = std::to_array<NamedCpu>({
    {"cortex-m4",      "vfp4d16sp",    {1, 16},      {1, 16},   kib(4, 128, 0)},
    {"cortex-m33",     "vfp4d16sp",    {1, 16},      {1, 16},   kib(4, 128, 0)},
    {"cortex-m7",      "vfp4d16sp",    {1, 32},      {1, 64},   kib(16, 256, 0)},
    {"cortex-m55",     "vfp4d16sp",    {1, 32},      {1, 64},   kib(16, 256, 0)},
    {"cortex-m85",     "vfp4d16sp",    {1, 32},      {1, 64},   kib(16, 256, 0)},
});
// clang-format on

struct Alias {
  std::string_view name;
  std::string_view means;
};

constexpr auto aliases = std::to_array<Alias>({
    {"generic", "x86-64"},
    {"corei7", "nehalem"},
    {"slm", "silvermont"},
    {"corei7-avx", "sandybridge"},
    {"core-avx-i", "ivybridge"},
    {"core-avx2", "haswell"},
    {"skx", "skylake-avx512"},
    {"grace", "neoverse-v2"},
    {"cobalt-100", "neoverse-n2"},
});

struct Part {
  std::string_view name;
  std::array<int, 8> models;  // Zeros fill the rest.
};

// Family 6.
constexpr auto intel_parts = std::to_array<Part>({
    {"haswell", {0x3c, 0x3f, 0x45, 0x46}},
    {"broadwell", {0x3d, 0x47, 0x4f, 0x56}},
    {"skylake", {0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}},
    {"alderlake", {0x97, 0x9a}},
    {"raptorlake", {0xb7, 0xba, 0xbf}},
    {"meteorlake", {0xaa, 0xac}},
    {"arrowlake", {0xb5, 0xc5, 0xc6}},
    {"lunarlake", {0xbd}},
    {"gracemont", {0xbe}},
    {"sierraforest", {0xaf}},
    {"icelake-client", {0x7d, 0x7e}},
    {"tigerlake", {0x8c, 0x8d}},
    {"rocketlake", {0xa7}},
    {"icelake-server", {0x6a, 0x6c}},
    {"sapphirerapids", {0x8f}},
    {"emeraldrapids", {0xcf}},
    {"graniterapids", {0xad, 0xae}},
});

constexpr auto arm_parts = std::to_array<Part>({
    {"cortex-a5", {0xc05}},   {"cortex-a7", {0xc07}},        {"cortex-a8", {0xc08}},
    {"cortex-a9", {0xc09}},   {"cortex-a15", {0xc0f}},       {"cortex-a17", {0xc0d, 0xc0e}},
    {"cortex-a53", {0xd03}},  {"cortex-a55", {0xd05}},       {"cortex-a57", {0xd07}},
    {"cortex-a72", {0xd08}},  {"cortex-a73", {0xd09}},       {"cortex-a75", {0xd0a}},
    {"cortex-a76", {0xd0b}},  {"cortex-a77", {0xd0d}},       {"cortex-a78", {0xd41, 0xd42, 0xd4b}},
    {"cortex-a710", {0xd47}}, {"cortex-x1", {0xd44, 0xd4c}}, {"neoverse-n1", {0xd0c}},
    {"neoverse-n2", {0xd49}}, {"neoverse-v1", {0xd40}},      {"neoverse-v2", {0xd4f}},
});

const NamedCpu* look_up(Arch arch, std::string_view name) {
  for (const NamedCpu& cpu : named_cpus(arch))
    if (cpu.name == name) return &cpu;
  for (const Alias& alias : aliases)
    if (alias.name == name) return look_up(arch, alias.means);
  return nullptr;
}

std::string_view part_name(std::span<const Part> parts, int model, std::string_view otherwise) {
  for (const Part& part : parts)
    if (model != 0 && std::ranges::count(part.models, model) > 0) return part.name;
  return otherwise;
}

std::string_view x86_name(const HostCpu& host) {
  const auto has = [&](std::string_view name) {
    return std::ranges::count(host.features, name) > 0;
  };
  const std::string_view level = has("avx512f") ? "x86-64-v4"
                                 : has("avx2")  ? "x86-64-v3"
                                                : "x86-64-v2";
  const int model = host.model;
  if (host.vendor == "GenuineIntel" && host.family == 6) {
    if (model != 0x55) return part_name(intel_parts, model, level);
    return has("avx512bf16") ? "cooperlake" : has("avx512vnni") ? "cascadelake" : "skylake-avx512";
  }
  if (host.vendor != "AuthenticAMD" || host.family < 0x17) return level;
  if (host.family < 0x19) return model < 0x30 ? "znver1" : "znver2";
  if (host.family > 0x19) return "znver5";
  return (model >= 0x10 && model < 0x20) || model >= 0x60 ? "znver4" : "znver3";
}

}  // namespace

std::span<const NamedCpu> named_cpus(Arch arch) {
  if (arch == Arch::x86_64) return x86_cpus;
  if (arch == Arch::armv7) return armv7_cpus;
  if (arch == Arch::thumbv7em) return cortex_m_cpus;
  return arm_cpus;
}

const NamedCpu& find_cpu(Arch arch, std::string_view name) {
  if (const NamedCpu* cpu = look_up(arch, name)) return *cpu;

  for (const Arch other : all_archs)
    if (look_up(other, name) != nullptr)
      throw UserError({.cause = fmt::format("{} is a CPU for {}, not for {}", quote(name),
                                            to_string(other), to_string(arch)),
                       .cure = fmt::format("give -mtriple={} with it", usual_triple(other))});

  std::vector<std::string> names;
  for (const NamedCpu& cpu : named_cpus(arch)) names.emplace_back(cpu.name);
  for (const Alias& alias : aliases)
    if (look_up(arch, alias.name) != nullptr) names.emplace_back(alias.name);
  throw UserError({.cause = fmt::format("Burnish knows no CPU called {}", quote(name)),
                   .cure = fmt::format("the nearest is {}, and 'burnish doctor' lists them all",
                                       quote(nearest(name, names)))});
}

const NamedCpu& nearest_cpu(const HostCpu& host) {
  const Arch arch = host.platform.arch;
  if (arch == Arch::x86_64) return find_cpu(arch, x86_name(host));
  const NamedCpu* cpu = look_up(arch, host.vendor == "ARM" ? part_name(arm_parts, host.model, "")
                                      : host.vendor == "Apple" ? "apple-m1"
                                                               : "");
  return cpu != nullptr ? *cpu : named_cpus(arch).front();
}

}  // namespace burnish
