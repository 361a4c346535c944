// The numbers of the fields of TFLite's tables that Burnish reads. Those of the operators' options
// are in operators.cpp.
#pragma once

namespace burnish::tflite::schema {

namespace model {
constexpr int version = 0, operator_codes = 1, subgraphs = 2, buffers = 4, signatures = 7;
}

// Codes once had one byte. The larger of the two fields holds.
namespace operator_code {
constexpr int short_code = 0, custom_name = 1, code = 3;
}

namespace subgraph {
constexpr int tensors = 0, inputs = 1, outputs = 2, nodes = 3;
}

// The signature is the shape with -1 for its dynamic sizes, if it has any.
namespace tensor {
constexpr int shape = 0, type = 1, buffer = 2, name = 3, quantization = 4, is_variable = 5,
              sparsity = 6, shape_signature = 7, external_buffer = 10;
}

namespace quantization {
constexpr int scales = 2, zero_points = 3, other_scheme = 4, axis = 6;
}

// In a file of more than 2 GiB, the data lies behind the tables.
namespace buffer {
constexpr int data = 0, offset = 1, size = 2;
}

namespace node {
constexpr int operator_code = 0, inputs = 1, outputs = 2, options = 4, custom_options = 5;
}

namespace signature {
constexpr int inputs = 0, outputs = 1, name = 2, subgraph = 4;
}

namespace port {
constexpr int name = 0, tensor = 1;
}

}  // namespace burnish::tflite::schema
