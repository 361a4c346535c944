#include <fmt/format.h>

#include "frontend/onnx/convert.h"
#include "frontend/onnx/microsoft.h"
#include "frontend/spell/activations.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/products.h"
#include "frontend/spell/statistics.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/transpose.h"
#include "support/text.h"

namespace burnish::onnx::microsoft {
namespace {

double epsilon(Call& call) { return call.real("epsilon", 1e-12F); }

Value plus(Value x, std::optional<Value> addend) { return addend ? x + *addend : x; }

// The statistics of the half-precision types are taken in float32.
Value widened(Value x) { return size_bytes(x.dtype()) == 2 ? ops::cast(x, DType::f32) : x; }

// The result, the mean and the inverse deviation.
Values layer_norm(Call& call, Value x, Value gamma, std::optional<Value> beta) {
  spell::need_rank(x, 2, 3, "tokens and features");
  const auto [y, mean, inverse] = spell::standardize(widened(x), {x.rank() - 1}, epsilon(call));
  return {plus(ops::cast(y, x.dtype()) * gamma, beta), mean, inverse};
}

// The operator that the attribute "activation" names, with its parameters in their usual order.
Value activate(Call& call, Value x, const std::vector<float>& parameters) {
  const auto* given = call.attribute<std::string>("activation");
  if (!given || given->empty()) return x;
  const std::string& name = *given;
  const auto parameter = [&](size_t i) {
    if (i < parameters.size()) return parameters[i];
    throw invalid(fmt::format("its activation {} lacks a parameter", quote(name)));
  };
  if (name == "Relu") return ops::relu(x);
  if (name == "Sigmoid") return spell::unary(Fn::sigmoid, x);
  if (name == "Tanh") return spell::unary(Fn::tanh, x);
  if (name == "Softplus") return spell::softplus(x);
  if (name == "Softsign") return spell::softsign(x);
  if (name == "HardSwish") return spell::hard_swish(x);
  if (name == "Elu") return spell::elu(x, parameter(0));
  if (name == "LeakyRelu") return spell::leaky_relu(x, spell::number(x, parameter(0)));
  if (name == "HardSigmoid") return spell::hard_sigmoid(x, parameter(0), parameter(1));
  if (name == "Clip") return spell::clip(x, parameter(0), parameter(1));
  throw unsupported(fmt::format("the activation {}", quote(name)));
}

// With transBatch, the first axis belongs just before the last.
Value matmul_operand(Call& call, size_t position, std::string_view letter) {
  Value x = call.input(position);
  if (call.flag(fmt::format("transBatch{}", letter))) {
    spell::need_rank(x, 3, x.rank(), "a batch of matrices");
    std::vector<int> order = spell::axes_between(1, x.rank());
    order.insert(order.end() - 1, 0);
    x = ops::transpose(x, order);
  }
  return call.flag(fmt::format("trans{}", letter)) ? spell::transpose_matrices(x) : x;
}

}  // namespace

Values bias_gelu(Call& call) { return {spell::gelu(call.input(0) + call.input(1))}; }

Values embed_layer_norm(Call& call) {
  call.ignore({"mask_index_type"});  // It only guides shape inference.
  const Value tokens = call.input(0);
  spell::need_rank(tokens, 2, 2, "a batch of tokens");
  const Value places = call.optional_input(8).value_or(ops::iota(call.graph(), tokens.dim(1)));
  const Value words = ops::gather(call.input(2), tokens, 0);
  Value sum = words + ops::gather(call.input(3), places, 0);
  if (!call.optional_input(8))
    call.graph().require(is_less(tokens.dim(1) - 1, call.input(3).dim(0)),
                         "there are more tokens than position embeddings");
  if (call.optional_input(1) || call.optional_input(4))
    sum = sum + ops::gather(call.input(4), call.input(1), 0);

  const std::optional<Value> mask = call.optional_input(7);
  if (mask) spell::need_rank(*mask, 2, 2, "a mask for each token");
  const Value counted =
      mask ? spell::equal(*mask, spell::number(*mask, 1)) : spell::less(tokens, tokens);
  const Value lengths = spell::squeeze(spell::sum(ops::cast(counted, DType::i32), {1}), {1});
  return {layer_norm(call, sum, call.input(5), call.input(6))[0], lengths, sum};
}

Values fast_gelu(Call& call) {
  return {spell::gelu_by_tanh(plus(call.input(0), call.optional_input(1)))};
}

Values fused_conv(Call& call) {
  const Value y = plus(convert::conv(call)[0], call.optional_input(3));
  const auto* parameters = call.attribute<std::vector<float>>("activation_params");
  return {activate(call, y, parameters ? *parameters : std::vector<float>())};
}

Values fused_gemm(Call& call) {
  std::vector<float> parameters;
  for (const std::string_view name : {"activation_alpha", "activation_beta"}) {
    const auto* parameter = call.attribute<float>(name);
    if (!parameter) break;
    parameters.push_back(*parameter);
  }
  return {activate(call, convert::gemm(call)[0], parameters)};
}

Values fused_matmul(Call& call) {
  const Value a = matmul_operand(call, 0, "A"), b = matmul_operand(call, 1, "B");
  return {spell::matrix_product(a, b) * call.real("alpha", 1)};
}

Values quick_gelu(Call& call) { return {spell::swish(call.input(0), call.real("alpha", 1.702F))}; }

Values skip_layer_norm(Call& call) {
  const Value sum = plus(call.input(0), call.optional_input(4)) + call.input(1);
  Values results = layer_norm(call, sum, call.input(2), call.optional_input(3));
  results.push_back(sum);
  return results;
}

Values skip_rms_norm(Call& call) {
  const Value sum = plus(call.input(0), call.optional_input(3)) + call.input(1);
  spell::need_rank(sum, 2, 3, "tokens and features");
  const auto [y, mean, inverse] = spell::rescale(widened(sum), {sum.rank() - 1}, epsilon(call));
  return {ops::cast(y, sum.dtype()) * call.input(2), mean, inverse, sum};
}

}  // namespace burnish::onnx::microsoft
