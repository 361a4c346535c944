#include "frontend/spell/shapes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "frontend/common/errors.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/float_sizes.h"
#include "frontend/spell/lists.h"
#include "frontend/spell/statistics.h"
#include "ir/print.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/sizes.h"

namespace burnish::spell {
namespace {

constexpr double largest_exact_integer = 0x1p53;

// A bound of a range as an index, if it is a whole number. A grid over an image is often counted
// in floats, up to a dynamic size that was cast.
std::optional<Index> whole_number(Value bound, Known& known) {
  if (is_integer(bound.dtype())) {
    const std::optional<Indices> list = known_list(bound, known);
    return list ? std::optional(list->at(0)) : std::nullopt;
  }
  const auto fractions = as_fractions(bound, known);
  if (!fractions || fractions->at(0).denominator != 1) return std::nullopt;
  return fractions->at(0).numerator;
}

Index range_length(Value start, Value limit, Value delta, Known& known) {
  const std::optional<double> step = known_number(delta, known);
  if (step == 0) throw invalid("its delta is 0");
  const auto first = whole_number(start, known), end = whole_number(limit, known);
  if (const auto stride = whole_number(delta, known); first && end && stride && step)
    return burnish::max(
        step > 0 ? ceil_div(*end - *first, *stride) : ceil_div(*first - *end, -*stride), 0);
  if (!step) require_all(logical_not(equal(delta, number(delta, 0))), "its delta is 0");
  const DType wide = is_float(start.dtype()) ? DType::f64 : DType::i64;
  const Value back = ops::cast(start, wide) - ops::cast(limit, wide), by = ops::cast(delta, wide);
  const Value length = -(is_float(wide) ? unary(Fn::floor, back / by) : floor_div(back, by));
  const Index result =
      list_of(ops::relu(ops::cast(length, DType::i64)), known, "its length", any_size).at(0);
  if (result.is_constant() && result.constant() > any_size.high)
    throw invalid("its range has no end");
  return result;
}

// A shape in which a measured size may turn out to be -1 or 0, as the sizes that those stand for.
Shape resolve_sizes(Value x, const Indices& given, bool zero_copies, Known& known) {
  Graph& graph = *x.graph;
  const Value sizes = ops::sizes(graph, given);
  const Value zero = number(sizes, 0), is_rest = less(sizes, 0);
  Shape copies = x.shape();
  copies.resize(given.size(), 0);
  const Value copied =
      zero_copies ? select(equal(sizes, zero), ops::sizes(graph, copies), sizes) : sizes;
  const Value taken = reduce(select(is_rest, zero + 1, copied), Reducer::product, {0});
  require_all(less(sum(ops::cast(is_rest, DType::i64), {0}), 2), "its shape holds -1 twice");
  const Values resolved =
      elements_of(select(is_rest, count(taken, x.type().size()) / taken, copied));
  Shape shape = given;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (zero_copies && shape[i] == 0)
      shape[i] = copies[i];
    else if (!always_at_most(zero_copies ? 1 : 0, shape[i]))
      shape[i] = list_of(resolved[i], known, "a size in its shape", any_size).at(0);
  }
  require_room(graph, shape);
  return shape;
}

}  // namespace

Value range(Value start, Value limit, Value delta, Known& known) {
  for (Value* bound : {&start, &limit, &delta}) *bound = ops::reshape(*bound, {});
  const Value steps = ops::iota(*start.graph, range_length(start, limit, delta, known));
  return ops::cast(steps, start.dtype()) * delta + start;
}

Value reshape_as_listed(Value x, Value shape, bool zero_copies, Known& known) {
  Graph& graph = *x.graph;
  const Indices given = list_of(shape, known, "its shape", {-1, any_size.high});
  const std::string problem =
      fmt::format("{} is no shape for {}", to_string(given), to_string(x.type()));
  if (std::ranges::count(given, Index(-1)) > 1) throw invalid(problem);
  const auto may_be_rest = [&](const Index& size) {
    return is_measured(graph, size) && !always_at_most(0, size);
  };
  if (std::ranges::any_of(given, may_be_rest)) {
    for (const Index& size : given) graph.require(is_less(-2, size), problem);
    return ops::reshape(x, resolve_sizes(x, given, zero_copies, known));
  }
  std::vector<std::optional<Index>> sizes;
  for (const Index& size : given) {
    if (size == -1) {
      sizes.emplace_back();
    } else if (size == 0 && zero_copies && std::ssize(sizes) < x.rank()) {
      sizes.emplace_back(x.shape()[sizes.size()]);
    } else {
      // A computed size must not turn out to stand for another.
      const bool may_copy = zero_copies && std::ssize(sizes) < x.rank();
      const Index copied = may_copy ? x.shape()[sizes.size()] : 0;
      graph.require(is_less(0, size) || (is_equal(size, 0) && is_equal(copied, 0)), problem);
      sizes.emplace_back(size);
    }
  }
  return reshape_to_fit(x, sizes);
}

Value squeeze_ones(Value x) {
  Graph& graph = *x.graph;
  std::vector<int> axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Index& size = x.dim(axis);
    // No flag can fix a measured size, so the runs in which it is not 1 are served.
    if (is_measured(graph, size))
      graph.require(is_less(size, 1) || is_less(1, size),
                    "it names no axes, and a size that depends on the data is 1");
    else if (!always_at_most(2, size) &&
             need_constant(size, "a size that is dropped if it is 1") == 1)
      axes.push_back(axis);
  }
  return squeeze(x, axes);
}

Value pad_with(Value x, const Indices& before, const Indices& after, Value fill, Known& known) {
  if (const std::optional<double> fixed = known_number(fill, known);
      fixed && (is_float(x.dtype()) || std::abs(*fixed) < largest_exact_integer))
    return pad_or_crop(x, before, after, ops::PadMode::constant, *fixed);
  const Value yes = ops::cast(number(x, 1), DType::boolean);
  const Value inside = pad_or_crop(ops::broadcast(yes, x.shape()), before, after);
  const Value padded = pad_or_crop(x, before, after);
  return select(inside, padded, ops::reshape(fill, {}));
}

}  // namespace burnish::spell
