#include "frontend/onnx/call.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/spell/axes.h"
#include "ops/elementwise.h"
#include "ops/reshape.h"
#include "support/elements.h"
#include "support/text.h"

namespace burnish::onnx {
namespace {

// These keep index arithmetic far from overflow.
constexpr int64_t largest_size = int64_t{1} << 24;
constexpr int64_t far = int64_t{1} << 40;

constexpr int64_t longest_list = int64_t{1} << 16;

bool is_short(Value value) { return always_at_most(value.type().size(), longest_list); }

void check_length(Value list, std::string_view what) {
  spell::need_constant(list.type().size(), fmt::format("the length of {}", what));
  if (!is_short(list)) throw invalid(fmt::format("{} has too many elements", what));
}

void check_range(std::string_view name, int64_t value, int64_t least) {
  if (value < least || value > largest_size)
    throw invalid(fmt::format("its attribute {} holds {}, which is not from {} to {}", quote(name),
                              value, least, largest_size));
}

}  // namespace

Call::Call(const ModelNode& node, std::vector<std::optional<Value>> inputs, int64_t opset,
           Graph& graph, Known& known)
    : node_(node), inputs_(std::move(inputs)), opset_(opset), graph_(graph), known_(known) {}

Value Call::input(size_t position) {
  if (const std::optional<Value> value = optional_input(position)) return *value;
  throw invalid(fmt::format("it lacks its input {}", position + 1));
}

std::optional<Value> Call::optional_input(size_t position) {
  inputs_read_.insert(position);
  return position < inputs_.size() ? inputs_[position] : std::nullopt;
}

Values Call::inputs() {
  Values values{input(0)};
  while (values.size() < inputs_.size()) values.push_back(input(values.size()));
  return values;
}

int64_t Call::integer(std::string_view name, std::optional<int64_t> otherwise) {
  if (const auto* value = attribute<int64_t>(name)) return std::clamp(*value, -far, far);
  if (otherwise) return *otherwise;
  throw invalid(fmt::format("it lacks the attribute {}", quote(name)));
}

int64_t Call::positive(std::string_view name, std::optional<int64_t> otherwise) {
  const int64_t value = integer(name, otherwise);
  check_range(name, value, 1);
  return value;
}

bool Call::flag(std::string_view name, bool otherwise) {
  return integer(name, otherwise ? 1 : 0) != 0;
}

float Call::real(std::string_view name, float otherwise) {
  const auto* value = attribute<float>(name);
  return value ? *value : otherwise;
}

std::vector<int64_t> Call::sizes(std::string_view name, size_t count, int64_t least) {
  const auto* given = attribute<std::vector<int64_t>>(name);
  std::vector<int64_t> values = given && !given->empty() ? *given : std::vector(count, least);
  if (values.size() != count)
    throw invalid(fmt::format("its attribute {} is {}, and should have {}", quote(name),
                              format_shape(values),
                              count_of(static_cast<int64_t>(count), "number")));
  for (const int64_t value : values) check_range(name, value, least);
  return values;
}

void Call::ignore(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) find(name);
}

Indices Call::indices(Value value, std::string_view what, Interval bounds) {
  if (!is_integer(value.dtype()))
    throw invalid(fmt::format("{} must be integers, not {}", what, to_string(value.dtype())));
  check_length(value, what);
  return spell::integers_of(value, known_, bounds, what);
}

Shape Call::shape(Value value, std::string_view what) {
  Shape sizes = indices(value, what, spell::any_size);
  spell::require_room(graph_, sizes);
  return sizes;
}

Values Call::floats(Value value) {
  check_length(value, "a list");
  Values elements = spell::elements_of(ops::cast(value, DType::f32));
  for (Value& element : elements)
    if (const std::optional<Tensor> known = known_.tensor(element))
      element = graph_.add_constant(*known);
  return elements;
}

std::optional<Indices> Call::indices_if_known(Value value) {
  return is_short(value) ? known_.integers(value) : std::nullopt;
}

std::optional<double> Call::scalar(Value value) {
  const std::optional<Tensor> tensor =
      value.type().size() == 1 ? known_.tensor(value) : std::nullopt;
  return tensor ? std::optional(load_element(*tensor, 0)) : std::nullopt;
}

std::optional<Indices> Call::list(std::string_view name, size_t position, int64_t since,
                                  Interval bounds) {
  if (opset_ >= since) {
    const std::optional<Value> value = optional_input(position);
    return value ? std::optional(indices(*value, fmt::format("its {}", name), bounds))
                 : std::nullopt;
  }
  const auto* values = attribute<std::vector<int64_t>>(name);
  if (!values) return std::nullopt;
  Indices result;
  for (const int64_t value : *values) result.emplace_back(std::clamp(value, -far, far));
  return result;
}

std::optional<Value> Call::varying_list(size_t position, int64_t since) {
  const std::optional<Value> value = opset_ >= since ? optional_input(position) : std::nullopt;
  if (!value || value->type().size() == 0 || !is_integer(value->dtype())) return std::nullopt;
  const std::optional<Indices> known = indices_if_known(*value);
  if (known && to_sizes(*known)) return std::nullopt;
  return ops::reshape(ops::cast(*value, DType::i64), {value->type().size()});
}

void Call::check_all_read() const {
  for (const auto& [name, value] : node_.attributes)
    if (!attributes_read_.contains(name))
      throw unsupported(fmt::format("in opset {}, its attribute {}", opset_, quote(name)));
  for (size_t i = 0; i < inputs_.size(); ++i)
    if (inputs_[i] && !inputs_read_.contains(i))
      throw unsupported(fmt::format("in opset {}, its input {}", opset_, i + 1));
}

const Attribute* Call::find(std::string_view name) {
  const auto found = node_.attributes.find(name);
  if (found == node_.attributes.end()) return nullptr;
  attributes_read_.insert(found->first);
  return &found->second;
}

UserError Call::bad_attribute(std::string_view name) {
  return invalid(fmt::format("its attribute {} has the wrong type", quote(name)));
}

UserError Call::unknown_choice(std::string_view name, std::string_view text) {
  return unsupported(fmt::format("{} {}", name, quote(text)));
}

UserError invalid(std::string cause) {
  return UserError({.cause = std::move(cause), .cure = "check the model and its input shapes"});
}

UserError unsupported(std::string_view what) {
  return UserError(
      {.cause = fmt::format("{} is not supported", what), .cure = "export the model without it"});
}

int to_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank)
    throw invalid(fmt::format("a tensor of {} has no axis {}", count_of(rank, "dimension"), axis));
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::vector<int> to_axes(const Indices& axes, int rank) {
  std::vector<int> result;
  for (const Index& given : axes) {
    const int axis = to_axis(spell::need_constant(given, "an axis"), rank);
    if (std::ranges::count(result, axis) > 0)
      throw invalid(fmt::format("it names axis {} twice", axis));
    result.push_back(axis);
  }
  return result;
}

}  // namespace burnish::onnx
