#include <algorithm>

#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/shapes.h"
#include "ops/broadcast.h"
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
  return {spell::range(call.input(0), call.input(1), call.input(2), call.known())};
}

Values reshape(Call& call) {
  return {spell::reshape_as_listed(call.input(0), call.input(1), !call.flag("allowzero"),
                                   call.known())};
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
  const std::vector<int> axes = to_axes(call.list("axes", 1, 13).value_or(Indices()), x.rank());
  return {axes.empty() ? spell::squeeze_ones(x) : spell::squeeze(x, axes)};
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
