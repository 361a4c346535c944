#include "graph/known.h"

#include <algorithm>

#include "ir/evaluate.h"

namespace burnish {
namespace {

constexpr int64_t most_symbolic_elements = 256;
constexpr int64_t far = int64_t{1} << 40;

Exprs elements_of(const Tensor& tensor) {
  Exprs elements;
  for (int64_t i = 0; i < tensor.size(); ++i) elements.push_back(element_of(tensor, i));
  return elements;
}

bool is_small(const TensorType& type) {
  return to_sizes(type.shape) && type.size().constant() <= most_symbolic_elements;
}

// A reduction of a few symbolic elements, such as the product of a shape, written out.
std::optional<Expr> write_out_reduction(const Expr& x) {
  const auto* total = x.as<Reduced>();
  if (!total) return std::nullopt;
  const Reduction& reduction = *total->reduction;
  const Shape extents = extents_of(reduction.axes);
  Exprs result = identity_of(reduction);
  for (int64_t i = 0; i < product(extents).constant(); ++i) {
    const Indices point = unflatten(i, extents);
    Substitution values;
    for (size_t axis = 0; axis < point.size(); ++axis)
      values.emplace(reduction.axes[axis], point[axis]);
    result = combine(reduction.reducer, result, Rewriter(values)(reduction.sources));
  }
  return result[total->component];
}

// What an int32 was before its cast, if that is an index or a constant. A size that a model holds
// in an int32 is taken to fit, even where its bounds do not show that.
std::optional<Expr> as_wide_size(const Expr& x) {
  if (x.dtype() != DType::i32) return std::nullopt;
  if (x.as<Constant>()) return cast(DType::i64, x);
  const auto* apply = x.as<Apply>();
  if (!apply || apply->fn != Fn::cast || !apply->arguments[0].as<IndexValue>()) return std::nullopt;
  return apply->arguments[0];
}

// TensorFlow computes shapes in int32, and only int64 arithmetic stays an index.
std::optional<Expr> compute_sizes_wide(const Expr& x) {
  const auto* apply = x.as<Apply>();
  if (!apply || apply->fn == Fn::cast || apply->fn == Fn::bitcast) return std::nullopt;
  Exprs arguments;
  for (const Expr& argument : apply->arguments) {
    const std::optional<Expr> wide = as_wide_size(argument);
    if (!wide) return std::nullopt;
    arguments.push_back(*wide);
  }
  const Expr result = call(apply->fn, std::move(arguments));
  return result.as<Apply>() ? std::nullopt : std::optional(cast(x.dtype(), result));
}

Expr work_out(const Expr& element) {
  return Rewriter(compute_sizes_wide)(Rewriter(write_out_reduction)(element));
}

bool mentions_symbols(const Exprs& elements) {
  bool found = false;
  for (const Expr& element : elements)
    for_each_var(element, [&](const Var& var) { found = found || !var.atom()->extent; });
  return found;
}

// The node as a stage over new buffers, which `memory` receives: those of the inputs, filled.
Stage stage_of(const Graph& graph, const Node& node, const std::vector<Tensor>& inputs,
               Memory& memory) {
  std::vector<Operand> operands;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorType& type = graph.type(node.inputs[i]);
    const Buffer buffer("input", type.dtype, type.shape);
    memory.emplace(buffer, inputs[i]);
    operands.push_back({type, [buffer](const Indices& at) { return load(buffer, at); }});
  }
  const Shape& shape = graph.type(node.outputs[0]).shape;
  Stage stage{make_axes(shape)};
  const Indices at = to_indices(stage.axes);
  for (const Expr& element : node.op->compute(at, operands))
    stage.writes.push_back({Buffer("output", element.dtype(), shape), at, element});
  return stage;
}

}  // namespace

std::optional<std::vector<Tensor>> evaluate(const Graph& graph, const Node& node,
                                            const std::vector<Tensor>& inputs) {
  const auto sizes = to_sizes(graph.type(node.outputs.at(0)).shape);
  if (!sizes || !is_expressed(node.op->pattern())) return std::nullopt;
  Memory memory;
  const Stage stage = stage_of(graph, node, inputs, memory);
  if (mentions_symbols(values_of(stage.writes))) return std::nullopt;
  std::vector<Tensor> outputs;
  for (const Write& write : stage.writes)
    memory.emplace(write.buffer, outputs.emplace_back(write.buffer.dtype(), *sizes));
  evaluate(stage, memory);
  return outputs;
}

