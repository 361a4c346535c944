#include "ops/transpose.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace burnish::ops {

std::string Transpose::attributes() const { return fmt::format("{}", fmt::join(order, ",")); }

std::vector<TensorType> Transpose::infer(std::span<const TensorType> in,
                                         Requirements& needs) const {
  std::vector<int> axes(in[0].shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  needs.need(boolean(std::ranges::is_permutation(order, axes)),
             fmt::format("[{}] is no order of the axes of {}", attributes(), to_string(in[0])));
  Shape shape;
  for (const int axis : order) shape.push_back(in[0].dim(axis));
  return {{in[0].dtype, shape}};
}

Exprs Transpose::compute(const Indices& at, std::span<const Operand> in) const {
  Indices indices(at.size());
  for (size_t i = 0; i < at.size(); ++i) indices[order[i]] = at[i];
  return {in[0](indices)};
}

Value transpose(Value x, std::vector<int> order) {
  return add_op(Transpose(std::move(order)), {x});
}

}  // namespace burnish::ops
