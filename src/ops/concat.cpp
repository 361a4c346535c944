#include "ops/concat.h"

#include <fmt/format.h>

namespace burnish::ops {
namespace {

// The element of parts that start at `start`, found by halving.
Expr element_of_parts(const Indices& at, int axis, const Index& start,
                      std::span<const Operand> parts) {
  if (parts.size() == 1) {
    Indices indices = at;
    indices[axis] = at[axis] - start;
    return parts[0](indices);
  }
  const size_t half = parts.size() / 2;
  Index middle = start;
  for (const Operand& part : parts.first(half)) middle = middle + part.dim(axis);
  const auto left = [&] { return element_of_parts(at, axis, start, parts.first(half)); };
  const auto right = [&] { return element_of_parts(at, axis, middle, parts.subspan(half)); };
  const Expr is_left = is_less(at[axis], middle);
  if (const std::optional<bool> known = as_boolean(is_left)) return *known ? left() : right();
  const Expr first = left();
  return guard(is_left, first, right());
}

}  // namespace

std::string Concat::attributes() const { return fmt::format("axis {}", axis); }

std::vector<TensorType> Concat::infer(std::span<const TensorType> in, Requirements& needs) const {
  TensorType result = in[0];
  needs.need(boolean(axis >= 0 && axis < result.rank()),
             fmt::format("{} has no axis {}", to_string(result), axis));
  for (const TensorType& part : in.subspan(1)) {
    const std::string joining =
        fmt::format("join {} and {} on axis {}", to_string(in[0]), to_string(part), axis);
    needs.need(boolean(part.dtype == result.dtype && part.rank() == result.rank()),
               "cannot " + joining);
    for (int i = 0; i < result.rank(); ++i)
      result.shape[i] = i == axis ? result.dim(i) + part.dim(i)
                                  : needs.need_equal(result.dim(i), part.dim(i),
                                                     "to " + joining + ", the other sizes");
  }
  return {result};
}

Exprs Concat::compute(const Indices& at, std::span<const Operand> in) const {
  return {element_of_parts(at, axis, 0, in)};
}

Value concat(const Values& parts, int axis) { return add_op(Concat(axis), parts); }

}  // namespace burnish::ops
