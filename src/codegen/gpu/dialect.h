// All that differs between CUDA's source and OpenCL's. The rest is one text, in the names that a
// prelude defines:
//
//   i8 to u64, f32, f64, U64(literal)   a half is held as its u16
//   u32x2, u32x4, pair(), quad()        words that are loaded and stored together
//   GLOBAL, SHARED, BLOCK, THREAD, BARRIER()
//   f32_of(), f64_of(), bits_of_f32(), bits_of_f64(), widen_f16(), narrow_f16()
//   and one for each of a GPU's instructions in ir/instructions.h
#pragma once

#include <string_view>

#include "runtime/gpu/description.h"

namespace burnish::gpu {

// All but the prelude are formats, with these arguments.
struct Dialect {
  std::string_view prelude;
  std::string_view kernel;       // name, threads
  std::string_view parameter;    // type, name
  std::string_view binding;      // type, name: what makes a pointer of the parameter
  std::string_view shared_pool;  // Its size in u32x4.
  std::string_view exchange;     // Its size in words. Through it a warp works together.
  std::string_view copies;       // For asynchronous copies.
  // Its warps meet at barriers, and a loop around one had better stay a loop.
  bool emulates_warps;
};

const Dialect& dialect_of(GpuApi api);

}  // namespace burnish::gpu
