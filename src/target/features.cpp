#include "target/features.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "support/console.h"
#include "support/error.h"
#include "support/text.h"
#include "target/options.h"

namespace burnish {
namespace {

struct Feature {
  std::string_view name;
  std::string_view needs;
};

// host_cpu() tests for each of these.
constexpr auto x86_features = std::to_array<Feature>({
    {"sse3"},
    {"ssse3", "sse3"},
    {"sse4.1", "ssse3"},
    {"sse4.2", "sse4.1"},
    {"popcnt"},
    {"bmi"},
    {"bmi2"},
    {"lzcnt"},
    {"avx", "sse4.2"},
    {"fma", "avx"},
    {"f16c", "avx"},
    {"avx2", "avx"},
    {"avxvnni", "avx2"},
    {"avx512f", "avx2,fma,f16c"},
    {"avx512cd", "avx512f"},
    {"avx512dq", "avx512f"},
    {"avx512bw", "avx512f"},
    {"avx512vl", "avx512f"},
    {"avx512vnni", "avx512f"},
    {"avx512bf16", "avx512bw"},
});

constexpr auto arm_features = std::to_array<Feature>({
    {"neon"},
    {"fullfp16", "neon"},
    {"dotprod", "neon"},
    {"i8mm", "neon"},
    {"bf16", "neon"},
});

constexpr auto armv7_features = std::to_array<Feature>({{"neon"}, {"vfp4", "neon"}, {"hwdiv-arm"}});

// Floats, and then doubles. No runtime tests for these.
constexpr auto cortex_m_features = std::to_array<Feature>({{"vfp4d16sp"}, {"fp64", "vfp4d16sp"}});

// Features that users' target strings name, and that change nothing in the code we generate.
constexpr std::string_view x86_unused =
    "64bit adx aes amx-bf16 amx-fp16 amx-int8 amx-tile avx512bitalg avx512fp16 avx512ifma "
    "avx512vbmi avx512vbmi2 avx512vpopcntdq cmov crc32 cx16 evex512 fxsr gfni mmx movbe pclmul "
    "prfchw sha sse sse2 sse4a vaes vpclmulqdq xsave";
constexpr std::string_view arm_unused =
    "aes crc crypto fp-armv8 fp16fml lse rcpc rdm sha2 sha3 sme sme2 sve sve2 v8a v8.1a v8.2a "
    "d32 dsp hwdiv mve mve.fp thumb2 v7 vfp3 v8.3a v8.4a v8.5a v8.6a v8.7a v9a v9.1a v9.2a";

std::span<const Feature> features_of(Arch arch) {
  if (arch == Arch::x86_64) return x86_features;
  if (arch == Arch::armv7) return armv7_features;
  if (arch == Arch::thumbv7em) return cortex_m_features;
  return arm_features;
}

bool contains(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

void FeatureSet::add(const std::string& name) {
  names_.insert(name);
  const std::span<const Feature> all = features_of(arch_);
  for (const std::string& need : split(std::ranges::find(all, name, &Feature::name)->needs, ","))
    add(need);
}

void FeatureSet::remove(const std::string& name) {
  names_.erase(name);
  for (const Feature& feature : features_of(arch_))
    if (contains(split(feature.needs, ","), name)) remove(std::string(feature.name));
}

void FeatureSet::apply(std::string_view changes) {
  std::vector<std::string> known;
  for (const Feature& feature : features_of(arch_)) known.emplace_back(feature.name);

  for (const std::string& change : split(changes, ",")) {
    const bool removes = change.starts_with('-');
    const std::string name = change.substr(removes || change.starts_with('+') ? 1 : 0);
    if (contains(known, name)) {
      removes ? remove(name) : add(name);
    } else if (removes && (name == "sse" || name == "sse2")) {
      remove("sse3");
    } else if (is_listed(arch_ == Arch::x86_64 ? x86_unused : arm_unused, name)) {
      notice(fmt::format("-mattr={} changes nothing in the code that Burnish generates", change));
    } else {
      throw UserError({.cause = fmt::format("{} is no feature of {} that Burnish knows",
                                            quote(name), to_string(arch_)),
                       .cure = fmt::format("the nearest is {}", quote(nearest(name, known)))});
    }
  }
}

std::string FeatureSet::changes_to(const FeatureSet& other) const {
  // The table has each feature after those it needs, so this leaves out what is implied.
  FeatureSet current = *this;
  std::vector<std::string> changes;
  const auto change = [&](char sign, std::string_view name) {
    current.apply(changes.emplace_back(fmt::format("{}{}", sign, name)));
  };
  const auto only_in = [](const FeatureSet& a, const FeatureSet& b, std::string_view name) {
    return a.names_.contains(std::string(name)) && !b.names_.contains(std::string(name));
  };
  const std::span<const Feature> all = features_of(arch_);
  for (const Feature& feature : all)
    if (only_in(current, other, feature.name)) change('-', feature.name);
  for (auto feature = all.rbegin(); feature != all.rend(); ++feature)
    if (only_in(other, current, feature->name)) change('+', feature->name);
  return fmt::format("{}", fmt::join(changes, ","));
}

FeatureSet FeatureSet::within(Arch arch, const std::vector<std::string>& present) {
  FeatureSet set(arch);
  for (const Feature& feature : features_of(arch)) set.names_.emplace(feature.name);
  for (const Feature& feature : features_of(arch))
    if (!contains(present, feature.name)) set.remove(std::string(feature.name));
  return set;
}

}  // namespace burnish
