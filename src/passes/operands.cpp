#include "passes/operands.h"

#include <numeric>

#include "ops/conv.h"
#include "ops/matmul.h"
#include "ops/pad.h"
#include "ops/reshape.h"
#include "passes/fold_constants.h"

namespace burnish {
namespace {

Value with_more(Value x, int axis, const Index& count) {
  // In front of the pad of a window, which can then still be a halo.
  if (const auto* pad = x.made_by<ops::Pad>();
      pad && axis == 1 && count != 0 && pad->before[1] == 0 && pad->after[1] == 0)
    return add_op(*pad, {with_more(x.operand(0), axis, count)});
  Indices after(x.rank());
  after[axis] = count;
  return ops::pad(x, Indices(x.rank()), after);
}

}  // namespace

Index channels_of_sum(const Node& product, const TensorType& weights) {
  return weights.dim(product.as<ops::Conv>() ? 1 : -2);
}

std::vector<int> axes_of_sum(const Node& product, const TensorType& weights) {
  if (!product.as<ops::Conv>()) return {weights.rank() - 2};
  std::vector<int> axes(weights.rank() - 1);
  std::iota(axes.begin(), axes.end(), 1);
  return axes;
}

Index terms_of_sum(const Node& product, const TensorType& weights) {
  Index terms = 1;
  for (const int axis : axes_of_sum(product, weights)) terms = terms * weights.dim(axis);
  return terms;
}

Value beside_sums(const Node& product, Value numbers) {
  if (!product.as<ops::Conv>()) return numbers;
  return ops::reshape(numbers, Shape(numbers.shape().begin(), numbers.shape().end() - 1));
}

bool is_deep(const Node& product, const TensorType& weights) {
  return always_at_most(8, channels_of_sum(product, weights));
}

Value narrow_product(const Node& product, Value x, Value weights, DType total, int64_t terms) {
  const auto* conv = product.as<ops::Conv>();
  if (weights.graph->constant(weights.id) && (!conv || conv->groups == 1)) {
    const Index missing = mod(-channels_of_sum(product, weights.type()), terms);
    x = with_more(x, conv ? 1 : x.rank() - 1, missing);
    weights = folded_if_known(with_more(weights, conv ? 1 : weights.rank() - 2, missing));
  }
  const auto add = [&](auto op) {
    op.total_type = total;
    return add_op(std::move(op), {x, weights});
  };
  return conv ? add(*conv) : add(ops::MatMul());
}

}  // namespace burnish
