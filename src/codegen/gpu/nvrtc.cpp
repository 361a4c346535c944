#include "codegen/gpu/nvrtc.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>

#include "runtime/gpu/cuda_code.h"
#include "runtime/gpu/vendor_library.h"
#include "support/text.h"

namespace burnish::gpu {
namespace {

constexpr std::array nvrtc_releases{13, 12};
constexpr int64_t oldest_arch_of_13 = 75;

// In the toolkit that the user names, wherever the system finds it, and in the toolkits' usual
// places.
std::vector<std::string> nvrtc_names(int release) {
  const std::string library = fmt::format("libnvrtc.so.{}", release),
                    dll = fmt::format("nvrtc64_{}0_0.dll", release);
  std::vector<std::string> names;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char* home = std::getenv(variable))  // NOLINT(concurrency-mt-unsafe)
      for (const std::string& file :
           {"lib64/" + library, "lib/" + library, "bin/x64/" + dll, "bin/" + dll})
        names.push_back(fmt::format("{}/{}", home, file));
  names.insert(names.end(),
               {library, dll, fmt::format("/usr/local/cuda-{}/lib64/{}", release, library),
                "/usr/local/cuda/lib64/" + library});
  return names;
}

struct Nvrtc {
  explicit Nvrtc(int major) : library(nvrtc_names(major), {}) {
    // It opens its other half by a bare name, which the system finds if that is open already.
    const std::string& name = library.name();
    if (const size_t stem = name.rfind("/libnvrtc.so"); stem != std::string::npos)
      builtins = DynamicLibrary::of_system(fmt::format(
          "{}/libnvrtc-builtins.so.{}.{}", name.substr(0, stem), major, release().second));
  }

  std::pair<int, int> release() const {
    std::pair<int, int> numbers;
    version(&numbers.first, &numbers.second);
    return numbers;
  }

  bool knows(int64_t arch) const {
    int count = 0;
    arch_count(&count);
    std::vector<int> archs(count);
    list_archs(archs.data());
    return std::ranges::count(archs, arch) > 0;
  }

  using Program = void*;
  using Measure = int (*)(Program, size_t*);
  using Fetch = int (*)(Program, char*);

  VendorLibrary library;
  std::optional<DynamicLibrary> builtins;
  int (*version)(int*, int*) = library["nvrtcVersion"];
  int (*arch_count)(int*) = library["nvrtcGetNumSupportedArchs"];
  int (*list_archs)(int*) = library["nvrtcGetSupportedArchs"];
  int (*create)(Program*, const char*, const char*, int, const char* const*,
                const char* const*) = library["nvrtcCreateProgram"];
  int (*compile)(Program, int, const char* const*) = library["nvrtcCompileProgram"];
  int (*destroy)(Program*) = library["nvrtcDestroyProgram"];
  Measure log_size = library["nvrtcGetProgramLogSize"];
  Fetch log = library["nvrtcGetProgramLog"];
  Measure cubin_size = library["nvrtcGetCUBINSize"];
  Fetch cubin = library["nvrtcGetCUBIN"];
  Measure ptx_size = library["nvrtcGetPTXSize"];
  Fetch ptx = library["nvrtcGetPTX"];
};

const Nvrtc& nvrtc_for(int64_t arch) {
  static std::mutex mutex;
  static auto& opened = *new std::map<int, Nvrtc>;
  const std::scoped_lock lock(mutex);
  for (const int release : nvrtc_releases) {
    try {
      if (const Nvrtc& nvrtc = opened.try_emplace(release, release).first->second;
          nvrtc.knows(arch))
        return nvrtc;
    } catch (const UserError&) {  // NOLINT(bugprone-empty-catch): the next may be there.
    }
  }
  const std::string place = "set CUDA_HOME to its folder, unless that is under /usr/local";
  if (arch < oldest_arch_of_13)
    throw UserError(
        {.cause = fmt::format("sm_{} needs NVRTC 12, which this machine lacks; release 13 "
                              "begins at sm_{}",
                              arch, oldest_arch_of_13),
         .cure = "install CUDA 12's toolkit, and " + place});
  throw UserError(
      {.cause = opened.empty() ? "compiling for CUDA needs NVRTC 12 or 13, which this machine lacks"
                               : fmt::format("this machine's NVRTC does not know sm_{}", arch),
       .cure = "install a current CUDA toolkit, and " + place});
}

// Its report has "N bytes spill stores" for each kernel.
int64_t count_spills(const std::string& log) {
  const std::vector<std::string> words = split(log, " ,\n");
  int64_t bytes = 0;
  for (size_t i = 0; i + 3 < words.size(); ++i)
    if (words[i + 2] == "spill" && words[i + 3] == "stores")
      bytes += parse_integer(words[i]).value_or(0);
  return bytes;
}

}  // namespace

CudaObject compile_cuda(const std::string& source, int64_t arch) {
  const Nvrtc& nvrtc = nvrtc_for(arch);
  Nvrtc::Program program = nullptr;
  if (nvrtc.create(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr) != 0)
    throw std::bad_alloc();
  const std::unique_ptr<Nvrtc::Program, int (*)(Nvrtc::Program*)> owner(&program, nvrtc.destroy);
  const auto fetch = [&](Nvrtc::Measure measure, Nvrtc::Fetch get) {
    size_t size = 0;
    measure(program, &size);
    std::string bytes(size, '\0');
    if (size > 0) get(program, bytes.data());
    return bytes;
  };

  // Only the loops say where a product and a sum may be rounded as one.
  const std::string target = fmt::format("--gpu-architecture=sm_{}", arch);
  std::vector options{target.c_str(), "--fmad=false", "--ptxas-options=-v", "-w"};
  // What comes from the driver's cache comes without a report of its spills.
  if (nvrtc.release() >= std::pair(12, 9)) options.push_back("--no-cache");
  const int result = nvrtc.compile(program, static_cast<int>(options.size()), options.data());
  const std::string log = fetch(nvrtc.log_size, nvrtc.log);
  constexpr int lacks_builtins = 7;
  if (result == lacks_builtins)
    throw UserError({.cause = "NVRTC cannot open its own libnvrtc-builtins",
                     .cure = "add its folder to LD_LIBRARY_PATH"});
  if (result != 0) throw InternalError("NVRTC refused a kernel: " + log.substr(0, 2000));
  const std::string cubin = fetch(nvrtc.cubin_size, nvrtc.cubin),
                    ptx = fetch(nvrtc.ptx_size, nvrtc.ptx);
  return {CudaCode{cubin, std::string_view(ptx).substr(0, ptx.find('\0'))}.joined(),
          count_spills(log)};
}

void require_nvrtc(int64_t arch) { nvrtc_for(arch); }

}  // namespace burnish::gpu
