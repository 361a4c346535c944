// The operators that run subgraphs, or that take or give sequences and optional values.
#pragma once

#include "frontend/onnx/call.h"
#include "frontend/onnx/scope.h"

namespace burnish::onnx {

using StructuralConverter = Items (*)(Call& call, Scope& scope, const Items& inputs);

// Null for every other operator.
StructuralConverter find_structural_converter(std::string_view op);

// Nothing, if the node has fewer inputs.
Item input_at(const Items& inputs, size_t position);
std::optional<Value> optional_tensor(const Items& inputs, size_t position);

namespace convert {

// convert_attention.cpp
Items flex_attention(Call& call, Scope& scope, const Items& inputs);

// convert_control.cpp
Items branch(Call& call, Scope& scope, const Items& inputs);
Items loop(Call& call, Scope& scope, const Items& inputs);
Items scan(Call& call, Scope& scope, const Items& inputs);

// convert_sequences.cpp
Items concat_from_sequence(Call& call, Scope& scope, const Items& inputs);
Items sequence_at(Call& call, Scope& scope, const Items& inputs);
Items sequence_construct(Call& call, Scope& scope, const Items& inputs);
Items sequence_empty(Call& call, Scope& scope, const Items& inputs);
Items sequence_erase(Call& call, Scope& scope, const Items& inputs);
Items sequence_insert(Call& call, Scope& scope, const Items& inputs);
Items sequence_length(Call& call, Scope& scope, const Items& inputs);
Items split_to_sequence(Call& call, Scope& scope, const Items& inputs);

}  // namespace convert
}  // namespace burnish::onnx
