// From what the user names to a graph.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "support/path.h"

namespace burnish {

// By input name. A dimension of 0 or less stays dynamic.
using InputShapes = std::map<std::string, std::vector<int64_t>>;

// Reads the value of --input-shapes: "data:[1,3,224,224] mask:[1,128]".
InputShapes parse_input_shapes(std::string_view text);

// By the name of a dynamic dimension.
using TypicalSizes = std::map<std::string, std::vector<int64_t>>;

// Reads the value of --typical: "batch=4 seq=32,128".
TypicalSizes parse_typical_sizes(std::string_view text);

// By input name: the one number that it always holds.
using InputValues = std::map<std::string, double>;

// Reads the value of --input-values: "is_training=false keep_prob=1".
InputValues parse_input_values(std::string_view text);

struct OwnParts;

struct ModelSource {
  std::string model;  // A path, "zoo:NAME" or "op:KIND,key=value,...".
  std::optional<std::string> format;
  InputShapes input_shapes;
  std::vector<std::string> output_names;  // None: the model's own.
  TypicalSizes typical_sizes;
  InputValues input_values;
  std::optional<std::string> signature;
  // For driver/precision.h.
  DType precision = DType::f32;
  std::optional<Path> calibration_data;
  std::shared_ptr<const OwnParts> own;  // What the user defined in code. May be null.
};

// Whether the whole model is made of a user's own operators.
bool is_defined_in_code(const ModelSource& source);

// Whether it is "zoo:..." or "op:...".
bool is_built_in(std::string_view model);

// Whether the path is a folder that holds a TensorFlow SavedModel.
bool is_saved_model(const Path& path);

// Throws a UserError that names the file and the node.
Graph load_model(const ModelSource& source);

// What a model says of itself, which can be shown even if it cannot be compiled.
struct ModelSummary {
  struct Port {
    std::string name;  // Any text, as is all below.
    std::string type;  // "float32[batch,3,224,224]".
  };

  std::string format;  // Such as "ONNX opset 17", "TFLite", "zoo" or "op".
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::map<std::string, int> operators;  // How many nodes have each of the model's own operators.
  std::vector<std::string> unsupported;  // Those of them that Burnish lacks.
  std::optional<std::string> problem;    // Why load_model() would fail, if it would.
};

// Throws a UserError only if the model cannot be read at all.
ModelSummary summarize_model(const ModelSource& source);

}  // namespace burnish
