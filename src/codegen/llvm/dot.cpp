#include "codegen/llvm/dot.h"

#include <fmt/format.h>

#include <array>

#include "support/error.h"

namespace burnish::llvm {
namespace {

// Appends the factors of ((a * b) + c * d) + ..., if all are widened loads.
bool collect_factors(const Expr& sum, std::vector<std::array<Load, 2>>& terms) {
  const auto* apply = sum.as<Apply>();
  if (apply && apply->fn == Fn::add)
    return collect_factors(apply->arguments[0], terms) &&
           collect_factors(apply->arguments[1], terms);
  if (!apply || apply->fn != Fn::mul) return false;
  const Load *a = as_widened_load(apply->arguments[0]), *b = as_widened_load(apply->arguments[1]);
  if (a && b) terms.push_back({*a, *b});
  return a && b;
}

std::string intrinsic_of(Dot instruction, int bits) {
  switch (instruction) {
    case Dot::x86_pairs:
      return bits == 512 ? "llvm.x86.avx512.pmaddw.d.512"
                         : fmt::format("llvm.x86.{}.pmadd.wd", bits == 256 ? "avx2" : "sse2");
    case Dot::vnni_pairs: return fmt::format("llvm.x86.avx512.vpdpwssd.{}", bits);
    case Dot::vnni_quads: return fmt::format("llvm.x86.avx512.vpdpbusd.{}", bits);
    case Dot::x86_bf16_pairs: return fmt::format("llvm.x86.avx512bf16.dpbf16ps.{}", bits);
    case Dot::arm_quads: return "llvm.aarch64.neon.sdot";
  }
  throw InternalError("unknown dot product");
}

// LLVM would regroup the additions of an unrolled loop, and then run out of registers.
Value sealed(const Builder& builder, Value x) {
  constexpr std::string_view same_register = "=v,0";
  Type type = LLVMTypeOf(x), function = LLVMFunctionType(type, &type, 1, 0);
  Value nothing = LLVMGetInlineAsm(function, "", 0, same_register.data(), same_register.size(), 0,
                                   0, LLVMInlineAsmDialectATT, 0);
  Value call = LLVMBuildCall2(builder, function, nothing, &x, 1, "");
  const std::string_view memory = "memory";
  LLVMAddCallSiteAttribute(
      call, LLVMAttributeFunctionIndex,
      LLVMCreateEnumAttribute(builder.module().context(),
                              LLVMGetEnumAttributeKindForName(memory.data(), memory.size()), 0));
  return call;
}

}  // namespace

std::optional<DotProduct> DotProduct::find(const Expr& sum, const Var& lane, const Target& target) {
  std::vector<std::array<Load, 2>> terms;
  if (!collect_factors(sum, terms) || terms.size() < 2) return std::nullopt;
  const Buffer &scalars = terms[0][0].buffer, &vectors = terms[0][1].buffer;
  const std::optional<Dot> instruction = find_dot(target, scalars.dtype(), vectors.dtype());
  const int64_t count = dot_terms(scalars.dtype());
  if (!instruction || std::ssize(terms) != count ||
      lane.bounds().high + 1 != target.lanes(sum.dtype()))
    return std::nullopt;

  const Index scalar = scalars.position(terms[0][0].indices),
              vector = vectors.position(terms[0][1].indices);
  for (int64_t i = 0; i < count; ++i) {
    const auto& [a, b] = terms[i];
    if (a.buffer != scalars || scalars.position(a.indices) != scalar + i || b.buffer != vectors ||
        vectors.position(b.indices) != vector + i)
      return std::nullopt;
  }
  // Idle lanes are read too.
  if (depends_on(scalar, lane) || stride_of(vector, lane) != count || !always_at_most(0, vector) ||
      !always_at_most(vector + count, vectors.span()))
    return std::nullopt;
  return DotProduct{*instruction, scalars, scalar, vectors, substitute(vector, {{lane, 0}})};
}

Value DotProduct::add_to(Value total, const Builder& builder, MemoryEmitter& memory) const {
  const Module& module = builder.module();
  const int64_t lanes = module.target().lanes(DType::i32), terms = dot_terms(scalars.dtype());
  Value word = LLVMBuildBitCast(builder, memory.load_whole(scalars, first_scalar, terms),
                                module.integer_type(32), "");
  Value a = builder.splat(word, lanes), b = memory.load_whole(vectors, first_vector, terms * lanes);
  total = builder.splat(total, lanes);

  const std::string name = intrinsic_of(instruction, module.target().vector_bits);
  if (instruction == Dot::x86_pairs)
    return sealed(builder, LLVMBuildAdd(builder, total, builder.intrinsic(name, {}, {a, b}), ""));
  if (instruction == Dot::arm_quads)
    return builder.intrinsic(name, {LLVMTypeOf(total), LLVMTypeOf(b)}, {total, a, b});
  return builder.intrinsic(name, {}, {total, a, b});
}

}  // namespace burnish::llvm
