// Quantisation as TFLite has it, with constant parameters and its own roundings. An axis may count
// from the end.
#pragma once

#include "graph/graph.h"

namespace burnish {

// real = (integer - zero_point) * scale, with one pair for the tensor or one for each place on
// `axis`.
struct Quantization {
  std::vector<double> scales;
  std::vector<int64_t> zero_points;
  std::optional<int> axis;

  bool operator==(const Quantization&) const = default;
};

}  // namespace burnish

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
