#include "frontend/onnx/convert.h"
#include "frontend/spell/activations.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/products.h"
#include "frontend/spell/statistics.h"
#include "ops/gather.h"

namespace burnish::onnx::convert {

Values einsum(Call& call) {
  const auto& equation = call.required<std::string>("equation");
  return {spell::einsum(equation, call.inputs())};
}

Values geglu(Call& call) { return {gelu(call)[0] * call.input(1)}; }

// Not a matmul, which would first store a copy of the weights for each token.
Values grouped_matmul(Call& call) {
  const Value x = call.input(0), groups = call.input(2);
  spell::need_rank(x, 2, 2, "a matrix of tokens");
  spell::need_rank(call.input(1), 3, 3, "a matrix for each group");
  spell::need_rank(groups, 2, 2, "the groups of each token");
  const int inner = call.flag("transB") ? 3 : 2;
  const Value weights = ops::gather(call.input(1), groups, 0);
  call.graph().require(is_equal(x.dim(1), weights.dim(inner)),
                       "its tokens and its weights differ in their inner size");
  const Value terms = spell::unsqueeze(x, {1, 5 - inner}) * weights;
  const Value y = spell::squeeze(spell::sum(terms, {inner}), {inner});
  const std::optional<Value> bias = call.optional_input(3);
  return {bias ? y + ops::gather(*bias, groups, 0) : y};
}

Values swiglu(Call& call) {
  return {spell::swish(call.input(0), call.real("alpha", 1)) * call.input(1)};
}

}  // namespace burnish::onnx::convert
