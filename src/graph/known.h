// What is known of a value before the model runs, worked out from the tensor expressions.
#pragma once

#include <map>
#include <optional>

#include "graph/graph.h"

namespace burnish {

// The outputs of a node whose inputs hold `inputs`, unless they depend on a symbol.
std::optional<std::vector<Tensor>> evaluate(const Graph& graph, const Node& node,
                                            const std::vector<Tensor>& inputs);

// Answers a front end's questions about the graph that it is building, and remembers the answers.
class Known {
 public:
  // The elements, if they follow from constants alone or from constant dimensions.
  std::optional<Tensor> tensor(Value value);
  // The elements of a small integer tensor, in row-major order, if they follow from constants and
  // dimensions. Constants near the ends of int64, which models use for "to the end", are drawn in
  // to 2^40, so that arithmetic on them cannot overflow.
  std::optional<Indices> integers(Value value);

 private:
  // A value is known as a whole tensor, as one expression of the symbols for each element, or not.
  using Fact = std::variant<std::monostate, Tensor, Exprs>;

  const Fact& find(const Graph& graph, ValueId value);
  void deduce(const Graph& graph, const Node& node);

  std::map<ValueId, Fact> facts_;
};

}  // namespace burnish
