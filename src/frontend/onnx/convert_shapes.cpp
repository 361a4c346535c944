#include <fmt/format.h>

#include <algorithm>

#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/float_sizes.h"
#include "frontend/spell/statistics.h"
#include "ir/print.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/sizes.h"

namespace burnish::onnx::convert {
namespace {

constexpr int64_t most_added_axes = 64;

template <class T>
std::optional<Tensor> listed(Call& call, DType dtype, std::string_view one, std::string_view many) {
  if (const auto* value = call.attribute<T>(one)) return Tensor::of<T>(dtype, {}, {*value});
  const auto* values = call.attribute<std::vector<T>>(many);
  return values ? std::optional(Tensor::of(dtype, {std::ssize(*values)}, *values)) : std::nullopt;
}

// A bound of a range as an index, if it is a whole number. A grid over an image is often counted
// in floats, up to a dynamic size that was cast.
std::optional<Index> whole_number(Call& call, Value bound) {
  if (is_integer(bound.dtype())) {
    const std::optional<Indices> known = call.indices_if_known(bound);
    return known ? std::optional(known->at(0)) : std::nullopt;
  }
  const auto fractions = spell::as_fractions(bound, call.known());
  if (!fractions || fractions->at(0).denominator != 1) return std::nullopt;
  return fractions->at(0).numerator;
}

Index range_length(Call& call, Value start, Value limit, Value delta) {
  const std::optional<double> step = call.scalar(delta);
  if (step == 0) throw invalid("its delta is 0");
  const auto first = whole_number(call, start), end = whole_number(call, limit);
  if (const auto stride = whole_number(call, delta); first && end && stride && step)
    return max(step > 0 ? ceil_div(*end - *first, *stride) : ceil_div(*first - *end, -*stride), 0);
  if (!step)
    spell::require_all(spell::logical_not(spell::equal(delta, spell::number(delta, 0))),
                       "its delta is 0");
  const DType wide = is_float(start.dtype()) ? DType::f64 : DType::i64;
  const Value back = ops::cast(start, wide) - ops::cast(limit, wide), by = ops::cast(delta, wide);
  const Value length =
      -(is_float(wide) ? spell::unary(Fn::floor, back / by) : spell::floor_div(back, by));
  const Index result =
      call.indices(ops::relu(ops::cast(length, DType::i64)), "its length", spell::any_size).at(0);
  if (result.is_constant() && result.constant() > spell::any_size.high)
    throw invalid("its range has no end");
  return result;
}

// A shape in which a measured size may turn out to be -1 or 0, as the sizes that those stand for.
Shape resolve_sizes(Call& call, const Indices& given, bool zero_copies) {
  const Value x = call.input(0), sizes = ops::sizes(call.graph(), given);
  const Value zero = spell::number(sizes, 0), is_rest = spell::less(sizes, 0);
  Shape copies = x.shape();
  copies.resize(given.size(), 0);
  const Value copied = zero_copies ? spell::select(spell::equal(sizes, zero),
                                                   ops::sizes(call.graph(), copies), sizes)
                                   : sizes;
  const Value taken =
      spell::reduce(spell::select(is_rest, zero + 1, copied), Reducer::product, {0});
  spell::require_all(spell::less(spell::sum(ops::cast(is_rest, DType::i64), {0}), 2),
                     "its shape holds -1 twice");
  const Values resolved = spell::elements_of(
      spell::select(is_rest, spell::count(taken, x.type().size()) / taken, copied));
  Shape shape = given;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (zero_copies && shape[i] == 0)
      shape[i] = copies[i];
    else if (!always_at_most(zero_copies ? 1 : 0, shape[i]))
      shape[i] = call.indices(resolved[i], "a size in its shape", spell::any_size).at(0);
  }
  spell::require_room(call.graph(), shape);
  return shape;
}

}  // namespace

Values constant(Call& call) {
  for (const std::string_view name : {"value", "sparse_value"})
    if (const auto* stored = call.attribute<StoredTensor>(name))
      return {call.graph().add_constant(unpack(*stored))};
  for (const std::optional<Tensor>& tensor :
       {listed<float>(call, DType::f32, "value_float", "value_floats"),
        listed<int64_t>(call, DType::i64, "value_int", "value_ints")})
    if (tensor) return {call.graph().add_constant(*tensor)};
  throw unsupported("a constant that is not made of numbers");
}

