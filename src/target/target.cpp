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
#include "target/gpu.h"
#include "target/options.h"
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

// TVM's, where they choose among its own schedules or steer its own use of LLVM.
constexpr std::string_view harmless_options =
    "keys device model tag host opt-level mfloat-abi mabi jit cl-opt fast-math fast-math-nnan "
    "fast-math-ninf fast-math-nsz fast-math-arcp fast-math-contract fast-math-reassoc";

// TVM's other kinds of target.
constexpr std::string_view device_kinds = "nvptx rocm metal vulkan webgpu hexagon ext_dev";

// TVM's for GPUs, where the architecture or the driver says what they would.
constexpr std::string_view harmless_gpu_options =
    "max_num_threads thread_warp_size registers_per_block l2_cache_size_bytes max_function_args "
    "texture_spatial_limit image_base_address_alignment";

std::string nearest_kind(const std::string& name) {
  if (name == "nvptx") return "'cuda'";
  if (name == "ext_dev") return "'vta'";
  return is_listed("rocm metal vulkan webgpu", name) ? "'opencl'"
                                                     : "'llvm', which is this machine's CPU";
}

void require_known(const std::string& kind) {
  if (kind == "llvm" || parse_gpu_api(kind)) return;
  const std::string name = kind.substr(0, kind.find(','));
  throw UserError(
      {.cause = is_listed(device_kinds, name)
                    ? fmt::format("Burnish has no {} target", quote(name))
                    : fmt::format("Burnish has no kind of target called {}", quote(kind)),
       .cure = "the nearest is " + nearest_kind(name)});
}

TargetOptions read_options(std::string_view text) {
  const std::vector<std::string> words = split(text, " \t\r\n");
  require_known(words.empty() ? "" : words[0]);
  const std::optional<GpuApi> api = gpu_api_of(text);
  const std::string our_options =
      api ? fmt::format("{} mtriple", gpu_options(*api)) : std::string(cpu_options);

  TargetOptions options;
  for (const std::string& word : std::span(words).subspan(1)) {
    if (!word.starts_with('-'))
      throw UserError(
          {.cause = fmt::format("{} is not an option", quote(word)),
           .cure = api ? "write options as in 'cuda -arch=sm_80', and name a host with -mtriple"
                       : "write options as in 'llvm -mcpu=core-avx2 -mattr=+fma,-f16c'"});
    const size_t equals = std::min(word.find('='), word.size());
    const size_t start = std::min(word.find_first_not_of('-'), equals);
    const std::string key = word.substr(start, equals - start);
    const std::string value = unquoted(word.substr(std::min(equals + 1, word.size())));

    if (key == "libs")
      throw UserError({.cause = fmt::format("Burnish generates every kernel, and has no use for {}",
                                            quote(word)),
                       .cure = "leave -libs out"});
    if (!is_listed(our_options, key) &&
        (is_listed(harmless_options, key) || (api && is_listed(harmless_gpu_options, key)))) {
      notice(fmt::format("the target's option -{} has no effect in Burnish", key));
    } else if (!is_listed(our_options, key)) {
      throw UserError({.cause = fmt::format("there is no option {}", quote("-" + key)),
                       .cure = fmt::format("the nearest is '-{}'",
                                           key == "target" ? "mtriple"
                                           : key == "mcpu" && api == GpuApi::cuda
                                               ? "arch"
                                               : nearest(key, split(our_options, " ")))});
    } else if (value.empty()) {
      throw UserError({.cause = fmt::format("-{} has no value", key),
                       .cure = fmt::format("write -{}=VALUE, with no spaces", key)});
    } else if (!options.emplace(key, value).second) {
      throw UserError({.cause = fmt::format("-{} is given twice", key), .cure = "give it once"});
    }
  }
  return options;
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

Target from_options(TargetOptions options, std::optional<int> threads, const HostCpu& machine,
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

// The CPU only launches kernels, so it is the plainest: one library serves every machine with that
// GPU.
Target with_gpu(GpuApi api, TargetOptions options, const HostCpu& machine,
                std::optional<std::span<const GpuDescription>> gpus) {
  const Platform platform =
      options.contains("mtriple") ? parse_triple(options["mtriple"], "") : machine.platform;
  if (platform.system == System::bare_metal)
    throw UserError(
        {.cause = "a GPU's driver needs an operating system", .cure = "name another -mtriple"});
  const NamedCpu& cpu = find_cpu(platform.arch, baseline_of(platform.arch).plainest_cpu);
  Target target = assemble(platform, cpu, features_of(platform.arch, cpu), cpu.caches, 1);
  target.gpu = std::make_shared<const Gpu>(parse_gpu(api, options, gpus));
  return target;
}

Target parse_on(std::string_view text, std::optional<int> threads, const HostCpu& machine,
                int cores, std::optional<std::span<const GpuDescription>> gpus) {
  return at_place("target " + quote(text), [&] {
    if (const std::optional<GpuApi> api = gpu_api_of(text))
      return with_gpu(*api, read_options(text), machine, gpus);
    const vta::Parsed parsed = vta::parse_target(text);
    Target target = from_options(read_options(parsed.host), threads, machine, cores);
    target.vta = parsed.vta;
    return target;
  });
}

}  // namespace

Target Target::host() { return parse("llvm"); }

Target Target::parse(std::string_view text, std::optional<int> threads) {
  return parse_on(text, threads, host_cpu(), usable_cores(), std::nullopt);
}

Target Target::parse(std::string_view text, std::optional<int> threads, const HostCpu& machine,
                     int cores, std::span<const GpuDescription> gpus) {
  return parse_on(text, threads, machine, cores, gpus);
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
  if (target.gpu)
    return fmt::format("{} -mtriple={}", to_string(*target.gpu),
                       triple_of(target.platform()).value());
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
  if (target.gpu) return hardware_key(*target.gpu);
  if (target.vta) return vta::hardware_key(*target.vta);
  // Not the shared cache: it differs among parts and virtual machines that have the same cores.
  return fmt::format("{} {} {} l1={} l2={} threads={}", to_string(target.arch), target.cpu,
                     fmt::join(target.features, ","), target.caches.l1_bytes,
                     target.caches.l2_bytes, target.threads);
}

}  // namespace burnish
