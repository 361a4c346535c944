#include "frontend/spell/axes.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "frontend/common/errors.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/measured.h"
#include "ir/print.h"
#include "ops/broadcast.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace burnish::spell {
namespace {

bool has(const std::vector<int>& axes, int axis) { return std::ranges::count(axes, axis) > 0; }

void need_multiple(Value x, int axis, const Index& factor) {
  x.graph->require(is_equal(mod(x.dim(axis), factor), 0),
                   fmt::format("axis {} of {} is not a multiple of {}", axis, to_string(x.shape()),
                               to_string(factor)));
}

// A place that may count from the end.
Index counted_from_start(const Index& place, const Index& size) {
  return place + size * is_negative(place);
}

// The axes of [batch, depth..., spatial...] in the order [batch, channel, place, block, place,
// block...].
std::vector<int> interleaving(int spatial, DepthOrder order) {
  const bool channel_first = order == DepthOrder::channel_major;
  std::vector<int> axes{0, channel_first ? 1 : 1 + spatial};
  for (int i = 0; i < spatial; ++i)
    axes.insert(axes.end(), {2 + spatial + i, (channel_first ? 2 : 1) + i});
  return axes;
}

}  // namespace

int64_t need_constant(const Index& size, std::string_view what) {
  if (size.is_constant()) return size.constant();
  throw UserError(
      {.cause = fmt::format("{} must be known when compiling, and is {}", what, to_string(size)),
       .cure = "fix that dimension with --input-shapes"});
}

void need_rank(Value x, int least, int most, std::string_view what) {
  if (x.rank() >= least && x.rank() <= most) return;
  throw invalid(fmt::format("expected {}, and got {}", what, to_string(x.type())));
}

void need_image(Value x) { need_rank(x, 3, x.rank(), "a batch, channels and spatial axes"); }

void need_shape(Value x, const Shape& shape, const std::string& otherwise) {
  if (x.rank() != std::ssize(shape)) throw invalid(otherwise);
  for (int axis = 0; axis < x.rank(); ++axis)
    x.graph->require(is_equal(x.dim(axis), shape[axis]), otherwise);
}

Index is_negative(const Index& x) { return min(max(-x, 0), 1); }

