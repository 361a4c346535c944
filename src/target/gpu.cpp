#include "target/gpu.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "support/error.h"
#include "support/text.h"

namespace burnish {
namespace {

// The limits are the architecture's, and the other figures those of its best-known part.
struct Architecture {
  int64_t number;
  int64_t shared_kib;  // For a block.
  int64_t multiprocessors;
  int64_t resident_threads;
  int64_t fmas_per_cycle;
  int64_t tensor_fmas_per_cycle;
  double gigahertz;
  double gigabytes_per_second;
};

// clang-format off
constexpr std::array<Architecture, 16> architectures{{
    { 61,  48,  28, 2048, 128,    0, 1.6,  480},  // GTX 1080 Ti
    { 62,  48,   2, 2048, 128,    0, 1.3,   60},  // Jetson TX2
    { 70,  96,  80, 2048,  64,    0, 1.5,  900},  // V100
    { 72,  96,   8, 2048,  64,    0, 1.4,  137},  // Jetson Xavier
    { 75,  64,  40, 1024,  64,    0, 1.5,  320},  // T4
    { 80, 163, 108, 2048,  64, 1024, 1.4, 1550},  // A100
    { 86,  99,  82, 1536, 128,  256, 1.7,  936},  // RTX 3090
    { 87, 163,  16, 1536, 128,  512, 1.3,  205},  // Jetson Orin
    { 88,  99,  12, 1536, 128,  256, 1.0,  100},
    { 89,  99, 128, 1536, 128,  256, 2.5, 1000},  // RTX 4090
    { 90, 227, 132, 2048, 128, 1280, 1.8, 3350},  // H100
    {100, 227, 148, 2048, 128, 1024, 1.9, 8000},  // B200
    {103, 227, 148, 2048, 128, 1024, 1.9, 8000},  // B300
    {110, 227,  20, 1536, 128, 1024, 1.5,  273},  // Jetson Thor
    {120,  99, 170, 1536, 128,  256, 2.4, 1790},  // RTX 5090
    {121,  99,  48, 1536, 128,  256, 2.4,  273},  // GB10
}};
// clang-format on

// OpenCL 1.2 promises 32 KiB, and every GPU that we know of has 256 threads.
constexpr Architecture any_opencl{0, 32, 16, 1024, 64, 64, 1.0, 200};
constexpr int64_t usual_opencl_threads = 256, most_opencl_shared_bytes = 64 << 10;
constexpr int64_t most_block_threads = 1024;

// One that is newer than the table is taken to be like its last.
const Architecture& like_arch(int64_t number) {
  const auto found = std::ranges::find(architectures, number, &Architecture::number);
  if (found != architectures.end()) return *found;
  if (number > architectures.back().number) return architectures.back();
  std::string known;
  for (const Architecture& one : architectures) known += fmt::format("sm_{}, ", one.number);
  throw UserError({.cause = fmt::format("Burnish does not compile for sm_{}", number),
                   .cure = "it takes " + known + "and any that is newer"});
}

// A letter after the number asks for instructions that we do not use.
int64_t parse_capability(std::string_view option, std::string_view text) {
  std::string_view digits = text.starts_with("sm_") ? text.substr(3) : "";
  if (digits.ends_with('a') || digits.ends_with('f')) digits.remove_suffix(1);
  const std::optional<int64_t> number = parse_integer(digits);
  if (!number || *number > 999)
    throw UserError({.cause = fmt::format("-{} is {}", option, quote(text)),
                     .cure = fmt::format("write it as in -{}=sm_90", option)});
  like_arch(*number);
  return *number;
}

std::string as_word(std::string_view name) {
  std::string word;
  for (const unsigned char letter : name)
    if (letter < 128 && std::isalnum(letter) != 0)
      word += static_cast<char>(letter);
    else if (!word.empty() && !word.ends_with('_'))
      word += '_';
  return word.empty() ? "any" : word.substr(0, word.find_last_not_of('_') + 1);
}

std::optional<GpuDescription> find_present(const Gpu& wanted,
                                           std::optional<std::span<const GpuDescription>> present) {
  const bool is_needed = wanted.api == GpuApi::cuda && wanted.arch == 0;
  std::vector<GpuDescription> gpus;
  try {
    gpus = present ? std::vector(present->begin(), present->end()) : list_gpus(wanted.api);
  } catch (const UserError& error) {
    if (is_needed)
      throw UserError({.cause = error.diagnosis().cause,
                       .cure = error.diagnosis().cure +
                               ". To compile without one, name it, as in 'cuda -arch=sm_90'"});
  }
  for (const GpuDescription& gpu : gpus)
    if (gpu.api == wanted.api &&
        (gpu.api == GpuApi::cuda ? is_needed || gpu.arch == wanted.arch
                                 : wanted.model.empty() || wanted.model == as_word(gpu.name)))
      return gpu;
  if (is_needed)
    throw UserError({.cause = "the device has no NVIDIA GPU, or no driver for it",
                     .cure = "use one that has; 'burnish doctor' there says what is missing"});
  return std::nullopt;
}

std::string limits_of(const Gpu& gpu) {
  std::string text = gpu.api == GpuApi::cuda ? fmt::format("cuda -arch=sm_{}", gpu.arch)
                                             : fmt::format("opencl -model={} -float64={:d}",
                                                           gpu.model, gpu.has_float64);
  if (gpu.api == GpuApi::opencl && gpu.arch != 0) text += fmt::format(" -emulate=sm_{}", gpu.arch);
  return text + fmt::format(" -max_threads_per_block={} -max_shared_memory_per_block={}",
                            gpu.block_threads, gpu.shared_bytes);
}

}  // namespace

std::optional<GpuApi> gpu_api_of(std::string_view target) {
  const std::vector<std::string> words = split(target, " \t\r\n");
  return words.empty() ? std::nullopt : parse_gpu_api(words[0]);
}

std::string_view gpu_options(GpuApi api) {
  return api == GpuApi::cuda
             ? "arch multiprocessors max_threads_per_block max_shared_memory_per_block"
             : "model float64 emulate multiprocessors max_threads_per_block "
               "max_shared_memory_per_block";
}

Gpu parse_gpu(GpuApi api, const TargetOptions& options,
              std::optional<std::span<const GpuDescription>> present) {
  const bool is_cuda = api == GpuApi::cuda;
  Gpu gpu{.api = api};
  if (const char* name = is_cuda ? "arch" : "emulate"; options.contains(name))
    gpu.arch = parse_capability(name, options.at(name));
  if (options.contains("model")) gpu.model = as_word(options.at("model"));

  // What to_string() wrote leaves nothing to ask, and starting a driver takes a while.
  const bool is_whole =
      options.contains("multiprocessors") && options.contains(is_cuda ? "arch" : "model");
  const std::optional<GpuDescription> found = is_whole ? std::nullopt : find_present(gpu, present);
  if (found && is_cuda) gpu.arch = found->arch;
  if (!is_cuda && gpu.model.empty()) gpu.model = as_word(found ? found->name : "");

  const Architecture& like = is_cuda ? like_arch(gpu.arch) : any_opencl;
  const GpuDescription known = found.value_or(
      GpuDescription{.multiprocessors = like.multiprocessors,
                     .block_threads = is_cuda ? most_block_threads : usual_opencl_threads,
                     .shared_bytes = like.shared_kib << 10,
                     .has_float64 = is_cuda});
  const auto option = [&](const char* name, int64_t otherwise, int64_t least, int64_t most) {
    return options.contains(name)
               ? parse_within(fmt::format("-{}", name), options.at(name), least, most)
               : std::min(otherwise, most);
  };
  gpu.block_threads = option("max_threads_per_block", known.block_threads, 32, most_block_threads);
  gpu.shared_bytes = option(
      "max_shared_memory_per_block", known.shared_bytes, 16 << 10,
      is_cuda ? std::max(known.shared_bytes, like.shared_kib << 10) : most_opencl_shared_bytes);
  gpu.has_float64 = option("float64", known.has_float64 ? 1 : 0, 0, 1) == 1;
  gpu.multiprocessors =
      option("multiprocessors", std::max<int64_t>(known.multiprocessors, 1), 1, 4096);
  gpu.resident_threads = like.resident_threads;
  gpu.resident_shared_bytes = std::max(gpu.shared_bytes, like.shared_kib << 10);
  gpu.fmas_per_cycle = like.fmas_per_cycle;
  gpu.tensor_fmas_per_cycle = like.tensor_fmas_per_cycle;
  gpu.gigahertz = like.gigahertz;
  gpu.gigabytes_per_second = like.gigabytes_per_second;
  return gpu;
}

std::string to_string(const Gpu& gpu) {
  return fmt::format("{} -multiprocessors={}", limits_of(gpu), gpu.multiprocessors);
}

std::string hardware_key(const Gpu& gpu) { return limits_of(gpu); }

std::string find_mismatch(const Gpu& gpu, std::span<const GpuDescription> present) {
  const auto first = std::ranges::find(present, gpu.api, &GpuDescription::api);
  if (first == present.end()) return fmt::format("having no {} device", to_string(gpu.api));
  if (gpu.api == GpuApi::cuda ? first->arch != gpu.arch : as_word(first->name) != gpu.model)
    return fmt::format("its first {} device being {}", to_string(gpu.api), quote(first->name));
  if (first->block_threads < gpu.block_threads || first->shared_bytes < gpu.shared_bytes)
    return fmt::format("as {} has lower limits", quote(first->name));
  return "";
}

}  // namespace burnish
