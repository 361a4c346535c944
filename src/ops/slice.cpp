#include "ops/slice.h"

#include <fmt/format.h>

#include "ir/print.h"

namespace burnish::ops {

std::string Slice::attributes() const {
  return fmt::format("{} from {} by {} on axis {}", to_string(count), to_string(start), step, axis);
}

std::vector<TensorType> Slice::infer(std::span<const TensorType> in, Requirements& needs) const {
  TensorType result = in[0];
  const std::string problem = fmt::format("cannot take {} of {}", attributes(), to_string(result));
  needs.need(boolean(axis >= 0 && axis < result.rank() && step != 0), problem);
  const auto exists = [&](const Index& i) {
    return is_less(-1, i) && is_less(i, result.dim(axis));
  };
  needs.need(is_equal(count, 0) ||
                 (is_less(0, count) && exists(start) && exists(start + (count - 1) * step)),
             problem);
  result.shape[axis] = count;
  return {result};
}

Exprs Slice::compute(const Indices& at, std::span<const Operand> in) const {
  Indices indices = at;
  indices[axis] = start + at[axis] * step;
  return {in[0](indices)};
}

Value slice(Value x, int axis, const Index& start, const Index& count, int64_t step) {
  return add_op(Slice(axis, start, count, step), {x});
}

}  // namespace burnish::ops
