#include "target/target.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "support/console.h"
#include "support/cpu.h"
#include "support/error.h"
#include "support/text.h"
#include "target/cpus.h"
#include "target/features.h"
#include "target/triple.h"
#include "target/vta/vta.h"

namespace burnish {
namespace {

// A VM or a smaller part has other caches than its name suggests, and a target string says so.
struct CacheOption {
  const char* name;
  int64_t Caches::* bytes;
  int64_t least;
};

constexpr std::array<CacheOption, 3> cache_options{{{"l1-bytes", &Caches::l1_bytes, 4096},
                                                    {"l2-bytes", &Caches::l2_bytes, 4096},
                                                    {"l3-bytes", &Caches::l3_bytes, 0}}};
constexpr int64_t largest_cache_bytes = int64_t{1} << 40;

constexpr std::string_view our_options = "mcpu mattr mtriple num-cores l1-bytes l2-bytes l3-bytes";

// TVM's, where they choose among its own schedules or steer its own use of LLVM.
constexpr std::string_view harmless_options =
    "keys device model tag host opt-level mfloat-abi mabi jit cl-opt fast-math fast-math-nnan "
    "fast-math-ninf fast-math-nsz fast-math-arcp fast-math-contract fast-math-reassoc";

// TVM's other kinds of target.
constexpr std::string_view device_kinds =
    "cuda nvptx rocm opencl metal vulkan webgpu hexagon ext_dev";

using Options = std::map<std::string, std::string>;

bool lists(std::string_view words, std::string_view word) {
  return std::ranges::count(split(words, " "), word) > 0;
}

void require_llvm(const std::string& kind) {
  if (kind == "llvm") return;
  const std::string name = kind.substr(0, kind.find(','));
  throw UserError(
      {.cause = lists(device_kinds, name)
                    ? fmt::format("this version of Burnish has no {} target", quote(name))
                    : fmt::format("Burnish has no kind of target called {}", quote(kind)),
       .cure = name == "ext_dev" ? "the nearest is 'vta'"
                                 : "the nearest is 'llvm', which is this machine's CPU"});
}

Options read_options(std::string_view text) {
  const std::vector<std::string> words = split(text, " \t\r\n");
  require_llvm(words.empty() ? "" : words[0]);

  Options options;
  for (const std::string& word : std::span(words).subspan(1)) {
    if (!word.starts_with('-'))
      throw UserError({.cause = fmt::format("{} is not an option", quote(word)),
                       .cure = "write options as in 'llvm -mcpu=core-avx2 -mattr=+fma,-f16c'"});
    const size_t equals = std::min(word.find('='), word.size());
    const size_t start = std::min(word.find_first_not_of('-'), equals);
    const std::string key = word.substr(start, equals - start);
    std::string value = word.substr(std::min(equals + 1, word.size()));
    std::erase_if(value, [](char letter) { return letter == '\'' || letter == '"'; });

    if (key == "libs")
      throw UserError({.cause = fmt::format("Burnish generates every kernel, and has no use for {}",
                                            quote(word)),
                       .cure = "leave -libs out"});
    if (lists(harmless_options, key)) {
      notice(fmt::format("the target's option -{} has no effect in Burnish", key));
    } else if (!lists(our_options, key)) {
      throw UserError({.cause = fmt::format("there is no option {}", quote("-" + key)),
                       .cure = fmt::format(
                           "the nearest is '-{}'",
                           key == "target" ? "mtriple" : nearest(key, split(our_options, " ")))});
    } else if (value.empty()) {
      throw UserError({.cause = fmt::format("-{} has no value", key),
                       .cure = fmt::format("write -{}=VALUE, with no spaces", key)});
    } else if (!options.emplace(key, value).second) {
      throw UserError({.cause = fmt::format("-{} is given twice", key), .cure = "give it once"});
    }
  }
  return options;
}

int64_t parse_within(std::string_view name, const std::string& text, int64_t least, int64_t most) {
  const std::optional<int64_t> value = parse_integer(text);
  if (!value || *value < least || *value > most)
    throw UserError({.cause = fmt::format("{} is {}", name, quote(text)),
                     .cure = fmt::format("give a whole number from {} to {}", least, most)});
  return *value;
}

FeatureSet features_of(Arch arch, const NamedCpu& cpu) {
  FeatureSet features(arch);
  features.apply(cpu.features);
  return features;
}

double rate(const Ports& ports, int vector_bits) {
  return std::min<double>(ports.count, static_cast<double>(ports.bits_per_cycle) / vector_bits);
}

// What an architecture must have, and what nearly all of its machines do.
struct Baseline {
  std::string_view feature;
  std::string_view plainest_cpu;
  std::string_view usual_cpu;
  int vector_registers;
};

// A Cortex-M has no vectors. LLVM spells each as four floats, and there are registers for eight.
constexpr std::array<Baseline, 4> baselines{{{"sse4.2", "x86-64-v2", "x86-64-v3", 16},
                                             {"neon", "generic", "generic", 32},
                                             {"neon", "generic", "generic", 16},
                                             {"vfp4d16sp", "cortex-m4", "cortex-m4", 8}}};

const Baseline& baseline_of(Arch arch) { return baselines.at(static_cast<size_t>(arch)); }

Target assemble(Platform platform, const NamedCpu& cpu, const FeatureSet& features,
                const Caches& caches, int threads) {
  Target target{.arch = platform.arch,
                .system = platform.system,
                .cpu = std::string(cpu.name),
                .features = {features.names().begin(), features.names().end()},
                .caches = caches,
                .threads = threads};
  const Baseline& baseline = baseline_of(target.arch);
  if (!target.has(baseline.feature))
    throw UserError({.cause = fmt::format("Burnish needs at least {}", quote(baseline.feature)),
                     .cure = fmt::format("the plainest CPU that it compiles for is -mcpu={}",
                                         baseline.plainest_cpu)});
  target.vector_bits = target.has("avx512f") ? 512 : target.has("avx") ? 256 : 128;
  target.vector_registers = target.has("avx512f") ? 32 : baseline.vector_registers;
  const int instructions_per_fma = target.arch == Arch::x86_64 && !target.has("fma") ? 2 : 1;
  target.fmas_per_cycle = rate(cpu.multiply_add, target.vector_bits) / instructions_per_fma;
  target.loads_per_cycle = rate(cpu.load, target.vector_bits);
  return target;
}

Caches caches_of(const HostCpu& machine) {
  const Caches measured{machine.l1_bytes, machine.l2_bytes, machine.l3_bytes};
  const bool plausible = std::ranges::all_of(cache_options, [&](const CacheOption& cache) {
    return measured.*cache.bytes >= cache.least && measured.*cache.bytes <= largest_cache_bytes;
  });
  return plausible ? measured : nearest_cpu(machine).caches;
}

Target from_options(Options options, std::optional<int> threads, const HostCpu& machine,
                    int cores) {
  const bool has_triple = options.contains("mtriple");
  const Platform platform =
      has_triple ? parse_triple(options["mtriple"], options["mcpu"]) : machine.platform;
  const Arch arch = platform.arch;
  std::string name = options["mcpu"];
  // A triple says that the code is for some other machine, so it gets what nearly all of them have.
  if (name.empty()) name = has_triple ? baseline_of(arch).usual_cpu : "native";
  const bool native = name == "native";
  if (native && arch != machine.platform.arch)
    throw UserError({.cause = fmt::format("-mcpu=native is this machine's {} CPU",
                                          to_string(machine.platform.arch)),
                     .cure = "name the other machine's CPU, or leave -mcpu out"});

  const NamedCpu& cpu = native ? nearest_cpu(machine) : find_cpu(arch, name);
  FeatureSet features =
      native ? FeatureSet::within(arch, machine.features) : features_of(arch, cpu);
  features.apply(options["mattr"]);

  Caches caches = native ? caches_of(machine) : cpu.caches;
  for (const CacheOption& cache : cache_options)
    if (options.contains(cache.name))
      caches.*cache.bytes = parse_within(fmt::format("-{}", cache.name), options[cache.name],
                                         cache.least, largest_cache_bytes);

  int64_t count = platform.system == System::bare_metal ? 1 : std::clamp(cores, 1, most_threads);
  if (options.contains("num-cores"))
    count = parse_within("-num-cores", options["num-cores"], 1, most_threads);
  if (threads)
    count = parse_within("the number of threads", std::to_string(*threads), 1, most_threads);
  return assemble(platform, cpu, features, caches, static_cast<int>(count));
}

}  // namespace

Target Target::host() { return parse("llvm"); }

Target Target::parse(std::string_view text, std::optional<int> threads) {
  return parse(text, threads, host_cpu(), usable_cores());
}

Target Target::parse(std::string_view text, std::optional<int> threads, const HostCpu& machine,
                     int cores, std::span<const GpuDescription> /*gpus*/) {
  try {
    const vta::Parsed parsed = vta::parse_target(text);
    Target target = from_options(read_options(parsed.host), threads, machine, cores);
    target.vta = parsed.vta;
    return target;
  } catch (const UserError& error) {
    throw error.within("target " + quote(text));
  }
}

bool Target::has(std::string_view feature) const {
  return std::ranges::binary_search(features, feature);
}

Target Target::cpu_alone() const {
  Target alone = *this;
  alone.gpu = nullptr;
  alone.vta = nullptr;
  return alone;
}

bool Target::operator==(const Target& other) const { return to_string(*this) == to_string(other); }

std::string to_string(const Target& target) {
  if (target.vta) return vta::spell_target(*target.vta, to_string(target.cpu_alone()));
  const NamedCpu& cpu = find_cpu(target.arch, target.cpu);
  std::string text =
      fmt::format("llvm -mtriple={} -mcpu={}", triple_of(target.platform()).value(), target.cpu);
  const std::string changes =
      features_of(target.arch, cpu).changes_to(FeatureSet::within(target.arch, target.features));
  if (!changes.empty()) text += " -mattr=" + changes;
  for (const CacheOption& cache : cache_options)
    if (target.caches.*cache.bytes != cpu.caches.*cache.bytes)
      text += fmt::format(" -{}={}", cache.name, target.caches.*cache.bytes);
  return text + fmt::format(" -num-cores={}", target.threads);
}

std::string hardware_key(const Target& target) {
  if (target.vta) return vta::hardware_key(*target.vta);
  // Not the shared cache: it differs among parts and virtual machines that have the same cores.
  return fmt::format("{} {} {} l1={} l2={} threads={}", to_string(target.arch), target.cpu,
                     fmt::join(target.features, ","), target.caches.l1_bytes,
                     target.caches.l2_bytes, target.threads);
}

}  // namespace burnish
