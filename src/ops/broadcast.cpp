#include "ops/broadcast.h"

#include <fmt/format.h>

#include "ir/print.h"

namespace burnish::ops {

std::string Broadcast::attributes() const { return to_string(shape); }

std::vector<TensorType> Broadcast::infer(std::span<const TensorType> in,
                                         Requirements& needs) const {
  return {{in[0].dtype, broadcast_shapes(in[0].shape, shape, needs)}};
}

Exprs Broadcast::compute(const Indices& at, std::span<const Operand> in) const {
  return {in[0](broadcast_indices(at, in[0].shape))};
}

Value broadcast(Value x, const Shape& shape) { return add_op(Broadcast(shape), {x}); }

Shape broadcast_shapes(const Shape& a, const Shape& b, Requirements& needs) {
  if (a.size() < b.size()) return broadcast_shapes(b, a, needs);
  Shape result = a;
  for (size_t i = 0; i < b.size(); ++i) {
    Index& dim = result[a.size() - b.size() + i];
    if (dim == 1)
      dim = b[i];
    else if (b[i] != 1 && b[i] != dim)
      dim = needs.need_equal(
          dim, b[i], fmt::format("to broadcast {} with {}, two sizes", to_string(a), to_string(b)));
  }
  return result;
}

Indices broadcast_indices(const Indices& at, const Shape& shape) {
  Indices result(at.end() - std::ssize(shape), at.end());
  for (size_t i = 0; i < shape.size(); ++i)
    if (shape[i] == 1) result[i] = 0;
  return result;
}

}  // namespace burnish::ops