Values constant_of_shape(Call& call) {
  const auto* stored = call.attribute<StoredTensor>("value");
  const Value fill = call.graph().add_constant(stored ? unpack(*stored) : Tensor(DType::f32, {}));
  return {ops::broadcast(ops::reshape(fill, {}), call.shape(call.input(0), "its shape"))};
}

Values flatten(Call& call) {
  const Value x = call.input(0);
  const int64_t axis = call.integer("axis", 1);
  return {spell::flatten(x, axis == x.rank() ? x.rank() : to_axis(axis, x.rank()))};
}

Values range(Call& call) {
  call.ignore({"stash_type"});  // It concerns 16-bit floats.
  const Value start = ops::reshape(call.input(0), {}), limit = ops::reshape(call.input(1), {});
  const Value delta = ops::reshape(call.input(2), {});
  const Value steps = ops::iota(call.graph(), range_length(call, start, limit, delta));
  return {ops::cast(steps, start.dtype()) * delta + start};
}

Values reshape(Call& call) {
  const Value x = call.input(0);
  const bool zero_copies = !call.flag("allowzero");
  const Indices given = call.indices(call.input(1), "its shape", {-1, spell::any_size.high});
  const std::string problem =
      fmt::format("{} is no shape for {}", to_string(given), to_string(x.type()));
  if (std::ranges::count(given, Index(-1)) > 1) throw invalid(problem);
  const auto may_be_rest = [&](const Index& size) {
    return spell::is_measured(call.graph(), size) && !always_at_most(0, size);
  };
  if (std::ranges::any_of(given, may_be_rest)) {
    for (const Index& size : given) call.graph().require(is_less(-2, size), problem);
    return {ops::reshape(x, resolve_sizes(call, given, zero_copies))};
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
      call.graph().require(is_less(0, size) || (is_equal(size, 0) && is_equal(copied, 0)), problem);
      sizes.emplace_back(size);
    }
  }
  return {spell::reshape_to_fit(x, sizes)};
}

Values shape(Call& call) {
  const Value x = call.input(0);
  const auto place = [&](std::string_view name, int64_t otherwise) {
    const int64_t axis = call.integer(name, otherwise);
    return static_cast<int>(std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank()));
  };
  return {
      ops::sizes(call.graph(), spell::dims_between(x, place("start", 0), place("end", x.rank())))};
}

Values size(Call& call) {
  return {ops::reshape(ops::sizes(call.graph(), {call.input(0).type().size()}), {})};
}

Values squeeze(Call& call) {
  const Value x = call.input(0);
  if (const std::optional<Value> named = call.varying_list(1, 13)) {
    const int64_t count = spell::need_constant(named->dim(0), "the number of its axes");
    const Value flags = spell::axis_flags(*named, x.rank());
    const Value sizes = ops::sizes(call.graph(), x.shape());
    spell::require_all(
        spell::either(spell::logical_not(flags), spell::equal(sizes, spell::number(sizes, 1))),
        "an axis that it names is not 1");
    return {ops::reshape(x, spell::shape_without(x, flags, count, call.known()))};
  }
  std::vector<int> axes = to_axes(call.list("axes", 1, 13).value_or(Indices()), x.rank());
  if (!axes.empty()) return {spell::squeeze(x, axes)};
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Index& size = x.dim(axis);
    // No flag can fix a measured size, so the runs in which it is not 1 are served.
    if (spell::is_measured(call.graph(), size))
      call.graph().require(is_less(size, 1) || is_less(1, size),
                           "it names no axes, and a size that depends on the data is 1");
    else if (!always_at_most(2, size) &&
             spell::need_constant(size, "a size that is dropped if it is 1") == 1)
      axes.push_back(axis);
  }
  return {spell::squeeze(x, axes)};
}

Values unsqueeze(Call& call) {
  const Value x = call.input(0);
  if (const std::optional<Value> named = call.varying_list(1, 13)) {
    const int64_t count = spell::need_constant(named->dim(0), "the number of its axes");
    if (count > most_added_axes) throw invalid("it names too many axes");
    const Value flags = spell::axis_flags(*named, x.rank() + static_cast<int>(count));
    return {ops::reshape(x, spell::shape_with_ones(x, flags, call.known()))};
  }
  const std::optional<Indices> axes = call.list("axes", 1, 13);
  if (!axes) throw invalid("it has no axes");
  return {spell::unsqueeze(x, to_axes(*axes, x.rank() + static_cast<int>(axes->size())))};
}

}  // namespace burnish::onnx::convert
