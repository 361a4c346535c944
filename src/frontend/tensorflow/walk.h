// Walks over a model's nodes. None recurses, since a chain of nodes may be as long as the model.
#pragma once

#include <functional>

#include "frontend/tensorflow/model.h"

namespace burnish::tensorflow {

// What a node or a function needs first: tensors, and the effects of its control inputs.
Endpoints needs_of(const Model& model, const ModelNode& node);
Endpoints needs_of(const Model& model, const Function& function);
// With every control input.
Endpoints all_inputs_of(const ModelNode& node);

// What a walk goes on to from a node.
using Edges = std::function<Endpoints(NodeId)>;

// The nodes that `edges` lead to from `roots`, each after those that it leads to. The walk does not
// pass through `cuts`. A cycle is a UserError, unless it is one of TensorFlow 1's loops.
std::vector<NodeId> walk(const Model& model, const Endpoints& roots, const Endpoints& cuts,
                         const Edges& edges);

// The nodes that compute a function's results from its arguments, in an order in which they can
// run.
std::vector<NodeId> nodes_of(const Model& model, const Function& function);

// Calls `visit` with `main`, and once with each function that it may come to call.
void for_each_function(const Model& model, const Function& main,
                       const std::function<void(const Function&)>& visit);

// The tensor that identities pass on unchanged as this one, unless one of `cuts` comes first.
Endpoint origin_of(const Model& model, Endpoint tensor, const Endpoints& cuts = {});

}  // namespace burnish::tensorflow
