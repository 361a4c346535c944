// Looks back from a node, for the rewrites of a model.
#pragma once

#include "frontend/tensorflow/model.h"

namespace burnish::tensorflow {

// The tensors in `cuts` are given from outside, so no pattern may reach past them.
struct Matcher {
  const Model& model;
  const Endpoints& cuts;

  // A copy of the node that makes an input, through any identities, if it is of this kind.
  std::optional<ModelNode> source(const ModelNode& node, size_t position,
                                  Converter kind = nullptr) const;

  // The elements of an input that is a short constant, or else none.
  std::vector<double> constant(const ModelNode& node, size_t position) const;
};

}  // namespace burnish::tensorflow
