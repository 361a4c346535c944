#include "api/graphs.h"

#include <fmt/format.h>

#include "support/text.h"

namespace burnish::api {
namespace {

class GraphWriter {
 public:
  explicit GraphWriter(Graph& graph) : graph_(graph) { require_stack(); }

  void bind(const ArrayPointer& array, Value value) { values_.emplace(array, value); }

  // Makes an input of the graph.
  void declare(const ArrayPointer& array) {
    const Buffer& buffer = array->buffer;
    if (!std::holds_alternative<Array::Input>(array->source) ||
        std::ranges::count(graph_.inputs(), buffer.name(), &Port::name) > 0)
      throw UserError({.cause = fmt::format("{} is no input, or is the second of its name",
                                            quote(buffer.name())),
                       .cure = "list each tensor that input() made once, with a name of its own"});
    Shape shape;
    for (const Index& size : buffer.shape()) {
      const std::optional<Var> symbol = size.as_var();
      if (symbol && !dimensions_.contains(symbol->name()))
        dimensions_.emplace(symbol->name(), graph_.add_symbol(symbol->name(), size.typical()));
      shape.push_back(symbol ? Index(dimensions_.at(symbol->name())) : size);
    }
    bind(array, graph_.add_input(buffer.name(), {buffer.dtype(), shape}));
  }

  Value write(const ArrayPointer& array) {
    if (const auto found = values_.find(array); found != values_.end()) return found->second;
    if (const auto* tensor = std::get_if<Tensor>(&array->source))
      return values_.emplace(array, graph_.add_constant(*tensor)).first->second;
    const auto* definition = std::get_if<ops::Definition>(&array->source);
    if (!definition)
      throw UserError({.cause = fmt::format("the outputs read {}, which is not among the inputs",
                                            quote(array->buffer.name())),
                       .cure = "compute them from the inputs and from constants alone"});
    Values operands;
    for (const ArrayPointer& operand : array->operands) operands.push_back(write(operand));
    if (names_nodes) graph_.set_origin(definition->name);
    return at_place("tensor " + quote(definition->name), [&] {
      const auto op =
          std::make_shared<const ops::Defined>(*definition, sizes_for(definition->kernel));
      return values_.emplace(array, graph_.add_node(op, operands).at(0)).first->second;
    });
  }

  bool names_nodes = false;

 private:
  Substitution sizes_for(const Kernel& kernel) const {
    Substitution sizes;
    for (const Var& symbol : symbols_of(kernel)) {
      if (graph_.knows(symbol)) continue;
      const auto found = dimensions_.find(symbol.name());
      if (found == dimensions_.end())
        throw UserError(
            {.cause = fmt::format("no input has the dimension {}", quote(symbol.name())),
             .cure = "take sizes from the shapes of the inputs"});
      sizes.emplace(symbol, found->second);
    }
    return sizes;
  }

  Graph& graph_;
  std::map<ArrayPointer, Value> values_;
  std::map<std::string, Var> dimensions_;
};

Graph build_graph(const Arrays& inputs, const Arrays& outputs) {
  if (outputs.empty())
    throw UserError({.cause = "the model has no outputs", .cure = "list one or more"});
  Graph graph;
  GraphWriter writer(graph);
  writer.names_nodes = true;
  for (const ArrayPointer& input : inputs) writer.declare(input);
  for (const ArrayPointer& output : outputs) {
    std::string name = output->buffer.name();
    for (int copy = 2; std::ranges::count(graph.outputs(), name, &Port::name) > 0; ++copy)
      name = fmt::format("{}_{}", output->buffer.name(), copy);
    graph.add_output(name, writer.write(output));
  }
  return graph;
}

}  // namespace

OwnParts own_model(const Arrays& inputs, const Arrays& outputs) {
  build_graph(inputs, outputs);  // So that its faults show now.
  return {.build = [inputs, outputs] { return build_graph(inputs, outputs); }};
}

OwnConverter own_converter(std::function<Arrays(const Arrays&, const OwnAttributes&)> define) {
  return [define = std::move(define)](Graph& graph, const Values& inputs,
                                      const OwnAttributes& attributes) {
    GraphWriter writer(graph);
    Arrays arrays;
    for (const Value& input : inputs) {
      const Buffer buffer(fmt::format("input {}", arrays.size() + 1), input.dtype(), input.shape());
      writer.bind(arrays.emplace_back(std::make_shared<const Array>(Array{buffer})), input);
    }
    Values outputs;
    for (const ArrayPointer& output : define(arrays, attributes))
      outputs.push_back(writer.write(output));
    return outputs;
  };
}

}  // namespace burnish::api
