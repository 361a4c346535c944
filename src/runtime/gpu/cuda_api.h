// The part of CUDA's driver API that we use, as of CUDA 11.4. Where a function has several
// versions, the symbol names the one whose arguments these are.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/gpu/vendor_library.h"

namespace burnish::gpu::cuda {

using Handle = void*;  // A context, stream, module, function, graph, node or event.
using Pointer = uintptr_t;

// NOLINTNEXTLINE(performance-enum-size): the driver's width.
enum class Result : int {
  success = 0,
  out_of_memory = 2,
  stub_library = 34,
  no_device = 100,
  invalid_image = 200,
  no_binary_for_gpu = 209,
  invalid_ptx = 218,
  unsupported_ptx_version = 222,
  first_launch_error = 700,  // From an illegal address to a failed launch.
  last_launch_error = 719,
};

// NOLINTNEXTLINE(performance-enum-size)
enum class DeviceAttribute : int {
  block_threads = 1,
  multiprocessors = 16,
  l2_bytes = 38,
  major = 75,
  minor = 76,
  shared_bytes = 8,
  shared_bytes_on_request = 97,
};

inline constexpr int most_dynamic_shared_bytes = 8;  // An attribute of a function.

struct KernelNode {
  Handle function;
  unsigned blocks[3];   // NOLINT(modernize-avoid-c-arrays)
  unsigned threads[3];  // NOLINT(modernize-avoid-c-arrays)
  unsigned shared_bytes;
  void** parameters;
  void** extra;
};

struct Api {
  VendorLibrary library{{"libcuda.so.1", "nvcuda.dll"},
                        {.cause = "this machine has no NVIDIA driver (libcuda.so.1 or nvcuda.dll)",
                         .cure = "install it, or use a machine that has an NVIDIA GPU"}};

  // clang-format off
  Result (*init)(unsigned flags) = library["cuInit"];
  Result (*error_name)(Result, const char**) = library["cuGetErrorName"];
  Result (*device_count)(int*) = library["cuDeviceGetCount"];
  Result (*get_device)(int*, int ordinal) = library["cuDeviceGet"];
  Result (*device_name)(char*, int length, int device) = library["cuDeviceGetName"];
  Result (*device_attribute)(int*, DeviceAttribute, int device) = library["cuDeviceGetAttribute"];

  Result (*retain_context)(Handle*, int device) = library["cuDevicePrimaryCtxRetain"];
  Result (*push_context)(Handle) = library["cuCtxPushCurrent_v2"];
  Result (*pop_context)(Handle*) = library["cuCtxPopCurrent_v2"];
  Result (*create_stream)(Handle*, unsigned flags) = library["cuStreamCreate"];
  Result (*await_stream)(Handle) = library["cuStreamSynchronize"];
  Result (*destroy_stream)(Handle) = library["cuStreamDestroy_v2"];

  Result (*allocate)(Pointer*, size_t) = library["cuMemAlloc_v2"];
  Result (*free)(Pointer) = library["cuMemFree_v2"];
  Result (*upload)(Pointer, const void*, size_t, Handle stream) = library["cuMemcpyHtoDAsync_v2"];
  Result (*download)(void*, Pointer, size_t, Handle stream) = library["cuMemcpyDtoHAsync_v2"];
  Result (*copy)(Pointer to, Pointer from, size_t, Handle stream) = library["cuMemcpyDtoDAsync_v2"];
  Result (*fill)(Pointer, unsigned char, size_t, Handle stream) = library["cuMemsetD8Async"];

  Result (*load_module)(Handle*, const void* image) = library["cuModuleLoadData"];
  Result (*unload_module)(Handle) = library["cuModuleUnload"];
  Result (*find_function)(Handle*, Handle module, const char*) = library["cuModuleGetFunction"];
  Result (*set_function)(Handle, int attribute, int value) = library["cuFuncSetAttribute"];
  Result (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned shared_bytes, Handle stream, void**, void**) = library["cuLaunchKernel"];

  Result (*create_graph)(Handle*, unsigned flags) = library["cuGraphCreate"];
  Result (*add_node)(Handle*, Handle graph, const Handle* after, size_t count,
                     const KernelNode*) = library["cuGraphAddKernelNode"];
  Result (*instantiate)(Handle*, Handle graph, uint64_t) = library["cuGraphInstantiateWithFlags"];
  Result (*launch_instance)(Handle, Handle stream) = library["cuGraphLaunch"];
  Result (*destroy_graph)(Handle) = library["cuGraphDestroy"];
  Result (*destroy_instance)(Handle) = library["cuGraphExecDestroy"];

  Result (*create_event)(Handle*, unsigned flags) = library["cuEventCreate"];
  Result (*record_event)(Handle, Handle stream) = library["cuEventRecord"];
  Result (*elapsed_ms)(float*, Handle start, Handle end) = library["cuEventElapsedTime"];
  Result (*destroy_event)(Handle) = library["cuEventDestroy_v2"];
  // clang-format on
};

}  // namespace burnish::gpu::cuda
