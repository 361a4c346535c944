#include "ops/conv.h"

#include <fmt/format.h>

namespace burnish::ops {

std::string Conv::attributes() const {
  return fmt::format("{}, groups {}{}{}", to_string(window), groups, total_type ? ", " : "",
                     Product::attributes());
}

std::vector<TensorType> Conv::infer(std::span<const TensorType> in, Requirements& needs) const {
  const TensorType &x = in[0], &w = in[1];
  needs.need(boolean(w.rank() >= 3 && x.rank() == w.rank()),
             fmt::format("cannot convolve {} with weights {}", to_string(x), to_string(w)));
  needs.need(groups > 0 ? is_equal(mod(w.dim(0), groups), 0) : boolean(false),
             fmt::format("weights {} do not divide into {} groups", to_string(w), groups));
  needs.need_equal(x.dim(1), w.dim(1) * groups, "the channels of the input and of the weights");
  const DType type = type_of_sum(x.dtype, w.dtype);
  return {
      {type, window.slide(x.shape, Shape(w.shape.begin() + 2, w.shape.end()), w.dim(0), needs)}};
}

Exprs Conv::compute(const Indices& at, std::span<const Operand> in) const {
  const Operand &x = in[0], &w = in[1];
  const Index group = groups == 1 ? 0 : floor_div(at[1], floor_div(w.dim(0), groups));
  return {reduce(Reducer::sum, Shape(w.shape.begin() + 1, w.shape.end()), [&](const Indices& k) {
    Indices weight = k;
    weight.insert(weight.begin(), at[1]);
    const Expr pixel = x(window.element(at, group * w.dim(1) + k[0], std::span(k).subspan(1)));
    return term(pixel, w(weight));
  })};
}

Value conv(Value x, Value w, Window window, int64_t groups) {
  return add_op(Conv(std::move(window), groups), {x, w});
}

}  // namespace burnish::ops
