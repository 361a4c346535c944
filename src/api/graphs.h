// From the tensors that a user made to the nodes of a graph.
#pragma once

#include "api/array.h"
#include "frontend/own_parts.h"

namespace burnish::api {

// What messages call a model that has no file.
inline constexpr std::string_view own_model_name = "the tensor expressions";

// A model of its own. Dimensions of one name are one dimension.
OwnParts own_model(const Arrays& inputs, const Arrays& outputs);

// `define` is given a node's inputs while its model is loaded, perhaps more than once.
OwnConverter own_converter(std::function<Arrays(const Arrays&, const OwnAttributes&)> define);

}  // namespace burnish::api
