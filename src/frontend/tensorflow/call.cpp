#include "frontend/tensorflow/call.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "frontend/spell/axes.h"
#include "support/text.h"

namespace burnish::tensorflow {
namespace {

constexpr int64_t most_outputs = int64_t{1} << 16;

// Whatever the operator, these repeat what its inputs show, or are hints to TensorFlow's kernels.
constexpr auto idle_attributes = std::to_array<std::string_view>(
    {"N", "bad_indices_policy", "grad_a", "grad_b", "grad_x", "grad_y", "parallel_iterations",
     "use_cudnn_on_gpu", "validate_indices"});

// A type that decides a result is read by name, and a shape is only ever a promise.
bool is_idle(std::string_view name, const Attribute& attribute) {
  const auto* list = std::get_if<std::vector<int64_t>>(&attribute);
  return (list && list->empty()) || std::holds_alternative<ElementType>(attribute) ||
         std::holds_alternative<DeclaredShape>(attribute) ||
         std::ranges::count(idle_attributes, name) > 0;
}

}  // namespace

Call::Call(const ModelNode& node, Items inputs, std::set<int> wanted, const Site& site)
    : BasicCall(node.attributes, site.graph, site.known),
      node_(node),
      inputs_(std::move(inputs)),
      wanted_(std::move(wanted)),
      site_(site) {}

const Item& Call::item(size_t position) const {
  if (position < inputs_.size()) return inputs_[position];
  throw invalid(fmt::format("it lacks its input {}", position + 1));
}

std::optional<Value> Call::optional_input(size_t position) const {
  if (position >= inputs_.size() || std::holds_alternative<std::monostate>(inputs_[position]))
    return std::nullopt;
  return input(position);
}

Values Call::inputs() const {
  Values values{input(0)};
  while (values.size() < inputs_.size()) values.push_back(input(values.size()));
  return values;
}

Index Call::index(size_t position, std::string_view what, Interval bounds) const {
  const Indices list = indices(input(position), what, bounds);
  if (list.size() != 1) throw invalid(fmt::format("{} should be one number", what));
  return list[0];
}

int Call::axis(size_t position, int rank) const {
  return to_axis(spell::need_constant(index(position, "its axis"), "its axis"), rank);
}

std::vector<int> Call::axes(size_t position, int rank) const {
  std::vector<int> all;
  for (const Index& given : indices(input(position), "its axes"))
    if (const int axis = to_axis(spell::need_constant(given, "an axis"), rank);
        std::ranges::count(all, axis) == 0)
      all.push_back(axis);
  return all;
}

DType Call::dtype(std::string_view name, std::optional<DType> otherwise) {
  return otherwise && !attribute<ElementType>(name) ? *otherwise
                                                    : required<ElementType>(name).need();
}

int64_t Call::count(std::string_view name) {
  const int64_t outputs = positive(name);
  if (outputs > most_outputs) throw unsupported(fmt::format("a node of {} outputs", outputs));
  return outputs;
}

const Function& Call::function(std::string_view name) {
  return site_.conversion.model.function(required<FunctionId>(name));
}

void Call::check_all_read() const {
  for (const auto& [name, attribute] : node_.attributes)
    if (!ignores_attributes_ && !was_read(name) && !is_idle(name, attribute))
      throw unsupported(fmt::format("its attribute {}", quote(name)));
}

}  // namespace burnish::tensorflow
