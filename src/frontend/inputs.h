// Settles the shapes of a model's inputs, from what the model declares and what the user gives.
#pragma once

#include "frontend/load.h"

namespace burnish {

struct DeclaredDim {
  std::optional<int64_t> size;
  std::string name;  // Of a dynamic one; may be empty. Equal names mean equal sizes.
};

using DeclaredShape =
    std::optional<std::vector<DeclaredDim>>;  // None if not even the rank is known.

// A negative size is dynamic.
DeclaredShape declare_shape(const std::vector<int64_t>& sizes);

struct DeclaredInput {
  std::string name;
  DType dtype;
  DeclaredShape shape;
};

struct InputSizes {
  InputShapes shapes;
  TypicalSizes typical;
  std::set<std::string> may_be_zero;  // Dynamic dimensions. The others are at least 1.
};

// A given size replaces a declared one. What neither fixes becomes a symbol of the graph.
Values add_inputs(Graph& graph, const std::vector<DeclaredInput>& declared,
                  const InputSizes& given);

// The dynamic dimensions that only ever add to a concatenation, as the length of a key-value cache
// does. At 0 they leave no computed tensor empty.
std::set<std::string> find_optional_dimensions(const Graph& graph);

// "float32[batch,?,3]".
std::string describe_type(std::string_view element_type, const DeclaredShape& shape);

// Tells the user if the model fixes sizes of this input that `shapes` replace.
void mention_override(const std::string& input, std::string_view element_type,
                      const DeclaredShape& declared, const InputShapes& shapes);

// Tells the user of a batch whose size they left us to guess, and of sizes that we leave out.
void mention_typical_sizes(const Graph& graph, const TypicalSizes& typical);

}  // namespace burnish
