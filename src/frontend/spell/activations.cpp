#include "frontend/spell/activations.h"

#include <numbers>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/functions.h"
#include "ops/elementwise.h"

namespace burnish::spell {
namespace {

// x times the probability that `odd`, which runs from -1 to 1, stands for.
Value gate(Value x, Value odd) { return x * (odd * 0.5 + 0.5); }

}  // namespace

Value leaky_relu(Value x, Value slope) {
  const Value negative = less(x, 0);
  return select(negative, x * slope, x);
}

Value elu(Value x, double alpha) {
  const Value negative = less(x, 0);
  return select(negative, (unary(Fn::exp, x) - 1) * alpha, x);
}

Value hard_sigmoid(Value x, double alpha, double beta) { return clip(x * alpha + beta, 0, 1); }
Value hard_swish(Value x) { return x * hard_sigmoid(x, 1.0 / 6, 0.5); }
Value swish(Value x, double alpha) { return x * unary(Fn::sigmoid, x * alpha); }

// log(1 + exp(x)), arranged so that exp cannot overflow.
Value softplus(Value x) {
  const Value ramp = ops::relu(x);
  return ramp + log1p(unary(Fn::exp, -unary(Fn::abs, x)));
}

Value softsign(Value x) { return x / (unary(Fn::abs, x) + 1); }
Value mish(Value x) { return x * unary(Fn::tanh, softplus(x)); }
Value gelu(Value x) { return gate(x, unary(Fn::erf, x * (1 / std::numbers::sqrt2))); }

Value gelu_by_tanh(Value x) {
  constexpr double root_of_two_over_pi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return gate(x, unary(Fn::tanh, (x + power(x, 3) * 0.044715) * root_of_two_over_pi));
}

}  // namespace burnish::spell
