#include "target/dot.h"

namespace burnish {

std::optional<Dot> find_dot(const Target& target, DType activations, DType weights) {
  const auto are = [&](DType a, DType b) { return activations == a && weights == b; };
  if (target.gpu) return std::nullopt;
  if (target.has("dotprod") && are(DType::i8, DType::i8)) return Dot::arm_quads;
  if (target.arch != Arch::x86_64) return std::nullopt;

  const int bits = target.vector_bits;
  const bool has_avx512_forms = bits == 512 || target.has("avx512vl");
  const bool has_vnni =
      (target.has("avx512vnni") && has_avx512_forms) || (target.has("avxvnni") && bits < 512);
  if (has_vnni && are(DType::u8, DType::i8)) return Dot::vnni_quads;
  if (target.has("avx512bf16") && has_avx512_forms && are(DType::bf16, DType::bf16))
    return Dot::x86_bf16_pairs;
  if (!are(DType::i16, DType::i16)) return std::nullopt;
  if (has_vnni) return Dot::vnni_pairs;
  const bool has_integer_vectors = bits == 128 || target.has(bits == 256 ? "avx2" : "avx512bw");
  return has_integer_vectors ? std::optional(Dot::x86_pairs) : std::nullopt;
}

bool has_amx(const Target& target) {
  return target.vector_bits == 512 &&
         (target.cpu == "sapphirerapids" || target.cpu == "emeraldrapids" ||
          target.cpu == "graniterapids");
}

bool widens_float16(const Target& target) {
  return target.has("f16c") || target.arch == Arch::aarch64;
}

}  // namespace burnish
