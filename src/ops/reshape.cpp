#include "ops/reshape.h"

#include <fmt/format.h>

#include "ir/print.h"

namespace burnish::ops {

std::string Reshape::attributes() const { return to_string(shape); }

std::vector<TensorType> Reshape::infer(std::span<const TensorType> in, Requirements& needs) const {
  needs.need_equal(in[0].size(), product(shape),
                   fmt::format("to reshape {} to {}, the numbers of elements",
                               to_string(in[0].shape), to_string(shape)));
  return {{in[0].dtype, shape}};
}

Exprs Reshape::compute(const Indices& at, std::span<const Operand> in) const {
  // Runs of axes that hold the same number of elements on both sides are renumbered apart, so an
  // axis that the reshape leaves alone keeps its index even where the sizes are symbolic.
  const Shape& old = in[0].shape;
  Indices result;
  size_t from = 0;
  while (result.size() < old.size()) {
    size_t to = from, old_to = result.size() + 1;
    const auto run = [](const Shape& dims, size_t begin, size_t end) {
      return Shape(dims.begin() + static_cast<ptrdiff_t>(begin),
                   dims.begin() + static_cast<ptrdiff_t>(end));
    };
    while (true) {
      const Index have = product(run(shape, from, to)),
                  want = product(run(old, result.size(), old_to));
      if (have == want || (to == shape.size() && old_to == old.size())) break;
      const bool grows_new =
          old_to == old.size() || (to < shape.size() && have.typical() <= want.typical());
      ++(grows_new ? to : old_to);
    }
    const Index position = flatten(run(at, from, to), run(shape, from, to));
    for (const Index& index : unflatten(position, run(old, result.size(), old_to)))
      result.push_back(index);
    from = to;
  }
  return {in[0](result)};
}

Value reshape(Value x, Shape shape) {
  return shape == x.shape() ? x : add_op(Reshape(std::move(shape)), {x});
}

}  // namespace burnish::ops
