// Instructions that add several products of narrow numbers to each 32-bit lane of a vector.
#pragma once

#include <array>
#include <optional>

#include "target/target.h"

namespace burnish {

enum class Dot : uint8_t {
  x86_pairs,  // Of int16. It cannot saturate on centred bytes, and needs an addition after it.
  vnni_pairs,
  vnni_quads,  // uint8 by int8.
  x86_bf16_pairs,
  arm_quads,  // int8 by int8.
};

// The one that multiplies activations of one type by weights of the other.
std::optional<Dot> find_dot(const Target& target, DType activations, DType weights);

// How many elements fill a lane.
inline int64_t dot_terms(DType type) { return 4 / size_bytes(type); }

// Whether its kind of CPU has Intel's tile registers. They are not among a target's features, since
// only a library that uses them needs them.
bool has_amx(const Target& target);
inline constexpr std::array<std::string_view, 3> amx_features{"amx-bf16", "amx-int8", "amx-tile"};

// Whether one instruction turns a vector of float16 into one of float32.
bool widens_float16(const Target& target);

}  // namespace burnish
