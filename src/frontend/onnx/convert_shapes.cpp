#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/float_sizes.h"
#include "ir/print.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/sizes.h"

namespace burnish::onnx::convert {
namespace {

constexpr double longest_range = 0x1p36;

template <class T>
std::optional<Tensor> listed(Call& call, DType dtype, std::string_view one, std::string_view many) {
  if (const auto* value = call.attribute<T>(one)) return Tensor::of<T>(dtype, {}, {*value});
  const auto* values = call.attribute<std::vector<T>>(many);
  return values ? std::optional(Tensor::of(dtype, {std::ssize(*values)}, *values)) : std::nullopt;
}

// A bound of a range as an index, if it is a whole number. A grid over an image is often counted
// in floats, up to a dynamic size that was cast.
std::optional<Index> whole_number(Call& call, Value bound) {
  if (is_integer(bound.dtype())) return call.indices(bound, "its bounds").at(0);
  const auto fractions = spell::as_fractions(bound, call.known());
  if (!fractions || fractions->at(0).denominator != 1) return std::nullopt;
  return fractions->at(0).numerator;
}

Index range_length(Call& call, Value start, Value limit, Value delta) {
  const double step = call.reals(delta, "its delta").at(0);
  if (step == 0) throw invalid("its delta is 0");
  const auto first = whole_number(call, start), end = whole_number(call, limit);
  if (const auto stride = whole_number(call, delta); first && end && stride)
    return max(step > 0 ? ceil_div(*end - *first, *stride) : ceil_div(*first - *end, -*stride), 0);
  const double length = std::ceil(
      (call.reals(limit, "its limit").at(0) - call.reals(start, "its start").at(0)) / step);
  if (!(length <= longest_range)) throw invalid("its range has no end");
  return static_cast<int64_t>(std::max(length, 0.0));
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
  return {ops::broadcast(ops::reshape(fill, {}), call.indices(call.input(0), "its shape"))};
}

Values flatten(Call& call) {
  const Value x = call.input(0);
  const int64_t axis = call.integer("axis", 1);
  return {spell::flatten(x, axis == x.rank() ? x.rank() : to_axis(axis, x.rank()))};
}

Values identity(Call& call) { return {call.input(0)}; }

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
  const Indices given = call.indices(call.input(1), "its shape");
  const std::string problem =
      fmt::format("{} is no shape for {}", to_string(given), to_string(x.type()));
  if (std::ranges::count(given, Index(-1)) > 1) throw invalid(problem);
  std::vector<std::optional<Index>> sizes;
  for (const Index& size : given) {
    if (size == -1) {
      sizes.emplace_back();
    } else if (size == 0 && zero_copies && std::ssize(sizes) < x.rank()) {
      sizes.emplace_back(x.shape()[sizes.size()]);
    } else {
      // A computed size must not turn out to be one of the special values.
      call.graph().require(is_less(zero_copies ? 0 : -1, size), problem);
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
  std::vector<int> axes = to_axes(call.list("axes", 1, 13).value_or(Indices()), x.rank());
  if (!axes.empty()) return {spell::squeeze(x, axes)};
  for (int axis = 0; axis < x.rank(); ++axis)
    if (!always_at_most(2, x.dim(axis)) &&
        spell::need_constant(x.dim(axis), "a size that is dropped if it is 1") == 1)
      axes.push_back(axis);
  return {spell::squeeze(x, axes)};
}

Values unsqueeze(Call& call) {
  const Value x = call.input(0);
  const std::optional<Indices> axes = call.list("axes", 1, 13);
  if (!axes) throw invalid("it has no axes");
  return {spell::unsqueeze(x, to_axes(*axes, x.rank() + static_cast<int>(axes->size())))};
}

}  // namespace burnish::onnx::convert
