#include "frontend/spell/indexing.h"

#include <fmt/format.h>

#include "frontend/common/errors.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "ir/print.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/scatter.h"
#include "ops/slice.h"
#include "support/elements.h"

namespace burnish::spell {
namespace {

// A row-major position, built up one axis at a time.
class Place {
 public:
  explicit Place(Value like)
      : position_(ops::cast(number(like, 0), DType::i64)), inside_(equal(position_, position_)) {}

  void follow(Value positions, const Index& size) {
    position_ = position_ * count(position_, size) + positions;
  }

  void follow_data(Value given, const Index& size) {
    const Value positions = from_start(given, size);
    const Value nearest = ops::relu(min(positions, count(positions, size - 1)));
    inside_ = both(inside_, equal(nearest, positions));
    follow(nearest, size);
  }

  Value to_read() const { return position_; }
  Value to_write() const { return select(inside_, position_, number(position_, -1)); }

 private:
  Value position_;
  Value inside_;
};

std::string misfit(Value positions, Value x) {
  return fmt::format("{} cannot index {}", to_string(positions.type()), to_string(x.type()));
}

Place locate_elements(Value x, Value positions, int axis) {
  x.graph->require(boolean(positions.rank() == x.rank() && is_integer(positions.dtype())),
                   misfit(positions, x));
  Place place(positions);
  for (int i = 0; i < x.rank(); ++i) {
    if (i == axis) {
      place.follow_data(positions, x.dim(i));
    } else {
      x.graph->require(is_less(positions.dim(i), x.dim(i) + 1), misfit(positions, x));
      place.follow(positions_along(positions, i), x.dim(i));
    }
  }
  return place;
}

// The place among the first `axes` of `x`.
struct TuplePlace {
  Place place;
  int axes;
  Shape shape;  // That of the tuples, less their last axis.
};

TuplePlace locate_tuples(Value x, Value tuples, int batch_axes) {
  const int last = tuples.rank() - 1;
  x.graph->require(boolean(batch_axes >= 0 && batch_axes <= last && is_integer(tuples.dtype())),
                   misfit(tuples, x));
  const int64_t length = need_constant(tuples.dim(last), "the length of an index");
  x.graph->require(boolean(batch_axes + length <= x.rank()), misfit(tuples, x));
  TuplePlace result{Place(tuples), batch_axes + static_cast<int>(length),
                    dims_between(tuples, 0, last)};
  for (int i = 0; i < batch_axes; ++i) {
    x.graph->require(is_equal(tuples.dim(i), x.dim(i)), misfit(tuples, x));
    result.place.follow(along(ops::iota(*x.graph, tuples.dim(i)), i, last), x.dim(i));
  }
  for (int i = 0; i < length; ++i)
    result.place.follow_data(squeeze(ops::slice(tuples, last, i, 1), {last}),
                             x.dim(batch_axes + i));
  return result;
}

// The axes of `x` before `axes` count as one, and `positions` are places on that.
Value scatter_rows(Value x, int axes, Value positions, Value updates, Update how) {
  const Value rows = flatten(x, axes);
  positions = as_vector(positions);
  updates = ops::reshape(updates, {positions.dim(0), rows.dim(1)});
  const auto scattered = [&](std::optional<Reducer> reducer) {
    return ops::reshape(ops::scatter(rows, positions, updates, reducer), x.shape());
  };
  const bool is_logic = x.dtype() == DType::boolean;
  switch (how) {
    case Update::replace: return scattered(std::nullopt);
    case Update::sum: return scattered(is_logic ? Reducer::max : Reducer::sum);
    case Update::product: return scattered(is_logic ? Reducer::min : Reducer::product);
    case Update::min: return scattered(Reducer::min);
    case Update::max: return scattered(Reducer::max);
    case Update::mean: break;
  }
  // A sum may overflow a type that holds the mean.
  const DType wide =
      is_float(x.dtype()) ? DType::f64 : (x.dtype() == DType::u64 ? DType::u64 : DType::i64);
  const Value totals =
      ops::scatter(ops::cast(rows, wide), positions, ops::cast(updates, wide), Reducer::sum);
  const Value one = number(totals, 1);
  const Value terms = ops::scatter(ops::broadcast(one, {rows.dim(0), 1}), positions,
                                   ops::broadcast(one, {positions.dim(0), 1}), Reducer::sum);
  const Value means = is_float(wide) ? totals / terms : floor_div(totals, terms);
  return ops::reshape(ops::cast(means, x.dtype()), x.shape());
}

void check_updates(Value updates, const Shape& shape) {
  need_shape(updates, shape,
             fmt::format("its updates {} do not fit its indices", to_string(updates.type())));
}

}  // namespace

Value positions_along(Value x, int axis) {
  return along(ops::iota(*x.graph, x.dim(axis)), axis, x.rank());
}

Value from_start(Value positions, const Index& size) {
  const Value wide = ops::cast(positions, DType::i64), negative = less(wide, 0);
  return select(negative, wide + count(wide, size), wide);
}

Value diagonal_numbers(Value x) {
  const Value rows = unsqueeze(ops::iota(*x.graph, x.dim(-2)), {1});
  return ops::iota(*x.graph, x.dim(-1)) - rows;
}

Value one_for_each(Value numbers, Value x, int axis, const std::string& otherwise) {
  x.graph->require(is_equal(numbers.type().size(), x.dim(axis)), otherwise);
  return along(ops::reshape(ops::cast(numbers, DType::i64), {x.dim(axis)}), axis, x.rank());
}

Value gather_slices(Value x, Value positions, int axis) {
  if (const Tensor* fixed = x.graph->constant(positions.id); fixed && is_integer(fixed->dtype())) {
    double needed = 0;
    for (int64_t i = 0; i < fixed->size(); ++i) {
      const double position = load_element(*fixed, i);
      needed = std::max(needed, position < 0 ? -position : position + 1);
    }
    x.graph->require(
        is_less(static_cast<int64_t>(std::min(needed, 0x1p40)) - 1, x.dim(axis)),
        fmt::format("an index lies outside axis {} of {}", axis, to_string(x.shape())));
  }
  return ops::gather(x, positions, axis);
}

Value reverse_prefixes(Value x, Value lengths, int batch, int time) {
  if (batch == time) throw invalid("its batch_axis is its time_axis");
  lengths = one_for_each(lengths, x, batch, "it needs a length for each sequence");
  const Value steps = positions_along(x, time);
  const Value sources = select(less(steps, lengths), lengths - 1 - steps, steps);
  return gather_elements(x, ops::broadcast(sources, x.shape()), time);
}

Value gather_elements(Value x, Value positions, int axis) {
  const Place place = locate_elements(x, positions, axis);
  return ops::gather(as_vector(x), place.to_read(), 0);
}

Value gather_tuples(Value x, Value tuples, int batch_axes) {
  const auto [place, axes, shape] = locate_tuples(x, tuples, batch_axes);
  Shape rows = dims_between(x, axes, x.rank());
  rows.insert(rows.begin(), product(dims_between(x, 0, axes)));
  return ops::gather(ops::reshape(x, rows), ops::broadcast(place.to_read(), shape), 0);
}

Value scatter_elements(Value x, Value positions, Value updates, int axis, Update how) {
  check_updates(updates, positions.shape());
  return scatter_rows(x, x.rank(), locate_elements(x, positions, axis).to_write(), updates, how);
}

Value scatter_tuples(Value x, Value tuples, Value updates, Update how) {
  const auto [place, axes, shape] = locate_tuples(x, tuples, 0);
  Shape whole = dims_between(x, axes, x.rank());
  whole.insert(whole.begin(), shape.begin(), shape.end());
  check_updates(updates, whole);
  return scatter_rows(x, axes, ops::broadcast(place.to_write(), shape), updates, how);
}

}  // namespace burnish::spell
