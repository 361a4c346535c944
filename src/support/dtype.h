// Element types.
#pragma once

#include <cstdint>
#include <string_view>

namespace burnish {

// Compiled libraries store these numbers, so they never change. A boolean takes one byte.
enum class DType : uint8_t { boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64 };

constexpr bool is_float(DType type) { return type >= DType::f16; }
constexpr bool is_half(DType type) { return type == DType::f16 || type == DType::bf16; }
constexpr bool is_signed_integer(DType type) { return type >= DType::i8 && type <= DType::i64; }
constexpr bool is_integer(DType type) { return type >= DType::i8 && type <= DType::u64; }

int size_bytes(DType type);

// NumPy's spelling: "float32".
std::string_view to_string(DType type);

}  // namespace burnish
