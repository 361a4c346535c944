// The activations that are not core functions.
#pragma once

#include "graph/graph.h"

namespace burnish::spell {

Value leaky_relu(Value x, Value slope);
Value elu(Value x, double alpha);
Value hard_sigmoid(Value x, double alpha, double beta);
Value hard_swish(Value x);
Value swish(Value x, double alpha);
Value softplus(Value x);
Value softsign(Value x);
Value mish(Value x);
Value gelu(Value x);
Value gelu_by_tanh(Value x);

}  // namespace burnish::spell
