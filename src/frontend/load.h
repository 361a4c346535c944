// From what the user names to a graph.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace burnish {

// By input name. A dimension of 0 or less stays dynamic.
using InputShapes = std::map<std::string, std::vector<int64_t>>;

// Reads the value of --input-shapes: "data:[1,3,224,224] mask:[1,128]".
InputShapes parse_input_shapes(std::string_view text);

struct ModelSource {
  std::string model;  // A path, "zoo:NAME" or "op:KIND,key=value,...".
  std::optional<std::string> format;
  InputShapes input_shapes;
  std::vector<std::string> output_names;  // None: the model's own.
};

// Throws a UserError that names the file and the node.
Graph load_model(const ModelSource& source);

}  // namespace burnish
