#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "cli/commands.h"
#include "codegen/offload.h"
#include "device/perform.h"
#include "runner/report.h"
#include "runtime/compiled_model.h"
#include "runtime/gpu/description.h"
#include "support/console.h"
#include "support/cpu.h"
#include "support/process.h"
#include "support/text.h"
#include "target/cpus.h"
#include "target/target.h"

namespace burnish::cli {
namespace {

// With no multiple of a vector among its sizes.
constexpr const char* workload = "op:matmul,m=3,n=37,k=19";

Path compile_for(const std::string& target, const Path& output) {
  compile({.source = {.model = workload}, .target = target, .output = output});
  return output;
}

Tensor run_on(const std::string& target, int threads) {
  const TempDir folder;
  const CompiledModel model(compile_for(target, folder.path() / "doctor.tar"));
  return perform(model, {}, {.threads = threads}, notice).outputs.at(0).tensor;
}

// The plainest vectors on one thread, against the widest on all.
std::string check_host(const Target& host) {
  const std::string plainest =
      host.arch == Arch::x86_64 ? "llvm -mcpu=x86-64-v2" : "llvm -mcpu=generic";
  const Tensor expected = run_on(plainest, 1);
  const Tensor actual = run_on("llvm", host.threads);
  const auto magnitude = [](float value) { return std::abs(value); };
  const float largest = magnitude(std::ranges::max(expected.elements<float>(), {}, magnitude));
  const auto close = [&](float a, float b) { return magnitude(a - b) <= 1e-4 * largest; };
  ensure(largest > 0 &&
             std::ranges::equal(actual.elements<float>(), expected.elements<float>(), close),
         "code for this CPU agrees with code for the plainest one");
  return "compiles and runs";
}

Row check_cross(Platform platform) {
  const std::string target = fmt::format("llvm -mtriple={}", *triple_of(platform));
  const std::string suffix(library_suffix(platform.system));
  compile_for(target, TempDir().path() / ("doctor" + suffix));
  return {target, "compiles to a " + suffix};
}

// What would run it, or else what is missing.
Row check_gpu(GpuApi api) {
  const std::string name(to_string(api));
  try {
    std::vector<std::string> names;
    for (const GpuDescription& gpu : list_gpus(api)) names.push_back(gpu.name);
    require_compiler(Target::parse(name));
    return {name, "has " + quote_all(names)};
  } catch (const UserError& error) {
    return {name, error.what()};
  }
}

Row check_nvrtc() {
  const std::string target = "cuda -arch=sm_80";
  try {
    compile_for(target, TempDir().path() / "doctor.tar");
    return {target, "compiles"};
  } catch (const UserError& error) {
    return {target, error.what()};
  }
}

// Building the RTL would take too long to try.
std::vector<Row> check_vta() {
  run_on("vta", 1);
  return {{"vta", "compiles, and runs on the fast simulator"},
          {"vta -model=tsim", find_program("verilator") ? "not tried; Verilator is installed"
                                                        : "needs Verilator 5, make and g++"}};
}

void print_cpu_names(Arch arch) {
  constexpr size_t columns = 6;
  std::vector<Row> rows;
  for (const NamedCpu& cpu : named_cpus(arch)) {
    if (rows.empty() || rows.back().size() == columns) rows.emplace_back();
    rows.back().emplace_back(cpu.name);
  }
  fmt::print("Names for -mcpu on {}:\n", to_string(arch));
  print_table(std::string(columns, '<'), rows);
}

}  // namespace

void doctor_command() {
  const Target host = Target::host();
  fmt::print("Burnish {} on this machine:\n", BURNISH_VERSION);
  print_table(
      "<<", {{"CPU", host_cpu().brand},
             {"cores", std::to_string(host.threads)},
             {"vectors", fmt::format("{} of {} bits", host.vector_registers, host.vector_bits)},
             {"features", fmt::format("{}", fmt::join(host.features, " "))},
             {"caches",
              fmt::format("{}, {} and {}", format_bytes(host.caches.l1_bytes),
                          format_bytes(host.caches.l2_bytes), format_bytes(host.caches.l3_bytes))},
             {"target", to_string(host)}});
  for (const Arch arch : all_archs) print_cpu_names(arch);

  std::vector<Row> checks{{"llvm", check_host(host)}};
  for (const Platform platform : all_platforms())
    if (platform != this_platform) checks.push_back(check_cross(platform));
  std::ranges::copy(check_vta(), std::back_inserter(checks));
  checks.push_back(check_nvrtc());
  fmt::print("Targets, tried on {}:\n", workload);
  print_table("<<", checks);
  fmt::print("GPUs:\n");
  print_table("<<", {check_gpu(GpuApi::cuda), check_gpu(GpuApi::opencl)});
}

}  // namespace burnish::cli
