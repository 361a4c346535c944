#include "passes/simplify.h"

#include <algorithm>

#include "graph/known.h"
#include "graph/transform.h"
#include "ops/broadcast.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/pad.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace burnish {
namespace {

Value simplify_reshape(const ops::Reshape& outer, Value x) {
  return ops::reshape(x.made_by<ops::Reshape>() ? x.operand(0) : x, outer.shape);
}

Value simplify_transpose(const ops::Transpose& outer, Value x) {
  std::vector<int> order = outer.order;
  if (const auto* inner = x.made_by<ops::Transpose>()) {
    for (int& axis : order) axis = inner->order[axis];
    x = x.operand(0);
  }
  return std::ranges::is_sorted(order) ? x : ops::transpose(x, order);
}

std::optional<Value> simplify_pad(ops::Pad outer, Value x) {
  const auto* inner = x.made_by<ops::Pad>();
  if (!inner || inner->mode != ops::PadMode::constant || outer.mode != inner->mode ||
      outer.fill != inner->fill)
    return std::nullopt;
  for (int axis = 0; axis < x.rank(); ++axis) {
    outer.before[axis] = outer.before[axis] + inner->before[axis];
    outer.after[axis] = outer.after[axis] + inner->after[axis];
  }
  return add_op(outer, {x.operand(0)});
}

Value simplify_concat(const ops::Concat& concat, Values parts) {
  const Value first = parts[0];
  std::erase_if(parts, [&](Value part) { return part.dim(concat.axis) == 0; });
  if (parts.empty()) return first;
  return parts.size() == 1 ? parts[0] : ops::concat(parts, concat.axis);
}

// The one element at a constant position is a slice, which needs no look-up.
std::optional<Value> simplify_gather(const ops::Gather& gather, Value x, Value positions,
                                     const Shape& shape) {
  const Tensor* fixed = x.graph->constant(positions.id);
  const Index& size = x.dim(gather.axis);
  if (!fixed || fixed->size() != 1 || !size.is_constant()) return std::nullopt;
  const int64_t given = Known().integers(positions).value().at(0).constant();
  const int64_t position = given < 0 ? given + size.constant() : given;
  if (position < 0 || position >= size.constant()) return std::nullopt;
  return ops::reshape(ops::slice(x, gather.axis, position, 1), shape);
}

}  // namespace

Graph simplify(const Graph& graph) {
  return transform(
      graph, [&](const Node& node, const Values& inputs, Graph&) -> std::optional<Value> {
        if (const auto* reshape = node.as<ops::Reshape>())
          return simplify_reshape(*reshape, inputs[0]);
        if (const auto* transpose = node.as<ops::Transpose>())
          return simplify_transpose(*transpose, inputs[0]);
        if (const auto* pad = node.as<ops::Pad>()) return simplify_pad(*pad, inputs[0]);
        if (const auto* concat = node.as<ops::Concat>()) return simplify_concat(*concat, inputs);
        if (const auto* gather = node.as<ops::Gather>())
          return simplify_gather(*gather, inputs[0], inputs[1], graph.type(node.output()).shape);
        const auto* slice = node.as<ops::Slice>();
        const bool keeps_order = node.as<ops::Broadcast>() || (slice && slice->step == 1);
        if (keeps_order && graph.type(node.output()) == inputs[0].type()) return inputs[0];
        return std::nullopt;
      });
}

}  // namespace burnish