std::vector<int> axes_between(int first, int end) {
  std::vector<int> axes(std::max(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Shape dims_between(Value x, int first, int end) {
  return {x.shape().begin() + first, x.shape().begin() + std::max(first, end)};
}

Value per_channel(Value values, Value image) {
  need_rank(image, 2, image.rank(), "a batch and channels");
  image.graph->require(is_equal(values.type().size(), image.dim(1)),
                       fmt::format("{} does not hold one value for each channel of {}",
                                   to_string(values.type()), to_string(image.type())));
  return along(values, 1, image.rank());
}

Value along(Value values, int axis, int rank) {
  Shape shape(rank, 1);
  shape[axis] = values.type().size();
  return ops::reshape(values, shape);
}

Value squeeze(Value x, const std::vector<int>& axes) {
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (has(axes, axis))
      x.graph->require(is_equal(x.dim(axis), 1),
                       fmt::format("axis {} of {} is not 1", axis, to_string(x.shape())));
    else
      shape.push_back(x.dim(axis));
  }
  return ops::reshape(x, shape);
}

Value unsqueeze(Value x, const std::vector<int>& axes) {
  Shape shape;
  for (int axis = 0, old = 0; axis < x.rank() + std::ssize(axes); ++axis)
    shape.push_back(has(axes, axis) ? 1 : x.dim(old++));
  return ops::reshape(x, shape);
}

Value flatten(Value x, int axis) {
  return ops::reshape(
      x, {product(dims_between(x, 0, axis)), product(dims_between(x, axis, x.rank()))});
}

Value as_vector(Value x) { return ops::reshape(x, {x.type().size()}); }

Value reverse(Value x, int axis) {
  return x.dim(axis) == 1 ? x : ops::slice(x, axis, x.dim(axis) - 1, x.dim(axis), -1);
}

Value tile(Value x, const Indices& repeats) {
  Shape single, repeated, merged;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (repeats[axis] != 1) {
      single.emplace_back(1);
      repeated.push_back(repeats[axis]);
    }
    single.push_back(x.dim(axis));
    repeated.push_back(x.dim(axis));
    merged.push_back(repeats[axis] * x.dim(axis));
  }
  require_room(*x.graph, repeated);
  return ops::reshape(ops::broadcast(ops::reshape(x, single), repeated), merged);
}

Value join(Values parts, int axis) {
  const Value first = parts.at(0);
  std::erase_if(parts, [&](Value part) { return axis < part.rank() && part.dim(axis) == 0; });
  if (parts.size() < 2) return parts.empty() ? first : parts[0];
  return ops::concat(parts, axis);
}

Values split(Value x, int axis, const Indices& sizes) {
  Index total = 0;
  for (const Index& size : sizes) total = total + size;
  x.graph->require(is_equal(total, x.dim(axis)),
                   fmt::format("cannot split axis {} of {} into {}", axis, to_string(x.shape()),
                               to_string(sizes)));
  Values parts;
  Index start = 0;
  for (const Index& size : sizes) {
    parts.push_back(ops::slice(x, axis, start, size));
    start = start + size;
  }
  return parts;
}

Value reshape_to_fit(Value x, const std::vector<std::optional<Index>>& sizes) {
  // Sizes that stand on both sides cancel first, since no division would untangle their product.
  Shape have = x.shape(), taken;
  for (const std::optional<Index>& size : sizes) {
    if (!size) continue;
    const auto same = std::ranges::find(have, *size);
    if (same != have.end() && *size != 0)
      have.erase(same);
    else
      taken.push_back(*size);
  }
  const Index rest = floor_div(product(have), max(product(taken), 1));
  Shape shape;
  for (const std::optional<Index>& size : sizes) shape.push_back(size.value_or(rest));
  return ops::reshape(x, shape);
}

Value slice_between(Value x, int axis, const Index& start, const Index& end, const Index& step) {
  Graph& graph = *x.graph;
  graph.require(is_less(step, 0) || is_less(0, step), "a slice's step is 0");
  const Index& size = x.dim(axis);
  const Index backward = is_negative(step), top = size - backward;
  const Index first = min(max(counted_from_start(start, size), 0), top);
  const Index stop = min(max(counted_from_start(end, size), -backward), top);
  const Index distance = (stop - first) * (1 - 2 * backward);
  const Index count = settle(graph, max(ceil_div(distance, max(max(step, -step), 1)), 0), "a size");
  if (first == 0 && count == size && step == 1) return x;
  if (step.is_constant())
    return ops::slice(x, axis, first, count, always_at_most(count, 1) ? 1 : step.constant());
  const Value i = ops::iota(graph, count);
  return ops::gather(x, i * spell::count(i, step) + spell::count(i, first), axis);
}

Value pad_or_crop(Value x, const Indices& before, const Indices& after, ops::PadMode mode,
                  double fill) {
  const auto added = [](Indices amounts) {
    for (Index& amount : amounts) amount = max(amount, 0);
    return amounts;
  };
  const auto pad = [&](Value y) {
    Shape padded = y.shape();
    for (int axis = 0; axis < y.rank(); ++axis)
      padded[axis] = padded[axis] + max(before[axis], 0) + max(after[axis], 0);
    if (padded != y.shape()) require_room(*y.graph, padded);
    return ops::pad(y, added(before), added(after), mode, fill);
  };
  const auto crop = [&](Value y) {
    for (int axis = 0; axis < y.rank(); ++axis) {
      const Index start = max(-before[axis], 0), removed = start + max(-after[axis], 0);
      if (removed != 0) y = ops::slice(y, axis, start, y.dim(axis) - removed);
    }
    return y;
  };
  // A constant that is added at one end may be cropped from the other.
  return mode == ops::PadMode::constant ? crop(pad(x)) : pad(crop(x));
}

Value with_size(Value x, int axis, const Index& size, double fill) {
  if (x.dim(axis) == size) return x;
  Indices after(x.rank());
  after[axis] = max(size - x.dim(axis), 0);
  x = ops::pad(x, Indices(x.rank()), after, ops::PadMode::constant, fill);
  return x.dim(axis) == size ? x : ops::slice(x, axis, 0, size);
}

Value depth_to_space(Value x, const std::vector<int64_t>& block, DepthOrder order) {
  const Index area = product(to_shape(block));
  if (area == 1) return x;
  need_multiple(x, 1, area);
  const Index channels = floor_div(x.dim(1), area);
  Shape deep = to_shape(block), wide{x.dim(0), channels};
  deep.insert(order == DepthOrder::channel_major ? deep.begin() : deep.end(), channels);
  deep.insert(deep.begin(), x.dim(0));
  for (int axis = 2; axis < x.rank(); ++axis) {
    deep.push_back(x.dim(axis));
    wide.push_back(x.dim(axis) * block[axis - 2]);
  }
  return ops::reshape(ops::transpose(ops::reshape(x, deep), interleaving(x.rank() - 2, order)),
                      wide);
}

Value space_to_depth(Value x, const std::vector<int64_t>& block, DepthOrder order) {
  Shape split{x.dim(0), x.dim(1)}, deep{x.dim(0), x.dim(1) * product(to_shape(block))};
  for (int axis = 2; axis < x.rank(); ++axis) {
    need_multiple(x, axis, block[axis - 2]);
    deep.push_back(floor_div(x.dim(axis), block[axis - 2]));
    split.insert(split.end(), {deep.back(), block[axis - 2]});
  }
  const std::vector<int> backward = ops::inverse_order(interleaving(x.rank() - 2, order));
  return ops::reshape(ops::transpose(ops::reshape(x, split), backward), deep);
}

}  // namespace burnish::spell
