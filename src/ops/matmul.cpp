#include "ops/matmul.h"

#include <fmt/format.h>

#include "ops/broadcast.h"

namespace burnish::ops {
namespace {

Shape batch_of(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

Indices with_matrix(Indices batch, const Index& row, const Index& column) {
  batch.push_back(row);
  batch.push_back(column);
  return batch;
}

}  // namespace

std::vector<TensorType> MatMul::infer(std::span<const TensorType> in, Requirements& needs) const {
  const TensorType &a = in[0], &b = in[1];
  const std::string operands = fmt::format("{} and {}", to_string(a), to_string(b));
  needs.need(boolean(a.rank() >= 2 && b.rank() >= 2), operands + " are not both matrices");
  needs.need_equal(a.dim(-1), b.dim(-2), "the inner sizes of " + operands);
  const Shape batch = broadcast_shapes(batch_of(a.shape), batch_of(b.shape), needs);
  return {{type_of_sum(a.dtype, b.dtype), with_matrix(batch, a.dim(-2), b.dim(-1))}};
}

Exprs MatMul::compute(const Indices& at, std::span<const Operand> in) const {
  const Operand &a = in[0], &b = in[1];
  const Index &m = at[at.size() - 2], &n = at.back();
  return {reduce(Reducer::sum, {b.dim(-2)}, [&](const Indices& k) {
    const Expr left = a(with_matrix(broadcast_indices(batch_of(at), batch_of(a.shape)), m, k[0]));
    return term(left, b(with_matrix(broadcast_indices(batch_of(at), batch_of(b.shape)), k[0], n)));
  })};
}

Value matmul(Value a, Value b) { return add_op(MatMul(), {a, b}); }

}  // namespace burnish::ops
