#include "frontend/onnx/scope.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/onnx/convert_own.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/order.h"
#include "frontend/onnx/structure.h"
#include "support/text.h"

namespace burnish::onnx {

Value as_tensor(const Item& item) {
  if (const auto* value = std::get_if<Value>(&item)) return *value;
  if (std::holds_alternative<Values>(item)) throw unsupported("a sequence in place of a tensor");
  throw invalid("a tensor is missing");
}

Values as_tensors(std::span<const Item> items) {
  Values values;
  for (const Item& item : items) values.push_back(as_tensor(item));
  return values;
}

Values as_sequence(const Item& item) {
  if (const auto* values = std::get_if<Values>(&item)) return *values;
  throw invalid("it needs a sequence");
}

Scope Scope::child(Graph& graph, Known& known) {
  Scope scope(conversion_, graph, known, opset_);
  scope.parameters_ = parameters_;
  scope.outer_ = this;
  return scope;
}

Scope Scope::within(spell::Nested& inside) {
  Scope scope = child(inside.graph(), inside.known());
  scope.nested_ = &inside;
  return scope;
}

Items Scope::run(const ModelGraph& body, const Items& arguments) {
  return run(body, arguments, names_of(body.outputs));
}

Items Scope::run(const ModelGraph& body, const Items& arguments,
                 const std::vector<std::string>& wanted) {
  if (arguments.size() != body.inputs.size())
    throw invalid(fmt::format("it gives {} to a graph that takes {}",
                              count_of(std::ssize(arguments), "input"), body.inputs.size()));
  Scope scope = child(graph_, known_);
  scope.body_ = &body;
  for (size_t i = 0; i < arguments.size(); ++i)
    scope.items_.emplace(body.inputs[i].name, arguments[i]);
  for (const ModelNode* node : order_nodes(body, wanted))
    at_place(fmt::format("{} node {}", printable(node->op), quote(node->name)),
             [&] { scope.convert(*node); });
  Items results;
  for (const std::string& name : wanted) results.push_back(scope.find(name));
  return results;
}

Item Scope::find(const std::string& name) {
  if (name.empty()) return {};
  if (const auto found = items_.find(name); found != items_.end()) return found->second;
  return items_.emplace(name, find_elsewhere(name)).first->second;
}

Item Scope::find_elsewhere(const std::string& name) {
  if (left_out_.contains(name)) throw unsupported(left_out_.at(name));
  if (body_ && body_->initializers.contains(name))
    return at_place("initializer " + quote(name),
                    [&] { return graph_.add_constant(unpack(body_->initializers.at(name))); });
  ensure(outer_ != nullptr, "every name that is read is defined");
  Item item = outer_->find(name);
  if (!nested_) return item;
  if (auto* value = std::get_if<Value>(&item)) *value = nested_->bring(*value);
  if (auto* values = std::get_if<Values>(&item))
    for (Value& value : *values) value = nested_->bring(value);
  return item;
}

void Scope::convert(const ModelNode& node) {
  conversion_.steps.count_step();
  Items inputs;
  for (const std::string& name : node.inputs) inputs.push_back(find(name));
  graph_.set_origin(node.name);
  const Items outputs = results_of(with_references_resolved(node), inputs);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (i < outputs.size())
      items_.emplace(node.outputs[i], outputs[i]);
    else
      left_out_.emplace(node.outputs[i], fmt::format("output {} of {} node {}", i + 1,
                                                     printable(node.op), quote(node.name)));
  }
}

ModelNode Scope::with_references_resolved(const ModelNode& node) const {
  ModelNode resolved = node;
  if (!parameters_) return resolved;
  for (const auto& [name, attribute] : node.attributes) {
    const auto* reference = std::get_if<AttributeReference>(&attribute);
    if (!reference) continue;
    if (const auto given = parameters_->find(reference->name); given != parameters_->end())
      resolved.attributes.at(name) = given->second;
    else
      resolved.attributes.erase(name);
  }
  return resolved;
}

Items Scope::results_of(const ModelNode& node, const Items& inputs) {
  const OwnConverters& own = conversion_.model.own;
  if (const auto found = own.find(node.op); found != own.end())
    return convert_own(found->second, node, inputs, graph_);
  const auto& functions = conversion_.model.functions;
  if (const auto found = functions.find(node.op); found != functions.end())
    return call_function(found->second, node, inputs);

  // A structural converter takes its inputs as items, and its Call has only the attributes.
  const StructuralConverter structural = find_structural_converter(node.op);
  std::vector<std::optional<Value>> tensors;
  if (!structural)
    for (const Item& item : inputs)
      tensors.push_back(is_absent(item) ? std::nullopt : std::optional(as_tensor(item)));
  Call call(node, std::move(tensors), opset_, graph_, known_);
  Items results;
  if (structural)
    results = structural(call, *this, inputs);
  else
    for (const Value value : find_converter(node.op)(call)) results.emplace_back(value);
  call.check_all_read();
  return results;
}

Items Scope::call_function(const ModelFunction& function, const ModelNode& node, Items arguments) {
  const ModelGraph& body = function.body;
  if (arguments.size() > body.inputs.size() || node.outputs.size() > body.outputs.size())
    throw invalid("it has more inputs or outputs than its function");
  check_opset(function.opset);
  Attributes parameters = node.attributes;
  parameters.insert(function.defaults.begin(), function.defaults.end());
  for (const auto& [name, attribute] : parameters)
    if (std::holds_alternative<Subgraph>(attribute))
      throw unsupported("a graph as the attribute of a function");
  Scope scope(conversion_, graph_, known_, function.opset);
  scope.parameters_ = &parameters;
  arguments.resize(body.inputs.size());
  std::vector<std::string> wanted;
  for (size_t i = 0; i < node.outputs.size(); ++i)
    wanted.push_back(node.outputs[i].empty() ? "" : body.outputs[i].name);
  return scope.run(body, arguments, wanted);
}

}  // namespace burnish::onnx
