#include "passes/fold_constants.h"

#include "graph/known.h"
#include "graph/transform.h"

namespace burnish {
namespace {

// A large tensor that follows from a small one is cheaper to compute than to store and read.
bool is_worth_storing(int64_t elements, int64_t elements_read) {
  return elements <= (1 << 20) || elements <= 4 * elements_read;
}

}  // namespace

Value folded_if_known(Value x) {
  const std::optional<Tensor> tensor = Known().tensor(x);
  return tensor ? x.graph->add_constant(*tensor) : x;
}

Graph fold_constants(const Graph& graph) {
  return transform(
      graph, [&](const Node& node, const Values& inputs, Graph& result) -> std::optional<Value> {
        if (node.outputs.size() != 1 || !is_expressed(node.op->pattern())) return std::nullopt;
        const TensorType& type = graph.type(node.output());
        const auto sizes = to_sizes(type.shape);
        if (!sizes) return std::nullopt;
        if (type.size() == 0) return result.add_constant(Tensor(type.dtype, *sizes));

        std::vector<Tensor> tensors;
        int64_t elements_read = 0;
        for (const Value& input : inputs) {
          const Tensor* tensor = result.constant(input.id);
          if (!tensor) return std::nullopt;
          tensors.push_back(*tensor);
          elements_read += tensor->size();
        }
        if (!is_worth_storing(type.size().constant(), elements_read)) return std::nullopt;
        const auto outputs = evaluate(graph, node, tensors);
        return outputs ? std::optional(result.add_constant(outputs->at(0))) : std::nullopt;
      });
}

}  // namespace burnish
