#include "codegen/numerics.h"

#include <iterator>

#include "support/error.h"

namespace burnish::numerics {

Format format_of(DType type) {
  switch (type) {
    case DType::f16: return {10, 15, DType::i16};
    case DType::bf16: return {7, 127, DType::i16};
    case DType::f32: return {23, 127, DType::i32};
    case DType::f64: return {52, 1023, DType::i64};
    default: throw InternalError("only floats have a format");
  }
}

Expr times_sign_of(const Expr& sign, const Expr& x) {
  const Expr bit = call(Fn::bit_and, {bits_of(sign), bits_of(like(sign, -0.0))});
  return bitcast(x.dtype(), bit ^ bits_of(x));
}

Expr polynomial(const Expr& x, std::initializer_list<double> coefficients) {
  return series(x, static_cast<int>(coefficients.size()),
                [&](int n) { return std::rbegin(coefficients)[n]; });
}

Expr series(const Expr& x, int terms, const std::function<double(int)>& coefficient) {
  Expr sum = like(x, coefficient(terms - 1));
  for (int n = terms - 2; n >= 0; --n) sum = call(Fn::fma, {sum, x, like(x, coefficient(n))});
  return sum;
}

double inverse_factorial(int n) {
  double factorial = 1;
  for (; n > 1; --n) factorial *= n;
  return 1 / factorial;
}

}  // namespace burnish::numerics
