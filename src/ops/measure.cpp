#include "ops/measure.h"

#include <algorithm>

#include "ops/elementwise.h"

namespace burnish::ops {

std::vector<TensorType> Measure::infer(std::span<const TensorType> in, Requirements& needs) const {
  needs.need_equal(in[0].size(), 1, "the elements of " + meaning + ", and one,");
  return {{DType::boolean, {0}}};
}

Index measure(Value x, Interval bounds, int64_t typical, std::string meaning) {
  ensure(!is_float(x.dtype()), "a measure is a whole number");
  const Var symbol =
      x.graph->make_symbol("n", bounds, std::clamp(typical, bounds.low, bounds.high));
  add_op(Measure(symbol, std::move(meaning)), {cast(x, DType::i64)});
  return symbol;
}

}  // namespace burnish::ops
