// Settles the shapes of a model's inputs, from what the model declares and what the user gives.
#pragma once

#include "frontend/load.h"

namespace burnish {

struct DeclaredDim {
  std::optional<int64_t> size;
  std::string name;  // Of a dynamic one; may be empty. Equal names mean equal sizes.
};

struct DeclaredInput {
  std::string name;
  DType dtype;
  std::optional<std::vector<DeclaredDim>> shape;  // None if not even the rank is known.
};

// A given size replaces a declared one. What neither fixes becomes a symbol of the graph.
Values add_inputs(Graph& graph, const std::vector<DeclaredInput>& declared,
                  const InputShapes& given);

}  // namespace burnish
