// The GPUs of this machine, as their drivers describe them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace burnish {

enum class GpuApi : uint8_t { cuda, opencl };

// As target strings and abi::Module spell it.
constexpr std::string_view to_string(GpuApi api) { return api == GpuApi::cuda ? "cuda" : "opencl"; }

constexpr std::optional<GpuApi> parse_gpu_api(std::string_view name) {
  for (const GpuApi api : {GpuApi::cuda, GpuApi::opencl})
    if (name == to_string(api)) return api;
  return std::nullopt;
}

struct GpuDescription {
  GpuApi api = GpuApi::cuda;
  std::string name;
  int64_t arch = 0;  // CUDA's compute capability: 90 for sm_90.
  int64_t multiprocessors = 0;
  int64_t block_threads = 0;  // The most that a block may have, as is the next.
  int64_t shared_bytes = 0;
  int64_t cache_bytes = 0;  // The last before memory.
  bool has_float64 = true;

  bool operator==(const GpuDescription&) const = default;
};

// In the order of --device-id, in which OpenCL's real GPUs come before its other devices. If there
// is none, a UserError says what is missing.
std::vector<GpuDescription> list_gpus(GpuApi api);

}  // namespace burnish
