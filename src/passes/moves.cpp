#include "passes/moves.h"

#include <algorithm>
#include <utility>

#include "ops/broadcast.h"
#include "ops/pad.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace burnish {
namespace {

Indices indices_read(const Op& move, const TensorType& input, const Indices& at) {
  Indices read;
  const auto note = [&](const Indices& indices) {
    read = indices;
    return boolean(false);
  };
  move.compute(at, std::vector<Operand>{{input, note}});
  return read;
}

}  // namespace

bool is_pure_move(const Node& node) {
  return node.as<ops::Reshape>() || node.as<ops::Transpose>() || node.as<ops::Slice>() ||
         node.as<ops::Broadcast>();
}

bool moves_among_zeros(const Node& node) {
  const auto* pad = node.as<ops::Pad>();
  return is_pure_move(node) || (pad && (pad->fill == 0 || pad->mode != ops::PadMode::constant));
}

Shape with_rank(Shape shape, int rank) {
  shape.insert(shape.begin(), rank - std::ssize(shape), 1);
  return shape;
}

Indices indices_before(const Graph& graph, const Node& move, const Indices& at) {
  return indices_read(*move.op, graph.type(move.inputs[0]), at);
}

Indices indices_after(const Graph& graph, const Node& move, const Indices& at) {
  const auto* transpose = move.as<ops::Transpose>();
  if (!transpose)
    return indices_read(ops::Reshape(graph.type(move.inputs[0]).shape), graph.type(move.output()),
                        at);
  Indices result;
  for (const int axis : transpose->order) result.push_back(at[axis]);
  return result;
}

View::View(const Shape& shape, const Layout& layout)
    : axes_(make_axes(shape)), position_(layout.position(to_indices(axes_))) {}

View::View(std::vector<Var> axes, Index position)
    : axes_(std::move(axes)), position_(std::move(position)) {}

View View::after(const Graph& graph, const Node& move) const {
  const std::vector<Var> axes = make_axes(graph.type(move.output()).shape);
  const Indices read = indices_before(graph, move, to_indices(axes));
  Substitution places;
  for (size_t i = 0; i < axes_.size(); ++i) places.emplace(axes_[i], read[i]);
  return {axes, substitute(position_, places)};
}

bool View::is_in_rows() const {
  return is_linear() && (axes_.empty() || is_contiguous() || !depends_on(position_, axes_.back()));
}

bool View::suits_product(const Graph& graph, const Node& product, size_t operand) const {
  // With a right operand for each item of a batch, an address is worked out once for a matrix.
  const bool is_batched = graph.type(product.inputs[1]).rank() > 2;
  if (!is_linear_from(is_batched ? axes_.size() - 2 : 0)) return false;
  // A right operand of a fixed depth can go through scratch memory, a piece at a time.
  return is_contiguous() || (operand == 1 && axes_[axes_.size() - 2].extent().is_constant());
}

bool View::is_linear_from(size_t first_axis) const {
  return std::ranges::all_of(std::span(axes_).subspan(first_axis), [&](const Var& axis) {
    return stride_of(position_, axis).has_value();
  });
}

bool View::is_contiguous() const {
  return axes_.back().extent() == 1 || stride_of(position_, axes_.back()) == Index(1);
}

}  // namespace burnish
