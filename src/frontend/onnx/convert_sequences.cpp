#include <fmt/format.h>

#include "frontend/onnx/structure.h"
#include "frontend/spell/axes.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/reshape.h"
#include "ops/sizes.h"
#include "ops/slice.h"

namespace burnish::onnx::convert {
namespace {

constexpr int64_t longest_sequence = int64_t{1} << 16;

// A position from 0 to `last`, given as an input that may count from the end.
int64_t place_in(Call& call, const Values& sequence, std::optional<Value> position, int64_t last) {
  int64_t place = last;
  if (position) {
    const std::optional<Indices> known = call.indices_if_known(ops::reshape(*position, {}));
    if (!known || !known->at(0).is_constant())
      throw unsupported("a position in a sequence that is not a constant");
    place = known->at(0).constant();
    if (place < 0) place += std::ssize(sequence);
  }
  if (place < 0 || place > last)
    throw invalid(fmt::format("its position lies outside a sequence of {}", sequence.size()));
  return place;
}

Value join(Values parts, int64_t axis, bool on_new_axis) {
  if (parts.empty()) throw invalid("its sequence is empty");
  if (on_new_axis)
    for (Value& part : parts) part = spell::unsqueeze(part, {to_axis(axis, part.rank() + 1)});
  return ops::concat(parts, to_axis(axis, parts[0].rank()));
}

Indices part_sizes(Call& call, const Index& total, std::optional<Value> split) {
  if (split && split->rank() > 0) return call.indices(*split, "its split");
  const Index size = split ? call.indices(*split, "its split").at(0) : 1;
  call.graph().require(is_less(0, size), "its split must be positive");
  const int64_t count = spell::need_constant(ceil_div(total, size), "the length of a sequence");
  if (count > longest_sequence)
    throw unsupported(fmt::format("a sequence of over {} tensors", longest_sequence));
  Indices sizes(count, size);
  if (count > 0) sizes.back() = total - size * (count - 1);
  return sizes;
}

}  // namespace

Items concat_from_sequence(Call& call, Scope& /*scope*/, const Items& inputs) {
  return {join(as_sequence(input_at(inputs, 0)), call.integer("axis"), call.flag("new_axis"))};
}

Items sequence_at(Call& call, Scope& /*scope*/, const Items& inputs) {
  const Values sequence = as_sequence(input_at(inputs, 0));
  const Value position = ops::reshape(as_tensor(input_at(inputs, 1)), {});
  if (call.scalar(position))
    return {sequence[place_in(call, sequence, position, std::ssize(sequence) - 1)]};
  for (const Value x : sequence)
    if (x.type() != sequence[0].type())
      throw unsupported("a computed position in a sequence of different shapes");
  return {ops::gather(join(sequence, 0, true), position, 0)};
}

Items sequence_construct(Call& /*call*/, Scope& /*scope*/, const Items& inputs) {
  return {Item(as_tensors(inputs))};
}

Items sequence_empty(Call& call, Scope& /*scope*/, const Items& /*inputs*/) {
  call.ignore({"dtype"});
  return {Item(Values())};
}

Items sequence_erase(Call& call, Scope& /*scope*/, const Items& inputs) {
  Values sequence = as_sequence(input_at(inputs, 0));
  sequence.erase(sequence.begin() +
                 place_in(call, sequence, optional_tensor(inputs, 1), std::ssize(sequence) - 1));
  return {Item(sequence)};
}

Items sequence_insert(Call& call, Scope& /*scope*/, const Items& inputs) {
  Values sequence = as_sequence(input_at(inputs, 0));
  const int64_t place = place_in(call, sequence, optional_tensor(inputs, 2), std::ssize(sequence));
  sequence.insert(sequence.begin() + place, as_tensor(input_at(inputs, 1)));
  return {Item(sequence)};
}

Items sequence_length(Call& call, Scope& /*scope*/, const Items& inputs) {
  const int64_t length = std::ssize(as_sequence(input_at(inputs, 0)));
  return {ops::reshape(ops::sizes(call.graph(), {length}), {})};
}

Items split_to_sequence(Call& call, Scope& /*scope*/, const Items& inputs) {
  const Value x = as_tensor(input_at(inputs, 0));
  const std::optional<Value> split = optional_tensor(inputs, 1);
  const int axis = to_axis(call.integer("axis", 0), x.rank());
  const bool keeps_axis = call.flag("keepdims", true) || split;
  Values parts;
  Index start = 0;
  for (const Index& size : part_sizes(call, x.dim(axis), split)) {
    const Value part = ops::slice(x, axis, start, size);
    parts.push_back(keeps_axis ? part : spell::squeeze(part, {axis}));
    start = start + size;
  }
  call.graph().require(is_equal(start, x.dim(axis)), "its split does not add up to the axis");
  return {Item(parts)};
}

}  // namespace burnish::onnx::convert
