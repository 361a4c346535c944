// A libcuda.so.1 with one GPU that runs no kernel. It is compiled against NVIDIA's own cuda.h,
// holds each call to the rules of the driver API's manual, and aborts if one is broken.
//
//   STAND_IN_LOG    a file that gets a line for each call: the process, the function, and a size
//   STAND_IN_FAULT  "FUNCTION CODE": that function fails so. Codes from 700 on stay, as they do.
//   STAND_IN_ARCH   its compute capability, by default 90
#include <cuda.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/gpu/cuda_api.h"

// The first versions, which every driver still has under the plain names.
#undef cuGraphAddKernelNode
#undef cuEventElapsedTime

namespace ours = burnish::gpu::cuda;

#define SAME(a, b) static_assert(static_cast<int>(ours::a) == (b))
SAME(Result::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
SAME(Result::stub_library, CUDA_ERROR_STUB_LIBRARY);
SAME(Result::no_device, CUDA_ERROR_NO_DEVICE);
SAME(Result::invalid_image, CUDA_ERROR_INVALID_IMAGE);
SAME(Result::no_binary_for_gpu, CUDA_ERROR_NO_BINARY_FOR_GPU);
SAME(Result::invalid_ptx, CUDA_ERROR_INVALID_PTX);
SAME(Result::unsupported_ptx_version, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
SAME(Result::first_launch_error, CUDA_ERROR_ILLEGAL_ADDRESS);
SAME(Result::last_launch_error, CUDA_ERROR_LAUNCH_FAILED);
SAME(most_dynamic_shared_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
static_assert(sizeof(ours::KernelNode) == sizeof(CUDA_KERNEL_NODE_PARAMS_v1) &&
              offsetof(ours::KernelNode, parameters) ==
                  offsetof(CUDA_KERNEL_NODE_PARAMS_v1, kernelParams));

struct CUfunc_st {
  int parameters = 0;
  unsigned threads = 0;
  unsigned shared_bytes = 48 << 10;
};

struct CUmod_st {
  std::string ptx;
  std::map<std::string, CUfunc_st> functions;
};

struct CUgraph_st {
  std::vector<CUdeviceptr> pointers;
  size_t nodes = 0;
};

namespace {

void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "the stand-in driver requires that %s\n", rule);
  std::abort();
}

std::string setting(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value ? value : otherwise;
}

struct State {
  bool is_started = false;
  CUresult sticky = CUDA_SUCCESS;
  std::map<CUdeviceptr, std::vector<char>> memory;  // The addresses are not the CPU's.
  CUdeviceptr next = CUdeviceptr{0x7} << 56;
  std::set<void*> handles;
  std::set<CUevent> recorded;
};

State& state() {
  static auto& the = *new State;
  return the;
}

thread_local int pushed_contexts = 0;

CUresult enter(const std::string& function, bool needs_context, size_t size = 0) {
  std::ofstream(setting("STAND_IN_LOG"), std::ios::app)
      << getpid() << ' ' << function << ' ' << size << '\n';
  require(state().is_started || function == "cuInit", "cuInit comes first");
  require(!needs_context || pushed_contexts > 0, "a context is current");
  if (needs_context && state().sticky != CUDA_SUCCESS) return state().sticky;
  const std::string fault = setting("STAND_IN_FAULT");
  if (!fault.starts_with(function + " ")) return CUDA_SUCCESS;
  const auto code = static_cast<CUresult>(std::stoi(fault.substr(function.size())));
  if (code >= CUDA_ERROR_ILLEGAL_ADDRESS) state().sticky = code;
  return code;
}

#define ENTER(...) \
  if (const CUresult failure = enter(__func__, __VA_ARGS__)) return failure

char* bytes_at(CUdeviceptr address, size_t size) {
  const auto after = state().memory.upper_bound(address);
  require(after != state().memory.begin(), "an address is the GPU's");
  auto& [start, bytes] = *std::prev(after);
  require(address - start + size <= bytes.size(), "an access is within one allocation");
  return bytes.data() + (address - start);
}

template <class Handle, class Thing>
CUresult make(Handle* handle, Thing* thing) {
  state().handles.insert(thing);
  *handle = reinterpret_cast<Handle>(thing);
  return CUDA_SUCCESS;
}

template <class Thing = char>
Thing& live(void* handle) {
  require(state().handles.contains(handle), "a handle is alive");
  return *static_cast<Thing*>(handle);
}

template <class Thing = char>
CUresult destroy(void* handle) {
  delete &live<Thing>(handle);
  state().handles.erase(handle);
  return CUDA_SUCCESS;
}

std::vector<CUdeviceptr> check_launch(const CUDA_KERNEL_NODE_PARAMS_v1& launch) {
  const CUfunc_st& function = *launch.func;
  require(launch.gridDimX > 0 &&
              launch.gridDimY * launch.gridDimZ * launch.blockDimY * launch.blockDimZ == 1,
          "a grid is a line");
  require(launch.blockDimX == function.threads, "a block has the threads that it was compiled for");
  require(launch.sharedMemBytes <= function.shared_bytes, "more shared memory is asked for first");
  std::vector<CUdeviceptr> pointers;
  for (int i = 0; i < function.parameters; ++i) {
    const CUdeviceptr value = *static_cast<CUdeviceptr*>(launch.kernelParams[i]);
    if (value > UINT32_MAX) bytes_at(pointers.emplace_back(value), 0);  // The others are sizes.
  }
  require(pointers.size() >= 2, "a kernel has an output and scratch memory");
  return pointers;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuInit(unsigned flags) {
  ENTER(false);
  state().is_started = flags == 0;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult /*error*/, const char** name) {
  *name = "CUDA_ERROR_INJECTED";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  ENTER(false);
  *count = 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  ENTER(false);
  *device = 0;
  return ordinal == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  ENTER(false);
  std::snprintf(name, length, "Stand-in");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  ENTER(false);
  const int arch = std::stoi(setting("STAND_IN_ARCH", "90"));
  *value = std::map<int, int>{{CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
                              {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 114},
                              {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 10},
                              {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, arch / 10},
                              {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, arch % 10},
                              {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 48 << 10},
                              {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 227 << 10}}
               .at(attribute);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  ENTER(false);
  return make(context, new char);
}

CUresult cuCtxPushCurrent(CUcontext context) {
  live(context);
  ++pushed_contexts;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* /*context*/) {
  require(pushed_contexts-- > 0, "only what was pushed is popped");
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  ENTER(true);
  require(flags == CU_STREAM_DEFAULT, "the stream follows the default one");
  return make(stream, new char);
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER(true);
  live(stream);
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  ENTER(true);
  return destroy(stream);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  ENTER(true, size);
  if (size == 0) return CUDA_ERROR_INVALID_VALUE;
  state().memory[*address = state().next].resize(size);
  state().next += (size / 256 + 2) * 256;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  ENTER(true);
  require(state().memory.erase(address) == 1, "only an allocation is freed");
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  ENTER(true, size);
  live(stream);
  std::memcpy(bytes_at(to, size), from, size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  ENTER(true, size);
  live(stream);
  std::memcpy(to, bytes_at(from, size), size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  ENTER(true, size);
  live(stream);
  std::memcpy(bytes_at(to, size), bytes_at(from, size), size);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr place, unsigned char value, size_t size, CUstream stream) {
  ENTER(true, size);
  live(stream);
  std::memset(bytes_at(place, size), value, size);
  return CUDA_SUCCESS;
}

// It logs whether the image was PTX. A cubin's own PTX is found after it.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const char* text = static_cast<const char*>(image);
  const bool is_cubin = std::memcmp(text, "\177ELF", 4) == 0;
  ENTER(true, is_cubin ? 0 : 1);
  while (std::strncmp(text, "\n.version", 9) != 0) ++text;
  const int arch = std::stoi(std::strstr(text, ".target sm_") + 11),
            own = std::stoi(setting("STAND_IN_ARCH", "90"));
  if (is_cubin && (arch / 10 != own / 10 || arch > own)) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  return arch > own ? CUDA_ERROR_INVALID_PTX : make(module, new CUmod_st{text, {}});
}

CUresult cuModuleUnload(CUmodule module) {
  ENTER(true);
  return destroy<CUmod_st>(module);
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  ENTER(true);
  auto& module = live<CUmod_st>(handle);
  const size_t start = module.ptx.find(std::string(".entry ") + name + "(");
  if (start == std::string::npos) return CUDA_ERROR_NOT_FOUND;
  const std::string head = module.ptx.substr(start, module.ptx.find('{', start) - start);
  *function = &module.functions[name];
  for (size_t at = 0; (at = head.find(".param ", at + 1)) != std::string::npos;
       ++(*function)->parameters)
    require(head.compare(at, 11, ".param .u64") == 0, "every parameter has 64 bits");
  (*function)->threads = std::stoi(head.substr(head.find(".maxntid") + 8));
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute /*attribute*/, int value) {
  ENTER(true, value);
  function->shared_bytes = value;
  return value <= 227 << 10 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned threads_x,
                        unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  ENTER(true);
  live(stream);
  check_launch(
      {function, x, y, z, threads_x, threads_y, threads_z, shared_bytes, parameters, extra});
  return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  ENTER(true);
  return make(graph, new CUgraph_st);
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph handle, const CUgraphNode* after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS_v1* launch) {
  ENTER(true);
  auto& graph = live<CUgraph_st>(handle);
  require(
      graph.nodes == 0 ? count == 0 : count == 1 && reinterpret_cast<size_t>(*after) == graph.nodes,
      "each node waits for the one before");
  std::ranges::copy(check_launch(*launch), std::back_inserter(graph.pointers));
  *node = reinterpret_cast<CUgraphNode>(++graph.nodes);  // NOLINT(performance-no-int-to-ptr)
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* instance, CUgraph graph,
                                     unsigned long long /*flags*/) {
  ENTER(true);
  return make(instance, new CUgraph_st(live<CUgraph_st>(graph)));
}

CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
  ENTER(true);
  live(stream);
  for (const CUdeviceptr pointer : live<CUgraph_st>(instance).pointers) bytes_at(pointer, 0);
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  ENTER(true);
  return destroy<CUgraph_st>(graph);
}

CUresult cuGraphExecDestroy(CUgraphExec instance) {
  ENTER(true);
  return destroy<CUgraph_st>(instance);
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  ENTER(true);
  require((flags & CU_EVENT_DISABLE_TIMING) == 0, "an event has a time");
  return make(event, new char);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER(true);
  live(stream);
  state().recorded.insert(event);
  return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
  ENTER(true);
  require(state().recorded.contains(start) && state().recorded.contains(end),
          "events are recorded");
  *ms = 0.0625F;
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  ENTER(true);
  state().recorded.erase(event);
  return destroy(event);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
