#include "codegen/gpu/dialect.h"

namespace burnish::gpu {
namespace {

constexpr std::string_view cuda_prelude = R"cuda(#ifndef BURNISH_PRELUDE
#define BURNISH_PRELUDE
typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32;
typedef unsigned long long u64; typedef float f32; typedef double f64;
typedef uint2 u32x2; typedef uint4 u32x4;
#define U64(x) x##ull
#define pair make_uint2
#define quad make_uint4
#define GLOBAL
#define SHARED
#define BLOCK blockIdx.x
#define THREAD threadIdx.x
#define BARRIER() __syncthreads()
#define f32_of __uint_as_float
#define bits_of_f32 __float_as_uint
#define f64_of(x) __longlong_as_double((i64)(x))
#define bits_of_f64(x) ((u64)__double_as_longlong(x))
#define INLINE static __device__ __forceinline__
INLINE f32 widen_f16(u16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y; }
INLINE u16 narrow_f16(f32 x) { u16 y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x)); return y; }
#define shuffle_word(x, mask) __shfl_xor_sync(0xffffffffu, x, mask)
#define MMA(type, c, a, b) asm volatile( \
    "mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 " \
    "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
    : "+f"((c)[0]), "+f"((c)[1]), "+f"((c)[2]), "+f"((c)[3]) \
    : "r"((a)[0]), "r"((a)[1]), "r"((a)[2]), "r"((a)[3]), "r"((b)[0]), "r"((b)[1]))
#define mma_f16(c, a, b) MMA("f16", c, a, b)
#define mma_bf16(c, a, b) MMA("bf16", c, a, b)
#define IN_SHARED(p) ((u32)__cvta_generic_to_shared(p))
#define LDMATRIX(way, to, row) asm volatile( \
    "ldmatrix.sync.aligned.m8n8.x4" way ".shared.b16 {%0, %1, %2, %3}, [%4];" \
    : "=r"((to)[0]), "=r"((to)[1]), "=r"((to)[2]), "=r"((to)[3]) : "r"(IN_SHARED(row)) : "memory")
#define load_matrices(to, row) LDMATRIX("", to, row)
#define load_transposed(to, row) LDMATRIX(".trans", to, row)
#define copy_async(to, from, is_inside) asm volatile( \
    "cp.async.cg.shared.global [%0], [%1], 16, %2;" \
    :: "r"(IN_SHARED(to)), "l"(__cvta_generic_to_global(from)), "r"((is_inside) ? 16 : 0) : "memory")
#define commit_copies() asm volatile("cp.async.commit_group;" ::: "memory")
#define await_copies(left) asm volatile("cp.async.wait_group %0;" :: "n"(left) : "memory")
#endif
)cuda";

// OpenCL 1.2 has no warps, so 32 threads that follow one another pass their values through local
// memory. The fragments of `mma` and `ldmatrix` lie as the PTX manual has them, element by element.
//
// An asynchronous copy spoils its destination at once and delivers as late as it may. So a loop
// that starts one too soon, or waits for too few, gives wrong values here too.
constexpr std::string_view opencl_prelude = R"cl(#ifndef BURNISH_PRELUDE
#define BURNISH_PRELUDE
#pragma OPENCL FP_CONTRACT OFF
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64; typedef float f32;
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#endif
typedef uint2 u32x2; typedef uint4 u32x4;
#define U64(x) x##ul
#define pair (uint2)
#define quad (uint4)
#define GLOBAL __global
#define SHARED __local
#define BLOCK get_group_id(0)
#define THREAD get_local_id(0)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define f32_of(x) as_float((u32)(x))
#define bits_of_f32(x) as_uint(x)
#define f64_of(x) as_double((u64)(x))
#define bits_of_f64(x) as_ulong(x)
f32 widen_f16(u16 x) { return vload_half(0, (const __private half*)&x); }
u16 narrow_f16(f32 x) { u16 y; vstore_half_rte(x, 0, (__private half*)&y); return y; }

u32 shuffle_through(__local u32* words, u32 x, int mask) {
  words[THREAD] = x;
  BARRIER();
  x = words[THREAD ^ mask];
  BARRIER();
  return x;
}
#define shuffle_word(x, mask) shuffle_through(exchange, x, mask)

