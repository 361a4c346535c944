#include <fmt/format.h>

#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/measured.h"
#include "frontend/spell/nested.h"
#include "frontend/spell/selection.h"
#include "ops/broadcast.h"
#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/reshape.h"
#include "ops/sizes.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace burnish::onnx::convert {
namespace {

// The tensor and the axis that an operator works along. With no axis, that is all the elements.
std::pair<Value, int> along_axis(Call& call) {
  const Value x = call.input(0);
  if (!call.attribute<int64_t>("axis")) return {spell::as_vector(x), 0};
  return {x, to_axis(call.integer("axis"), x.rank())};
}

Value as_corners(Value boxes, bool are_centred) {
  if (!are_centred) return spell::order_corners(boxes);
  const Value centre = ops::slice(boxes, 2, 0, 2), half = ops::slice(boxes, 2, 2, 2) * 0.5;
  return ops::concat({centre - half, centre + half}, 2);
}

}  // namespace

Values compress(Call& call) {
  const auto [x, axis] = along_axis(call);
  const Value condition = call.input(1);
  if (condition.rank() != 1 || condition.dtype() != DType::boolean)
    throw invalid("its condition must be a vector of booleans");
  const Value used = ops::slice(condition, 0, 0, min(condition.dim(0), x.dim(axis)));
  return {ops::gather(x, spell::positions_where(used, call.known()), axis)};
}

Values non_max_suppression(Call& call) {
  Graph& graph = call.graph();
  const Value given = call.input(0), scores = call.input(1);
  for (const Value x : {given, scores}) spell::need_rank(x, 3, 3, "a tensor of 3 dimensions");
  graph.require(is_equal(given.dim(0), scores.dim(0)) && is_equal(given.dim(1), scores.dim(2)) &&
                    is_equal(given.dim(2), 4),
                fmt::format("the boxes {} do not fit the scores {}", to_string(given.type()),
                            to_string(scores.type())));
  const Value boxes = as_corners(given, call.flag("center_point_box"));
  const auto scalar = [&](size_t position) {
    const std::optional<Value> x = call.optional_input(position);
    return x ? std::optional(ops::reshape(*x, {})) : std::nullopt;
  };
  const std::optional<Value> limit = scalar(2), least_score = scalar(4);
  const Value overlap = scalar(3).value_or(spell::number(boxes, 0));
  const Index most =
      limit ? max(spell::integers_of(*limit, call.known(), spell::any_integer, "its limit")[0], 0)
            : 0;
  const spell::Suppression how{most, overlap, least_score};

  const auto one_class = [&](spell::Nested& inside, const Index& i, const Values& found) {
    const Index classes = max(scores.dim(1), 1), item = floor_div(i, classes),
                kind = mod(i, classes);
    const Value own = spell::element_at(spell::flatten(inside.bring(scores), 2), 0, i);
    const Value candidates = spell::element_at(inside.bring(boxes), 0, item);
    const Value kept = spell::best_boxes(candidates, own, how.brought(inside), inside.known());
    const Value labels = ops::broadcast(ops::sizes(inside.graph(), {item, kind}), {kept.dim(0), 2});
    const Value rows = ops::concat({labels, spell::unsqueeze(kept, {1})}, 1);
    return spell::Iteration{{ops::concat({found[0], rows}, 0)}};
  };
  const Value none = graph.add_constant(Tensor(DType::i64, {0, 3}));
  if (most == 0 || scores.type().size() == 0) return {none};
  return spell::repeat(graph, call.known(),
                       {.count = scores.dim(0) * scores.dim(1), .states = {none}}, one_class);
}

Values non_zero(Call& call) {
  return {spell::coordinates_where(ops::cast(call.input(0), DType::boolean), call.known())};
}

Values top_k(Call& call) {
  const Value x = call.input(0);
  const int axis = to_axis(call.integer("axis", -1), x.rank());
  call.ignore({"sorted"});  // Sorted is one of the orders allowed.
  const Index k = call.opset() < 10 ? Index(call.integer("k"))
                                    : spell::integers_of(ops::reshape(call.input(1), {}),
                                                         call.known(), spell::any_size, "its k")[0];
  call.graph().require(is_less(-1, k) && is_less(k, x.dim(axis) + 1),
                       fmt::format("its k does not fit axis {} of {}", axis, to_string(x.type())));
  std::vector<int> swap = spell::axes_between(0, x.rank());
  std::swap(swap[axis], swap.back());
  const Value positions = ops::transpose(
      spell::top_positions(ops::transpose(x, swap), k, call.flag("largest", true)), swap);
  return {spell::gather_elements(x, positions, axis), positions};
}

Values unique(Call& call) {
  const auto [x, axis] = along_axis(call);
  std::vector<int> order = spell::axes_between(0, x.rank());
  order.erase(order.begin() + axis);
  order.insert(order.begin(), axis);
  const Value keys = x.dtype() == DType::boolean ? ops::cast(x, DType::u8) : x;
  const auto [first, counts, inverse] = spell::distinct_rows(
      spell::flatten(ops::transpose(keys, order), 1), call.flag("sorted", true), call.known());
  return {ops::gather(x, first, axis), first, inverse, counts};
}

}  // namespace burnish::onnx::convert
