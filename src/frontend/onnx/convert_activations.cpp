#include "frontend/onnx/convert.h"
#include "frontend/spell/activations.h"
#include "frontend/spell/arithmetic.h"

namespace burnish::onnx::convert {

Values celu(Call& call) {
  const Value x = call.input(0), negative = spell::less(x, 0);
  const double alpha = call.real("alpha", 1);
  return {spell::select(negative, (spell::unary(Fn::exp, x * (1 / alpha)) - 1) * alpha, x)};
}

Values elu(Call& call) { return {spell::elu(call.input(0), call.real("alpha", 1))}; }

Values gelu(Call& call) {
  const bool by_tanh = call.choice<bool>("approximate", {{"none", false}, {"tanh", true}});
  return {by_tanh ? spell::gelu_by_tanh(call.input(0)) : spell::gelu(call.input(0))};
}

Values hard_sigmoid(Call& call) {
  return {spell::hard_sigmoid(call.input(0), call.real("alpha", 0.2F), call.real("beta", 0.5F))};
}

Values leaky_relu(Call& call) {
  const Value x = call.input(0);
  return {spell::leaky_relu(x, spell::number(x, call.real("alpha", 0.01F)))};
}

Values prelu(Call& call) { return {spell::leaky_relu(call.input(0), call.input(1))}; }

Values selu(Call& call) {
  return {spell::elu(call.input(0), call.real("alpha", 1.6732632F)) *
          call.real("gamma", 1.050701F)};
}

Values shrink(Call& call) {
  const Value x = call.input(0);
  const double bias = call.real("bias", 0), limit = call.real("lambd", 0.5F);
  const Value below = spell::less(x, -limit), above = spell::less(limit, x);
  const Value raised = x + bias, lowered = x - bias;
  return {spell::select(below, raised, spell::select(above, lowered, spell::number(x, 0)))};
}

Values swish(Call& call) { return {spell::swish(call.input(0), call.real("alpha", 1))}; }

Values thresholded_relu(Call& call) {
  const Value x = call.input(0), above = spell::less(call.real("alpha", 1), x);
  return {spell::select(above, x, spell::number(x, 0))};
}

}  // namespace burnish::onnx::convert
