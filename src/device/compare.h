// Whether a candidate wrote what the reference did.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "support/dtype.h"

namespace burnish {

// What memory is filled with before a call that is checked. In every type of float it makes a huge
// finite number, so a place that was skipped is not mistaken for a zero or for a NaN.
inline constexpr std::byte unwritten{0x7b};

// Describes the first difference, if there is one.
//
// Places that the reference left unwritten are not compared: they are a neighbour's, or the spare
// places of a block. Integers, infinities and NaNs must agree. Other floats may be off by a small
// share of the largest expected value. If the code `rounds` inexact sums, that share is larger, and
// one place in a hundred may be off by one step.
std::optional<std::string> find_difference(DType type, std::span<const std::byte> expected,
                                           std::span<const std::byte> actual, bool rounds = false);

}  // namespace burnish
