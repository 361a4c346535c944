#include "ops/branch.h"

#include <fmt/format.h>

#include <algorithm>

namespace burnish::ops {

std::vector<TensorType> Branch::infer(std::span<const TensorType> in, Requirements& needs) const {
  needs.need(boolean(in[0].dtype == DType::boolean) && is_equal(in[0].size(), 1),
             fmt::format("the condition is {}, and must be one bool", to_string(in[0])));
  return results;
}

Values branch(Value condition, Subgraph then, Subgraph otherwise) {
  Graph& graph = *condition.graph;
  const size_t count = then.graph.outputs().size();
  graph.require(boolean(count > 0 && count == otherwise.graph.outputs().size()),
                "the two branches must have the same number of outputs");
  Branch op;
  for (size_t i = 0; i < count; ++i) {
    TensorType type = then.graph.type(then.graph.outputs()[i].value);
    const TensorType& other = otherwise.graph.type(otherwise.graph.outputs()[i].value);
    graph.require(boolean(type.dtype == other.dtype && type.rank() == other.rank()),
                  fmt::format("one branch gives {} where the other gives {}", to_string(type),
                              to_string(other)));
    for (int axis = 0; axis < type.rank(); ++axis) {
      Index& dim = type.shape[axis];
      if (dim == other.dim(axis) && graph.knows(dim)) continue;
      const Interval a = dim.bounds(), b = other.dim(axis).bounds();
      const Interval either{std::max<int64_t>(std::min(a.low, b.low), 0), std::max(a.high, b.high)};
      dim = op.symbols.emplace_back(
          graph.make_symbol("n", either, std::max(dim.typical(), other.dim(axis).typical())));
    }
    op.results.push_back(std::move(type));
  }
  Values inputs{condition};
  for (const Subgraph* arm : {&then, &otherwise})
    inputs.insert(inputs.end(), arm->captures.begin(), arm->captures.end());
  op.then = std::make_shared<const Graph>(std::move(then.graph));
  op.otherwise = std::make_shared<const Graph>(std::move(otherwise.graph));
  return graph.add_node(std::make_shared<const Branch>(std::move(op)), inputs);
}

}  // namespace burnish::ops
