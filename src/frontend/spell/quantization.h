// Between real numbers and the integers that stand for them. An axis may count from the end.
#pragma once

#include "graph/graph.h"

namespace burnish::spell {

// As int32, less the zero point.
Value centre(Value x, const Quantization& how);
// As float32.
Value dequantize(Value x, const Quantization& how);
// Ties round away from zero, and the result saturates.
Value quantize(Value x, const Quantization& how, DType dtype);

// The int32 `x` times the scales, plus the zero point, saturated. All is done in integers, with the
// two roundings of gemmlowp's fixed-point multiplication.
Value requantize(Value x, const Quantization& how, DType dtype);

}  // namespace burnish::spell
