#include "frontend/spell/fourier.h"

#include <cmath>
#include <numbers>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "ops/elementwise.h"
#include "ops/iota.h"
#include "ops/matmul.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace burnish::spell {
namespace {

// Up to here one product is faster than two smaller ones and the moves between them.
constexpr int64_t longest_unsplit = 512;

template <class Function>
Complex each_part(const Complex& x, const Function& function) {
  return {function(x.real), x.imaginary ? std::optional(function(*x.imaginary)) : std::nullopt};
}

// [i, j] is the root of unity of `order` to the power i * j.
Complex roots(Value like, const Shape& shape, const Index& order, bool inverse) {
  const Value i = unsqueeze(ops::iota(*like.graph, shape[0]), {1}),
              j = ops::iota(*like.graph, shape[1]), whole = count(j, order);
  const Value powers = ops::cast(ops::elementwise(Fn::rem, {i * j, whole}), DType::f64);
  const Value angles = powers / count(powers, order) * ((inverse ? 2 : -2) * std::numbers::pi);
  return {ops::cast(unary(Fn::cos, angles), like.dtype()),
          ops::cast(unary(Fn::sin, angles), like.dtype())};
}

Complex multiply(const Complex& x, const Complex& roots, Value (*times)(Value, Value)) {
  const Value cosines = roots.real, sines = roots.imaginary.value();
  const Value real = times(x.real, cosines), imaginary = times(x.real, sines);
  if (!x.imaginary) return {real, imaginary};
  return {real - times(*x.imaginary, sines), imaginary + times(*x.imaginary, cosines)};
}

// The largest that is not above the square root, if splitting by it pays.
int64_t best_factor(const Index& length) {
  if (!length.is_constant() || length.constant() <= longest_unsplit) return 1;
  auto factor = static_cast<int64_t>(std::sqrt(length.constant()));
  while (length.constant() % factor != 0) --factor;
  return factor;
}

}  // namespace

Complex fourier_transform(const Complex& rows, const Index& count, bool inverse) {
  const Index batch = rows.real.dim(0), length = rows.real.dim(1);
  const int64_t a = best_factor(length);
  if (a == 1)
    return multiply(rows, roots(rows.real, {length, count}, length, inverse), ops::matmul);

  // Cooley and Tukey: a row is a matrix of a by b, which is transformed along one axis, twisted,
  // transformed along the other, and read by columns.
  const int64_t b = length.constant() / a;
  const auto turned = [&](const Complex& x, int64_t height, int64_t width) {
    return each_part(x, [&](Value part) {
      return flatten(ops::transpose(ops::reshape(part, {batch, height, width}), {0, 2, 1}), 2);
    });
  };
  const Complex columns = each_part(fourier_transform(turned(rows, a, b), a, inverse),
                                    [&](Value part) { return ops::reshape(part, {batch, b, a}); });
  const Complex twisted = multiply(columns, roots(rows.real, {b, a}, length, inverse), ops::mul);
  return each_part(
      turned(fourier_transform(turned(twisted, b, a), b, inverse), a, b),
      [&](Value part) { return ops::slice(ops::reshape(part, {batch, length}), 1, 0, count); });
}

}  // namespace burnish::spell
