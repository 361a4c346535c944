#include "frontend/spell/quantization.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "frontend/common/errors.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "ops/elementwise.h"
#include "ops/quantize.h"
#include "support/elements.h"

namespace burnish::spell {
namespace {

constexpr int factor_bits = 31;
constexpr int64_t largest_sum = int64_t{1} << 30;

// One number, or one for each place on the axis, shaped to broadcast against `x`.
template <class T>
Value parameter(Value x, const Quantization& how, const std::vector<T>& numbers, DType dtype) {
  const bool is_uniform = std::ranges::count(numbers, numbers.at(0)) == std::ssize(numbers);
  const Tensor tensor(
      dtype, is_uniform ? std::vector<int64_t>() : std::vector<int64_t>{std::ssize(numbers)});
  for (int64_t i = 0; i < tensor.size(); ++i)
    store_element(tensor, i, static_cast<double>(numbers[i]));
  const Value constant = x.graph->add_constant(tensor);
  if (is_uniform) return constant;
  const int given = how.axis.value_or(0), axis = given < 0 ? given + x.rank() : given;
  if (axis < 0 || axis >= x.rank() || x.dim(axis) != tensor.size())
    throw invalid(fmt::format("{} scales do not fit axis {} of {}", tensor.size(), given,
                              to_string(x.type())));
  return along(constant, axis, x.rank());
}

Value zero_point_of(Value x, const Quantization& how, DType dtype) {
  const auto fits = [&](int64_t zero) {
    return to_scalar(dtype, static_cast<double>(zero)).integer == zero;
  };
  if (!is_integer(dtype) || !std::ranges::all_of(how.zero_points, fits))
    throw invalid(fmt::format("a zero point of it is no {}", to_string(dtype)));
  return parameter(x, how, how.zero_points, dtype);
}

Value saturate(Value x, DType dtype) {
  const int bits = 8 * size_bytes(dtype);
  const double low = is_signed_integer(dtype) ? -std::exp2(bits - 1) : 0;
  return ops::cast(clip(x, low, low + std::exp2(bits) - 1), dtype);
}

}  // namespace

Value centre(Value x, const Quantization& how) {
  // A bias beside 16-bit activations has 64 bits.
  if (x.dtype() == DType::i64) return x;
  return ops::centre(x, zero_point_of(x, how, x.dtype()));
}

Value dequantize(Value x, const Quantization& how) {
  return ops::mul(ops::cast(centre(x, how), DType::f32), parameter(x, how, how.scales, DType::f32));
}

Value quantize(Value x, const Quantization& how, DType dtype) {
  const Value steps = ops::cast(x, DType::f32) / parameter(x, how, how.scales, DType::f32);
  const Value size = unary(Fn::floor, unary(Fn::abs, steps) + 0.5);
  return add_op(ops::Quantize(),
                {select(less(steps, 0), -size, size), zero_point_of(x, how, dtype)});
}

// A scale is a fraction of 31 bits and a shift. The product with the fraction rounds its ties up,
// and the shift rounds them away from zero.
Value requantize(Value x, const Quantization& how, DType dtype) {
  std::vector<int64_t> gains, limits, factors, shifts, halves, borrows;
  for (const double scale : how.scales) {
    if (!(scale < 0x1p20)) throw invalid("its scales are too far apart");
    int exponent = 0;
    auto factor = std::llround(std::ldexp(std::frexp(scale, &exponent), factor_bits));
    if (factor >> factor_bits != 0) {
      factor /= 2;
      ++exponent;
    }
    const int shift = exponent > -factor_bits ? std::max(-exponent, 0) : 0;
    gains.push_back(int64_t{1} << std::max(exponent, 0));
    limits.push_back(largest_sum / gains.back());
    factors.push_back(exponent > -factor_bits ? factor : 0);
    shifts.push_back(shift);
    halves.push_back((int64_t{1} << shift) / 2);
    borrows.push_back(shift > 0 ? 1 : 0);
  }
  const auto each = [&](const std::vector<int64_t>& numbers) {
    return parameter(x, how, numbers, DType::i32);
  };
  const auto shifted = [](Value y, Value places) {
    return ops::elementwise(Fn::shift_right, {y, places});
  };
  x = ops::cast(x, DType::i32);
  if (std::ranges::max(gains) > 1) x = min(max(x, -each(limits)), each(limits)) * each(gains);
  const Value high = ops::elementwise(Fn::mul_fraction, {x, each(factors)});
  const Value borrow = select(less(high, 0), each(borrows), number(high, 0));
  return saturate(shifted(high + each(halves) - borrow, each(shifts)) + each(how.zero_points),
                  dtype);
}

}  // namespace burnish::spell
