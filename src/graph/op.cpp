#include "graph/op.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/print.h"
#include "support/error.h"

namespace burnish {

std::string to_string(const TensorType& type) {
  return fmt::format("{}{}", to_string(type.dtype), to_string(type.shape));
}

Exprs Op::compute(const Indices& /*at*/, std::span<const Operand> /*in*/) const {
  throw InternalError(name() + " has no tensor expression");
}

Stmt Op::loops(std::span<const Buffer> /*in*/, std::span<const Buffer> /*out*/) const {
  throw InternalError(name() + " is not written as loops");
}

UserError invalid(std::string cause) {
  return UserError({.cause = std::move(cause), .cure = "check the model and its input shapes"});
}

bool is_invalid(const UserError& error) {
  return error.diagnosis().cure == invalid("").diagnosis().cure;
}

void Requirements::need(const Expr& condition, const std::string& otherwise) {
  const std::optional<bool> known = as_boolean(condition);
  if (!known) pending_.push_back({condition, otherwise});
  if (!known.value_or(true)) throw invalid(otherwise);
}

Index Requirements::need_equal(const Index& a, const Index& b, std::string_view what) {
  if (a != b)
    need(is_equal(a, b),
         fmt::format("{} must be equal, and are {} and {}", what, to_string(a), to_string(b)));
  return b.is_constant() ? b : a;
}

}  // namespace burnish
