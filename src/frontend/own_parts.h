// What a user defined in code: a whole model, or operators for the nodes of an ONNX model.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "graph/graph.h"

namespace burnish {

using OwnAttribute = std::variant<int64_t, double, std::string, std::vector<int64_t>,
                                  std::vector<double>, std::vector<std::string>>;
using OwnAttributes = std::map<std::string, OwnAttribute>;

// Adds what a node computes to the graph, and returns its outputs.
using OwnConverter = std::function<Values(Graph&, const Values& inputs, const OwnAttributes&)>;

// By the name of the nodes' operator, after its domain and a dot. They go before our own.
using OwnConverters = std::map<std::string, OwnConverter>;

struct OwnParts {
  std::function<Graph()> build;  // If set, there is no file, and the model's name is only a label.
  OwnConverters converters;
};

}  // namespace burnish
