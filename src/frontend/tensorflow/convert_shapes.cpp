#include <algorithm>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/shapes.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/convert.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/sizes.h"

namespace burnish::tensorflow::convert {
namespace {

Value as_sizes(Call& call, const Indices& sizes) {
  return ops::cast(ops::sizes(call.graph(), sizes), call.dtype("out_type", DType::i32));
}

}  // namespace

Items broadcast_shapes(Call& call) {
  const Value like = call.input(0), one = spell::number(like, 1);
  const Value first = spell::expand(one, call.indices(like, "its first shape", spell::any_size));
  const Value both =
      spell::expand(first, call.indices(call.input(1), "its second shape", spell::any_size));
  return {ops::cast(ops::sizes(call.graph(), both.shape()), like.dtype())};
}

Items broadcast_to(Call& call) {
  return {spell::expand(call.input(0), call.indices(call.input(1), "its shape", spell::any_size))};
}

Items expand_dims(Call& call) {
  const Value x = call.input(0);
  return {spell::unsqueeze(x, {call.axis(1, x.rank() + 1)})};
}

Items fill(Call& call) {
  return {ops::broadcast(ops::reshape(call.input(1), {}), call.shape(call.input(0), "its shape"))};
}

Items linear_space(Call& call) {
  const Value start = ops::reshape(call.input(0), {}), stop = ops::reshape(call.input(1), {});
  const Index count = call.index(2, "its length", spell::any_size);
  const Value step = (stop - start) / spell::count(start, max(count - 1, 1));
  return {ops::cast(ops::iota(call.graph(), count), start.dtype()) * step + start};
}

Items range(Call& call) {
  return {spell::range(call.input(0), call.input(1), call.input(2), call.known())};
}

Items rank(Call& call) { return {ops::reshape(as_sizes(call, {call.input(0).rank()}), {})}; }

Items reshape(Call& call) {
  return {spell::reshape_as_listed(call.input(0), call.input(1), false, call.known())};
}

Items shapes(Call& call) {
  Items results;
  for (const Value x : call.inputs()) results.emplace_back(as_sizes(call, x.shape()));
  return results;
}

Items size(Call& call) { return {ops::reshape(as_sizes(call, {call.input(0).type().size()}), {})}; }

Items squeeze(Call& call) {
  const Value x = call.input(0);
  const auto* axes = call.attribute<std::vector<int64_t>>("squeeze_dims");
  if (!axes || axes->empty()) return {spell::squeeze_ones(x)};
  return {spell::squeeze(x, to_axes(to_shape(*axes), x.rank()))};
}

}  // namespace burnish::tensorflow::convert
