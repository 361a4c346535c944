#include "frontend/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "frontend/common/errors.h"
#include "ops/concat.h"
#include "support/console.h"
#include "support/text.h"

namespace burnish {
namespace {

// A guess at the size to choose schedules for: a batch of one, of photographs, volumes or texts.
int64_t typical_size(size_t axis, size_t rank) {
  if (axis == 0 && rank > 1) return 1;
  return rank == 4 ? 224 : (rank > 4 ? 32 : 128);
}

void check_typical(const Graph& graph, const TypicalSizes& typical) {
  std::vector<std::string> names;
  for (const Var& symbol : graph.symbols()) names.push_back(symbol.name());
  for (const auto& [name, sizes] : typical)
    if (std::ranges::find(names, name) == names.end())
      throw UserError({.where = "--typical",
                       .cause = fmt::format("no input has a dynamic dimension {}", quote(name)),
                       .cure = names.empty() ? "every size is fixed, so leave the flag out"
                                             : fmt::format("they have {}", quote_all(names))});
}

void check_given(const std::vector<DeclaredInput>& declared, const InputShapes& given) {
  std::vector<std::string> names;
  for (const DeclaredInput& input : declared) names.push_back(input.name);
  for (const auto& [name, sizes] : given) {
    const auto input = std::ranges::find(declared, name, &DeclaredInput::name);
    if (input == declared.end())
      throw UserError({.where = "--input-shapes",
                       .cause = fmt::format("the model has no input {}", quote(name)),
                       .cure = names.empty() ? "it has no inputs at all"
                                             : fmt::format("it has {}", quote_all(names))});
    if (input->shape && input->shape->size() != sizes.size())
      throw UserError({.where = "--input-shapes",
                       .cause = fmt::format("input {} has {}, and {} has {}", quote(name),
                                            count_of(std::ssize(*input->shape), "dimension"),
                                            format_shape(sizes), sizes.size()),
                       .cure = "give one size for each"});
  }
}

// The declared shape with the given sizes in their places.
std::vector<DeclaredDim> merge(const DeclaredInput& input, const InputShapes& given) {
  const auto found = given.find(input.name);
  if (found == given.end()) {
    if (input.shape) return *input.shape;
    throw UserError({.where = fmt::format("input {}", quote(input.name)),
                     .cause = "the model does not say how many dimensions it has",
                     .cure = "give its shape with --input-shapes"});
  }
  const std::vector<int64_t>& sizes = found->second;
  std::vector<DeclaredDim> dims = input.shape.value_or(std::vector<DeclaredDim>(sizes.size()));
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    dims[axis].size = sizes[axis] > 0 ? std::optional(sizes[axis]) : std::nullopt;
  return dims;
}

}  // namespace

DeclaredShape declare_shape(const std::vector<int64_t>& sizes) {
  std::vector<DeclaredDim> dims;
  for (const int64_t size : sizes) dims.push_back({size >= 0 ? std::optional(size) : std::nullopt});
  return dims;
}

Values add_inputs(Graph& graph, const std::vector<DeclaredInput>& declared,
                  const InputSizes& given) {
  check_given(declared, given.shapes);
  std::vector<std::vector<DeclaredDim>> shapes;
  std::map<std::string, Index> named;  // Fixing a name on one input fixes it on the others.
  for (const DeclaredInput& input : declared)
    for (const DeclaredDim& dim : shapes.emplace_back(merge(input, given.shapes)))
      if (dim.size && !dim.name.empty()) named.emplace(dim.name, *dim.size);

  Values inputs;
  for (size_t i = 0; i < declared.size(); ++i) {
    const DeclaredInput& input = declared[i];
    Shape shape;
    for (const auto& [size, name] : shapes[i]) {
      const auto add_symbol = [&](const std::string& text) {
        const std::string shown = printable(text);
        const auto typical = given.typical.find(shown);
        return graph.add_symbol(
            shown,
            typical == given.typical.end() ? typical_size(shape.size(), shapes[i].size())
                                           : std::ranges::max(typical->second),
            {given.may_be_zero.contains(shown) ? 0 : 1, Graph::largest_dimension});
      };
      if (size) {
        shape.emplace_back(*size);
      } else if (name.empty()) {
        shape.emplace_back(add_symbol(fmt::format("{}_dim{}", input.name, shape.size())));
      } else {
        if (!named.contains(name)) named.emplace(name, add_symbol(name));
        shape.push_back(named.at(name));
      }
    }
    at_place("input " + quote(input.name),
             [&] { inputs.push_back(graph.add_input(input.name, {input.dtype, shape})); });
  }
  check_typical(graph, given.typical);
  return inputs;
}

std::set<std::string> find_optional_dimensions(const Graph& graph) {
  const std::vector<std::vector<const Node*>> readers = find_readers(graph);
  std::map<Var, std::vector<const Node*>> joins;
  std::set<Var> needed;
  for (const Port& input : graph.inputs()) {
    const TensorType& type = graph.type(input.value);
    for (int axis = 0; axis < type.rank(); ++axis) {
      const std::optional<Var> symbol = type.dim(axis).as_var();
      if (!symbol) continue;
      for (const Node* reader : readers[input.value]) {
        if (const auto* join = reader->as<ops::Concat>(); join && join->axis == axis)
          joins[*symbol].push_back(reader);
        else
          needed.insert(*symbol);
      }
    }
  }

  Substitution zeros;
  for (const auto& [symbol, nodes] : joins)
    if (!needed.contains(symbol)) zeros.emplace(symbol, 0);
  const auto stays_filled = [&](const Node* join) {
    return always_at_most(
        1, substitute(graph.type(join->output()).dim(join->as<ops::Concat>()->axis), zeros));
  };
  std::set<std::string> names;
  for (const auto& [symbol, zero] : zeros)
    if (std::ranges::all_of(joins.at(symbol), stays_filled)) names.insert(symbol.name());
  return names;
}

std::string describe_type(std::string_view element_type, const DeclaredShape& shape) {
  if (!shape) return std::string(element_type);
  std::vector<std::string> dims;
  for (const auto& [size, name] : *shape)
    dims.push_back(size ? std::to_string(*size) : (name.empty() ? "?" : name));
  return fmt::format("{}[{}]", element_type, fmt::join(dims, ","));
}

// Many networks run at any size, but others have theirs built in where no shape rule sees it.
void mention_override(const std::string& input, std::string_view element_type,
                      const DeclaredShape& declared, const InputShapes& shapes) {
  const auto agrees = [](const DeclaredDim& dim, int64_t size) {
    return dim.size.value_or(size) == size;
  };
  const auto given = shapes.find(input);
  if (given != shapes.end() && declared && !std::ranges::equal(*declared, given->second, agrees))
    notice(fmt::format("input {} is declared as {}, and --input-shapes makes it {}", quote(input),
                       describe_type(element_type, declared), format_shape(given->second)));
}

void mention_typical_sizes(const Graph& graph, const TypicalSizes& typical) {
  for (const auto& [name, sizes] : typical)
    if (sizes.size() > 1)
      notice(fmt::format("schedules are chosen for {}={}, the largest that --typical names", name,
                         std::ranges::max(sizes)));
  for (const Port& input : graph.inputs()) {
    const TensorType& type = graph.type(input.value);
    const std::optional<Var> batch = type.rank() > 1 ? type.dim(0).as_var() : std::nullopt;
    if (!batch || typical.contains(batch->name()) || type.dim(0).typical() != 1) continue;
    notice(fmt::format("schedules are chosen for {0}=1; name another size with --typical {0}=N",
                       batch->name()));
    return;
  }
}

}  // namespace burnish
