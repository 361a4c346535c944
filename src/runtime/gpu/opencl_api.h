// The part of OpenCL 1.2 that we use.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/gpu/vendor_library.h"

namespace burnish::gpu::opencl {

using Handle = void*;  // A platform, device, context, queue, buffer, program, kernel or event.
using Status = int32_t;
using Query = uint32_t;

inline constexpr Status allocation_failure = -4, out_of_resources = -5, out_of_host_memory = -6,
                        failed_event = -14, invalid_queue = -36, invalid_buffer_size = -61;

inline constexpr Query device_type = 0x1000, compute_units = 0x1002, most_group_size = 0x1004,
                       float32_config = 0x101B, global_cache_size = 0x101E, local_size = 0x1023,
                       device_name = 0x102B, float64_config = 0x1032, build_log = 0x1183,
                       kernel_group_size = 0x11B0, started_ns = 0x1282, ended_ns = 0x1283;

inline constexpr uint64_t gpu_type = 1 << 2, all_types = 0xFFFFFFFF, read_write = 1 << 0,
                          with_profiling = 1 << 1, rounds_division = 1 << 7;

struct Api {
  VendorLibrary library{
      {"libOpenCL.so.1", "libOpenCL.so", "OpenCL.dll",
       "/System/Library/Frameworks/OpenCL.framework/OpenCL"},
      {.cause = "this machine has no OpenCL (libOpenCL.so.1 or OpenCL.dll)",
       .cure = "install the GPU's OpenCL driver, or Debian's pocl-opencl-icd to run on the CPU"}};

  // A command ends with how many events it waits for, those events, and a place for its own.
  template <class... Arguments>
  using Command = Status (*)(Handle queue, Arguments..., uint32_t, const Handle*, Handle*);
  template <class... Subjects>
  using Ask = Status (*)(Subjects..., Query, size_t, void*, size_t*);
  using Release = Status (*)(Handle);

  // clang-format off
  Status (*platforms)(uint32_t, Handle*, uint32_t*) = library["clGetPlatformIDs"];
  Status (*devices)(Handle, uint64_t type, uint32_t, Handle*, uint32_t*) = library["clGetDeviceIDs"];
  Ask<Handle> ask_device = library["clGetDeviceInfo"];
  Handle (*create_context)(const intptr_t*, uint32_t, const Handle* devices, void* notify, void*,
                           Status*) = library["clCreateContext"];
  Handle (*create_queue)(Handle, Handle device, uint64_t, Status*) = library["clCreateCommandQueue"];
  Status (*finish)(Handle queue) = library["clFinish"];

  Handle (*create_buffer)(Handle, uint64_t flags, size_t, void*, Status*) = library["clCreateBuffer"];
  Command<Handle, uint32_t, size_t, size_t, const void*> write = library["clEnqueueWriteBuffer"];
  Command<Handle, uint32_t, size_t, size_t, void*> read = library["clEnqueueReadBuffer"];
  Command<Handle, Handle, size_t, size_t, size_t> copy = library["clEnqueueCopyBuffer"];
  Command<Handle, const void*, size_t, size_t, size_t> fill = library["clEnqueueFillBuffer"];

  Handle (*create_program)(Handle, uint32_t, const char**, const size_t*,
                           Status*) = library["clCreateProgramWithSource"];
  Status (*build)(Handle, uint32_t, const Handle* devices, const char* options, void* notify,
                  void*) = library["clBuildProgram"];
  Ask<Handle, Handle> ask_build = library["clGetProgramBuildInfo"];
  Handle (*create_kernel)(Handle, const char*, Status*) = library["clCreateKernel"];
  Ask<Handle, Handle> ask_kernel = library["clGetKernelWorkGroupInfo"];
  Status (*set_argument)(Handle, uint32_t, size_t, const void*) = library["clSetKernelArg"];
  Command<Handle, uint32_t, const size_t*, const size_t*, const size_t*> launch =
      library["clEnqueueNDRangeKernel"];
  Ask<Handle> ask_event = library["clGetEventProfilingInfo"];

  Release release_queue = library["clReleaseCommandQueue"];
  Release release_buffer = library["clReleaseMemObject"];
  Release release_program = library["clReleaseProgram"];
  Release release_kernel = library["clReleaseKernel"];
  Release release_event = library["clReleaseEvent"];
  // clang-format on
};

}  // namespace burnish::gpu::opencl
