#include "ops/loop.h"

#include <fmt/format.h>

#include "ir/print.h"

namespace burnish::ops {

std::string Loop::attributes() const {
  return fmt::format("{} < {}{}", control.iteration.name(), to_string(control.count),
                     control.stops_early ? " or until false" : "");
}

std::vector<TensorType> Loop::infer(std::span<const TensorType> in, Requirements& needs) const {
  needs.need(
      is_less(-1, control.count) && is_less(control.count - 1, control.iteration.bounds().high + 1),
      fmt::format("a loop cannot run {} times", to_string(control.count)));
  if (control.stops_early)
    needs.need(boolean(in[0].dtype == DType::boolean) && is_equal(in[0].size(), 1),
               fmt::format("the condition is {}, and must be one bool", to_string(in[0])));
  return results;
}

Values loop(Graph& graph, const LoopControl& control, const Values& states, Subgraph body) {
  Graph& inside = body.graph;
  const size_t count = inside.outputs().size();
  graph.require(boolean(count > 0 && count >= states.size()),
                "a loop's body must give every state again");
  ensure(!control.stops_early || (!states.empty() && count == states.size()),
         "a loop that stops early has a condition, and stacks nothing");

  Loop op(control);
  for (size_t i = 0; i < states.size(); ++i) {
    TensorType type = inside.type(inside.inputs().at(i).value);
    const TensorType &first = states[i].type(), &next = inside.type(inside.outputs()[i].value);
    const std::string problem =
        fmt::format("a loop's state cannot go from {} to {}", to_string(first), to_string(next));
    for (const TensorType* given : {&first, &next})
      graph.require(boolean(given->dtype == type.dtype && given->rank() == type.rank()), problem);
    for (int axis = 0; axis < type.rank(); ++axis) {
      Index& dim = type.shape[axis];
      const bool is_fixed = graph.knows(dim);
      const auto fits = [&](const Index& size) {
        return is_fixed
                   ? is_equal(size, dim)
                   : is_less(dim.bounds().low - 1, size) && is_less(size, dim.bounds().high + 1);
      };
      graph.require(fits(first.dim(axis)), problem);
      inside.require(fits(next.dim(axis)), problem);
      if (is_fixed) continue;
      ensure(dim.as_var().has_value(), "a dimension that changes is a symbol");
      dim = op.symbols.emplace_back(graph.make_symbol("n", dim.bounds(), dim.typical()));
    }
    op.results.push_back(std::move(type));
  }
  for (const Port& output : std::span(inside.outputs()).subspan(states.size())) {
    TensorType type = inside.type(output.value);
    for (const Index& dim : type.shape)
      ensure(graph.knows(dim), "what a loop stacks keeps its shape");
    type.shape.insert(type.shape.begin(), control.count);
    op.results.push_back(std::move(type));
  }
  Values inputs = states;
  inputs.insert(inputs.end(), body.captures.begin(), body.captures.end());
  op.state_count = states.size();
  op.body = std::make_shared<const Graph>(std::move(inside));
  return graph.add_node(std::make_shared<const Loop>(std::move(op)), inputs);
}

}  // namespace burnish::ops
