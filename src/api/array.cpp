#include "api/array.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "api/safety.h"
#include "ir/print.h"
#include "support/text.h"
#include "support/thread_stack.h"

namespace burnish::api {
namespace {

constexpr int longest_chain = 1000;

Array define(const std::string& name, const Shape& shape, const Formula& formula) {
  const std::vector<Var> axes = make_axes(shape);
  const Element element = formula(elements_of(to_indices(axes)));
  const Expr value = settled(element);
  Array array{Buffer(name, value.dtype(), shape)};
  Kernel kernel{.outputs = {array.buffer},
                .stages = {{axes, {{array.buffer, to_indices(axes), value}}}}};
  std::vector<Requirement> requirements = check_safety(kernel.stages[0]);

  const std::vector<Load> loads = loads_in({value});
  for (const ArrayPointer& operand : element.reads) {
    if (std::ranges::count(loads, operand->buffer, &Load::buffer) == 0) continue;
    kernel.inputs.push_back({operand->buffer});
    array.operands.push_back(operand);
    array.depth = std::max(array.depth, operand->depth + 1);
  }
  if (array.depth > longest_chain)
    throw UserError({.cause = fmt::format("it ends a chain of over {} tensors", longest_chain),
                     .cure = "write so large a model in ONNX"});
  array.source = ops::Definition{name, std::move(kernel), std::move(requirements)};
  return array;
}

}  // namespace

void require_stack() {
  constexpr size_t least_bytes = 1'000'000;  // A system keeps a few pages of a MiB for itself.
  thread_local const size_t bytes = thread_stack_bytes();
  if (bytes != 0 && bytes < least_bytes)
    throw UserError(
        {.cause = fmt::format("this thread's stack of {} is too small for operators of your own",
                              format_bytes(static_cast<int64_t>(bytes))),
         .cure = "give it 1 MiB or more"});
}

ArrayPointer make_input(const std::string& name, const Elements& extents, DType type) {
  const Shape shape = shape_of(extents);
  for (const Index& size : shape)
    if (!size.is_constant() && !size.as_var())
      throw UserError(
          {.where = "input " + quote(name),
           .cause = fmt::format("{} is neither a number nor a dimension", to_string(size)),
           .cure = "give that axis a dimension of its own"});
  return std::make_shared<const Array>(Array{Buffer(name, type, shape)});
}

ArrayPointer make_constant(DType type, const std::vector<int64_t>& sizes, const void* data) {
  Elements extents;
  for (const int64_t size : sizes) extents.push_back(integer_literal(size));
  const Buffer buffer("constant", type, shape_of(extents));
  if (data == nullptr)
    throw UserError({.cause = "a constant has no data", .cure = "point at its elements"});
  const Tensor tensor(type, sizes);
  std::memcpy(tensor.bytes().data(), data, tensor.bytes().size());
  return std::make_shared<const Array>(Array{buffer, tensor});
}

ArrayPointer compute_array(const std::string& name, const Elements& extents, const Formula& formula,
                           const ScheduleFunction& schedule) {
  require_stack();
  require_identifier(name);
  return at_place("tensor " + quote(name), [&] {
    Array array = define(name, shape_of(extents), formula);
    Kernel& kernel = std::get<ops::Definition>(array.source).kernel;
    if (schedule) kernel.own_schedule = trace_settings(kernel.stages[0], schedule);
    return std::make_shared<const Array>(std::move(array));
  });
}

Element read(const ArrayPointer& array, const Elements& indices) {
  const Buffer& buffer = array->buffer;
  if (indices.size() != buffer.shape().size())
    throw UserError(
        {.cause = fmt::format("{} has the shape {}, and is read with {} {}", quote(buffer.name()),
                              to_string(buffer.shape()), indices.size(),
                              indices.size() == 1 ? "index" : "indices"),
         .cure = "give one index for each axis"});
  Indices at;
  std::vector<std::pair<Var, Expr>> lookups;
  for (const Element& index : indices) {
    if (!is_integer(index.value.dtype()))
      throw UserError({.cause = fmt::format("an index of {} is {}", quote(buffer.name()),
                                            to_string(settled(index).dtype())),
                       .cure = "cast it to an integer"});
    const Expr position = cast(DType::i64, index.value);
    if (!as_index(position))
      lookups.emplace_back(Var::axis("at", buffer.shape()[at.size()]), position);
    at.push_back(as_index(position) ? *as_index(position) : Index(lookups.back().first));
  }
  Expr value = load(buffer, at);
  for (const auto& [var, position] : lookups) value = lookup(var, position, value);
  Elements parts = indices;
  parts.push_back({value, {array}});
  return made_of(value, parts);
}

}  // namespace burnish::api
