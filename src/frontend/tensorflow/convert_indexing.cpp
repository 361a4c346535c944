#include <algorithm>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/indexing.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/convert.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/transpose.h"

namespace burnish::tensorflow::convert {
namespace {

using spell::Update;

Items scatter(Call& call, Update how) {
  return {spell::scatter_tuples(call.input(0), call.input(1), call.input(2), how)};
}

Value zeros(Value like, const Shape& shape) {
  return ops::broadcast(spell::number(like, 0), shape);
}

Value as_tuples(Value positions) { return spell::unsqueeze(positions, {positions.rank()}); }

// Moves the `count` axes from `first` on to the place `to`, which is no later.
Value move_axes_forward(Value x, int first, int count, int to) {
  std::vector<int> order = spell::axes_between(0, x.rank());
  std::rotate(order.begin() + to, order.begin() + first, order.begin() + first + count);
  return ops::transpose(x, order);
}

}  // namespace

Items band_part(Call& call) {
  const Value x = call.input(0);
  spell::need_rank(x, 2, x.rank(), "matrices");
  // A negative width keeps the whole triangle.
  const auto is_beyond = [&](Value distance, size_t position) {
    const Value width = ops::cast(ops::reshape(call.input(position), {}), DType::i64);
    return spell::both(spell::less(-1, width), spell::less(width, distance));
  };
  const Value above = spell::diagonal_numbers(x), is_below = is_beyond(-above, 1);
  return {spell::select(spell::either(is_below, is_beyond(above, 2)), spell::number(x, 0), x)};
}

Items gather(Call& call) {
  const Value x = call.input(0), positions = call.input(1);
  const int64_t given = call.integer("batch_dims", 0),
                batch = given < 0 ? given + positions.rank() : given;
  const int axis = call.optional_input(2) ? call.axis(2, x.rank()) : to_axis(batch, x.rank());
  if (batch == 0) return {spell::gather_slices(x, positions, axis)};
  if (batch < 0 || batch > std::min(axis, positions.rank()))
    throw invalid("its batch_dims is out of range");
  const auto lead = static_cast<int>(batch);
  const Value y =
      spell::gather_tuples(move_axes_forward(x, axis, 1, lead), as_tuples(positions), lead);
  return {move_axes_forward(y, positions.rank(), axis - lead, lead)};
}

Items gather_tuples(Call& call) { return {spell::gather_tuples(call.input(0), call.input(1), 0)}; }

Items one_hot(Call& call) {
  const Value given = ops::cast(call.input(0), DType::i64);
  const int axis = to_axis(call.integer("axis", -1), given.rank() + 1);
  const Value classes = ops::iota(call.graph(), call.index(1, "its depth", spell::any_size));
  const Value chosen = spell::unsqueeze(given, {axis});
  const Value is_hot = spell::equal(chosen, spell::along(classes, axis, chosen.rank()));
  return {spell::select(is_hot, call.input(2), call.input(3))};
}

Items scatter_add(Call& call) { return scatter(call, Update::sum); }

Items scatter_into_zeros(Call& call) {
  const Value updates = call.input(1),
              start = zeros(updates, call.shape(call.input(2), "its shape"));
  return {spell::scatter_tuples(start, call.input(0), updates, Update::sum)};
}

Items scatter_max(Call& call) { return scatter(call, Update::max); }
Items scatter_min(Call& call) { return scatter(call, Update::min); }
Items scatter_replace(Call& call) { return scatter(call, Update::replace); }

Items scatter_subtract(Call& call) {
  return {spell::scatter_tuples(call.input(0), call.input(1), -call.input(2), Update::sum)};
}

Items segment_sum(Call& call) {
  const Value x = call.input(0), segments = ops::cast(call.input(1), DType::i64);
  spell::need_rank(x, segments.rank(), x.rank(), "an axis for each of its segment numbers'");
  const Index count = call.index(2, "its number of segments", spell::any_size);
  Shape shape = spell::dims_between(x, segments.rank(), x.rank());
  shape.insert(shape.begin(), count);
  // A negative number drops its term, and must not count from the end.
  const Value rows =
      spell::select(spell::less(segments, 0), spell::count(segments, count), segments);
  return {spell::scatter_tuples(zeros(x, shape), as_tuples(rows), x, Update::sum)};
}

}  // namespace burnish::tensorflow::convert
