#include "passes/make_kernels.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "ir/evaluate.h"
#include "ir/print.h"
#include "passes/moves.h"

namespace burnish {
namespace {

// The 0 of a ReLU or the 6 of a clip is part of a kernel's structure, and is better in its code.
// Any other number may be trained, and must not reach the key of a tuning record.
std::optional<Expr> as_literal(const Tensor* tensor) {
  if (!tensor || !tensor->shape().empty()) return std::nullopt;
  Expr element = element_of(*tensor, 0);
  if (!is_float(element.dtype())) return element;
  const double halves = 2 * element.as<Constant>()->value.real;
  return halves == std::round(halves) ? std::optional(element) : std::nullopt;
}

std::string sizes_text(const Shape& shape) {
  std::vector<std::string> sizes;
  for (const Index& dim : shape)
    if (dim != 1) sizes.push_back(dim.is_constant() || dim.as_var() ? to_string(dim) : "?");
  return sizes.empty() ? "1" : fmt::format("{}", fmt::join(sizes, "x"));
}

class KernelBuilder {
 public:
  KernelBuilder(const PlacedGraph& placed, const std::vector<bool>& is_in_memory)
      : graph_(placed.graph),
        placements_(placed.placements),
        conversions_(placed.conversions),
        is_in_memory_(is_in_memory) {}

  FusedKernel build(const Group& group) && {
    const Node& first = *group.nodes[0];
    if (first.op->pattern() == Pattern::control) return {.control = &first};
    const Shape& shape = graph_.type(first.outputs[0]).shape;
    if (const auto found = conversions_.find(first.outputs[0]); found != conversions_.end())
      convert(first.inputs[0], found->second);
    if (first.op->pattern() == Pattern::sequential)
      write_loops(first);
    else
      write_stage(group, shape);

    result_.name = first.origin;
    result_.description = fmt::format("{} {}", fmt::join(operators_, "+"), sizes_text(shape));
    for (const Stage& stage : result_.kernel.stages)
      if (const auto reduction = reduction_of(stage.writes))
        result_.description += " over " + sizes_text(extents_of(reduction->axes));
    return std::move(result_);
  }

 private:
  // The element of a value at one point of the stage.
  struct Computed {
    Indices at;
    Expr value;
  };

  void convert(ValueId value, const Layout& layout) {
    const Buffer from = input(value), to("x", from.dtype(), from.shape(), layout);
    const std::vector<Var> axes = make_axes(from.shape());
    const Indices at = to_indices(axes);
    result_.conversion = {result_.inputs.size() - 1,
                          "convert " + sizes_text(from.shape()),
                          {{{from}}, {to}, {{axes, {{to, at, load(from, at)}}}}}};
    result_.kernel.inputs.back().buffer = buffers_.at(value) = to;
  }

  void write_loops(const Node& node) {
    std::vector<Buffer> inputs;
    for (const ValueId value : node.inputs) inputs.push_back(input(value));
    for (const ValueId value : node.outputs) add_output(value);
    result_.kernel.loops =
        std::make_shared<const Stmt>(node.op->loops(inputs, result_.kernel.outputs));
    operators_ = {node.op->name()};
  }

  void write_stage(const Group& group, const Shape& shape) {
    Stage stage{make_axes(shape)};
    for (const Node* node : group.nodes) {
      const Indices at = node == group.nodes[0] ? to_indices(stage.axes) : joined_at(*node);
      const Exprs elements = compute(*node, at);
      for (size_t i = 0; i < elements.size(); ++i)
        computed_.emplace(node->outputs[i], Computed{at, elements[i]});
    }
    for (const ValueId value : group.stored)
      stage.writes.push_back(
          {add_output(value), computed_.at(value).at, computed_.at(value).value});
    result_.kernel.stages = {std::move(stage)};
    result_.kernel.own_schedule = group.nodes[0]->op->own_schedule();
  }

  // Which element a node that joined the group makes from those that are computed.
  Indices joined_at(const Node& node) const {
    const auto inside =
        std::ranges::find_if(node.inputs, [&](ValueId input) { return computed_.contains(input); });
    const Indices& at = computed_.at(*inside).at;
    return is_pure_move(node) ? indices_after(graph_, node, at) : at;
  }

  Exprs compute(const Node& node, const Indices& at) {
    std::vector<Operand> operands;
    for (const ValueId input : node.inputs)
      operands.push_back({graph_.type(input),
                          [this, input](const Indices& place) { return element(input, place); }});
    Exprs elements = node.op->compute(at, operands);
    if (std::ranges::count(operators_, node.op->name()) == 0) operators_.push_back(node.op->name());
    return elements;
  }

  Expr element(ValueId value, const Indices& at) {
    if (const auto found = computed_.find(value); found != computed_.end())
      return found->second.value;
    if (const std::optional<Expr> literal = as_literal(graph_.constant(value))) return *literal;
    return is_in_memory_[value] ? load(input(value), at)
                                : compute(*graph_.producer(value), at).at(0);
  }

  const Buffer& input(ValueId value) {
    if (const auto found = buffers_.find(value); found != buffers_.end()) return found->second;
    const TensorType& type = graph_.type(value);
    Placement placement = placements_[value];
    // A halo is the writer's business.
    placement.offset = placement.offset + placement.layout.position(Indices(type.shape.size()));
    placement.layout.halo.reset();
    const bool is_constant = graph_.constant(value) != nullptr;
    const Buffer buffer(is_constant ? "w" : "x", type.dtype, type.shape, placement.layout);
    result_.kernel.inputs.push_back({buffer, is_constant});
    result_.inputs.push_back({placement.owner, placement.offset * size_bytes(type.dtype), value});
    return buffers_.emplace(value, buffer).first->second;
  }

  Buffer add_output(ValueId value) {
    const TensorType& type = graph_.type(value);
    const Placement& placement = placements_[value];
    result_.outputs.push_back({placement.owner, placement.offset * size_bytes(type.dtype), value});
    return result_.kernel.outputs.emplace_back("y", type.dtype, type.shape, placement.layout);
  }

  const Graph& graph_;
  const std::vector<Placement>& placements_;
  const std::map<ValueId, Layout>& conversions_;
  const std::vector<bool>& is_in_memory_;
  std::map<ValueId, Computed> computed_;
  std::map<ValueId, Buffer> buffers_;
  std::vector<std::string> operators_;
  FusedKernel result_;
};

}  // namespace

std::vector<FusedKernel> make_kernels(const PlacedGraph& placed, const std::vector<Group>& groups) {
  std::vector<bool> is_in_memory;
  for (ValueId value = 0; value < placed.graph.value_count(); ++value)
    is_in_memory.push_back(!placed.graph.producer(value) || placed.placements[value].is_view);
  for (const Group& group : groups)
    for (const ValueId value : group.stored) is_in_memory[value] = true;

  std::vector<FusedKernel> kernels;
  for (int group = 0; group < std::ssize(groups); ++group)
    kernels.emplace_back(KernelBuilder(placed, is_in_memory).build(groups[group])).group = group;
  return kernels;
}

}  // namespace burnish