std::optional<Tensor> Known::tensor(Value value) {
  const auto* known = std::get_if<Tensor>(&find(*value.graph, value.id));
  return known ? std::optional(*known) : std::nullopt;
}

std::optional<Indices> Known::integers(Value value) {
  const Fact& fact = find(*value.graph, value.id);
  if (is_float(value.dtype()) || std::holds_alternative<std::monostate>(fact)) return std::nullopt;
  const auto* whole = std::get_if<Tensor>(&fact);
  Indices result;
  for (const Expr& element : whole ? elements_of(*whole) : std::get<Exprs>(fact)) {
    const Expr wide = as_wide_size(element).value_or(cast(DType::i64, element));
    if (const auto* known = wide.as<Constant>())
      result.emplace_back(std::clamp(known->value.integer, -far, far));
    else if (const std::optional<Index> index = as_index(wide))
      result.push_back(*index);
    else
      return std::nullopt;
  }
  return result;
}

const Known::Fact& Known::find(const Graph& graph, ValueId value) {
  // Without recursion: a chain of nodes may be as long as the model.
  std::vector<ValueId> wanted{value};
  while (!wanted.empty()) {
    const ValueId next = wanted.back();
    const Node* node = graph.producer(next);
    const size_t waiting = wanted.size();
    if (!node) {
      facts_.emplace(next, graph.constant(next) ? Fact(*graph.constant(next)) : Fact());
    } else if (!facts_.contains(next)) {
      for (const ValueId input : node->inputs)
        if (!facts_.contains(input)) wanted.push_back(input);
      if (wanted.size() == waiting) deduce(graph, *node);
    }
    if (wanted.size() == waiting) wanted.pop_back();
  }
  return facts_.at(value);
}

void Known::deduce(const Graph& graph, const Node& node) {
  for (const ValueId output : node.outputs) facts_.emplace(output, Fact());
  if (!is_expressed(node.op->pattern())) return;
  std::vector<Tensor> tensors;
  for (const ValueId input : node.inputs) {
    if (std::holds_alternative<std::monostate>(facts_.at(input))) return;
    if (const auto* tensor = std::get_if<Tensor>(&facts_.at(input))) tensors.push_back(*tensor);
  }
  if (tensors.size() == node.inputs.size()) {
    if (const auto outputs = evaluate(graph, node, tensors)) {
      for (size_t i = 0; i < outputs->size(); ++i) facts_.at(node.outputs[i]) = (*outputs)[i];
      return;
    }
  }

  const TensorType& type = graph.type(node.outputs[0]);
  if (node.outputs.size() != 1 || !is_small(type)) return;
  std::vector<Operand> operands;
  for (const ValueId input : node.inputs) {
    const TensorType& from = graph.type(input);
    if (!is_small(from)) return;
    const auto* whole = std::get_if<Tensor>(&facts_.at(input));
    const Exprs elements = whole ? elements_of(*whole) : std::get<Exprs>(facts_.at(input));
    operands.push_back({from, [elements, &from](const Indices& at) {
                          return elements.empty() ? constant(from.dtype, 0.0)
                                                  : choose(flatten(at, from.shape), elements);
                        }});
  }
  Exprs elements;
  for (int64_t i = 0; i < type.size().constant(); ++i)
    elements.push_back(work_out(node.op->compute(unflatten(i, type.shape), operands)[0]));
  if (!std::ranges::all_of(elements, [](const Expr& x) { return x.as<Constant>() != nullptr; })) {
    facts_.at(node.output()) = elements;
    return;
  }
  const Tensor tensor(type.dtype, *to_sizes(type.shape));
  for (int64_t i = 0; i < tensor.size(); ++i)
    set_element(tensor, i, elements[i].as<Constant>()->value);
  facts_.at(node.output()) = tensor;
}

}  // namespace burnish
