#include "frontend/onnx/call.h"

#include <fmt/format.h>

#include "frontend/spell/axes.h"
#include "ops/elementwise.h"
#include "ops/reshape.h"
#include "support/text.h"

namespace burnish::onnx {

Call::Call(const ModelNode& node, std::vector<std::optional<Value>> inputs, int64_t opset,
           Graph& graph, Known& known)
    : BasicCall(node.attributes, graph, known),
      node_(node),
      inputs_(std::move(inputs)),
      opset_(opset) {}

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
  for (const int64_t value : *values) result.emplace_back(drawn_in(value));
  return result;
}

std::optional<Value> Call::varying_list(size_t position, int64_t since) {
  const std::optional<Value> value = opset_ >= since ? optional_input(position) : std::nullopt;
  if (!value || value->type().size() == 0 || !is_integer(value->dtype())) return std::nullopt;
  const std::optional<Indices> known = indices_if_known(*value);
  if (known && to_sizes(*known)) return std::nullopt;
  return spell::as_vector(ops::cast(*value, DType::i64));
}

void Call::check_all_read() const {
  for (const auto& [name, value] : node_.attributes)
    if (!was_read(name))
      throw unsupported(fmt::format("in opset {}, its attribute {}", opset_, quote(name)));
  for (size_t i = 0; i < inputs_.size(); ++i)
    if (inputs_[i] && !inputs_read_.contains(i))
      throw unsupported(fmt::format("in opset {}, its input {}", opset_, i + 1));
}

}  // namespace burnish::onnx
