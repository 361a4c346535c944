// Recognises the files that Burnish reads, and those that people take for one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/path.h"

namespace burnish {

enum class Format : uint8_t { onnx, graph_def, saved_model, tflite };

constexpr std::string_view freezing_cure =
    "export a SavedModel, or freeze the graph with "
    "tf.compat.v1.graph_util.convert_variables_to_constants";

bool is_mxnet_graph(std::string_view contents);
// Whether it is the folder, the prefix or a data file of one of TensorFlow's.
bool is_checkpoint(const Path& path);

// `named` is the value of --model-format. Throws a UserError that says what the file is, if its
// bytes show that it is something else.
Format recognize_format(std::string_view contents, const std::optional<std::string>& named);

}  // namespace burnish
