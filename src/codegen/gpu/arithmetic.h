// The source for constants and functions, with the meanings that ir/arithmetic.h gives them.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "ir/expr.h"

namespace burnish::gpu {

std::string spell_constant(DType type, Scalar value);

// What stands for `apply`, if the languages have no word for it.
std::optional<Expr> expand_for_gpu(const Apply& apply, DType type);

// The arguments are names or literals.
std::string spell_apply(const Apply& apply, DType type, std::span<const std::string> arguments);

// Between a value and the unsigned integer of its bits.
std::string spell_bits(DType type, const std::string& value);
std::string spell_from_bits(DType type, const std::string& bits);

}  // namespace burnish::gpu