void load_matrices_through(__local u32* words, u32* to, const __local u16* row, int is_transposed) {
  const int lane = THREAD % 32;
  words += THREAD / 32 * 128;
  vstore4(*(const __local u32x4*)row, lane, words);
  BARRIER();
  for (int matrix = 0; matrix < 4; ++matrix) {
    to[matrix] = 0;
    for (int i = 0; i < 2; ++i) {
      const int line = lane / 4, along = lane % 4 * 2 + i;
      const int element = 64 * matrix + (is_transposed ? 8 * along + line : 8 * line + along);
      to[matrix] |= (words[element / 2] >> (element % 2 * 16) & 0xffff) << (i * 16);
    }
  }
  BARRIER();
}
#define load_matrices(to, row) load_matrices_through(exchange, to, row, 0)
#define load_transposed(to, row) load_matrices_through(exchange, to, row, 1)

u32 half_in(const u32* words, int i, int is_bf16) {
  const u16 bits = words[i / 2] >> (i % 2 * 16);
  return is_bf16 ? (u32)bits << 16 : as_uint(widen_f16(bits));
}
void mma_through(__local u32* words, f32* c, const u32* a, const u32* b, int is_bf16) {
  const int group = THREAD % 32 / 4, in_group = THREAD % 4;
  __local u32* left = words + THREAD / 32 * 384;
  __local u32* right = left + 256;
  for (int i = 0; i < 8; ++i) {
    const int row = i < 2 || (4 <= i && i < 6) ? group : group + 8;
    left[row * 16 + in_group * 2 + (i & 1) + (i < 4 ? 0 : 8)] = half_in(a, i, is_bf16);
  }
  for (int i = 0; i < 4; ++i)
    right[(in_group * 2 + (i & 1) + (i < 2 ? 0 : 8)) * 8 + group] = half_in(b, i, is_bf16);
  BARRIER();
  for (int i = 0; i < 4; ++i) {
    const int row = i < 2 ? group : group + 8, column = in_group * 2 + (i & 1);
    for (int k = 0; k < 16; ++k) c[i] += as_float(left[row * 16 + k]) * as_float(right[k * 8 + column]);
  }
  BARRIER();
}
#define mma_f16(c, a, b) mma_through(exchange, c, a, b, 0)
#define mma_bf16(c, a, b) mma_through(exchange, c, a, b, 1)

typedef struct { u32 words[64][4]; int place[64], group[64], started, delivered, groups; } Copies;
void start_copy(Copies* copies, __local u32x4* pool, int place, const __global u32x4* from, bool is_inside) {
  const int i = copies->started++ % 64;
  vstore4(is_inside ? *from : (u32x4)0, 0, copies->words[i]);
  copies->place[i] = place;
  copies->group[i] = copies->groups;
  pool[place] = (u32x4)0x7fff7fff;
}
void deliver_copies(Copies* copies, __local u32x4* pool, int left) {
  for (; copies->delivered < copies->started; ++copies->delivered) {
    const int i = copies->delivered % 64;
    if (copies->group[i] >= copies->groups - left) break;
    pool[copies->place[i]] = vload4(0, copies->words[i]);
  }
}
#define copy_async(to, from, is_inside) \
  start_copy(&copies, pool, (__local u32x4*)(to) - pool, (const __global u32x4*)(from), is_inside)
#define commit_copies() ++copies.groups
#define await_copies(left) deliver_copies(&copies, pool, left)
#endif
)cl";

constexpr Dialect cuda{
    .prelude = cuda_prelude,
    .kernel = "extern \"C\" __global__ void __launch_bounds__({threads}, 1) {name}",
    .parameter = "{type}* __restrict__ {name}",
    .shared_pool = "extern __shared__ u32x4 pool[];",
    .emulates_warps = false};

constexpr Dialect opencl{
    .prelude = opencl_prelude,
    .kernel = "__kernel __attribute__((reqd_work_group_size({threads}, 1, 1))) void {name}",
    .parameter = "__global char* {name}_buffer, u64 {name}_offset",
    .binding =
        "__global {type}* restrict {name} = (__global {type}*)({name}_buffer + {name}_offset);",
    .shared_pool = "__local u32x4 pool[{}];",
    .exchange = "__local u32 exchange[{}];",
    .copies = "Copies copies; copies.started = copies.delivered = copies.groups = 0;",
    .emulates_warps = true};

}  // namespace

const Dialect& dialect_of(GpuApi api) { return api == GpuApi::cuda ? cuda : opencl; }

}  // namespace burnish::gpu
