// From an ONNX model to a graph of core operators.
#pragma once

#include "frontend/onnx/model.h"

namespace burnish::onnx {

// Has `own` convert the nodes that it names. A name that fits none is a UserError.
void adopt_operators(Model& model, const OwnConverters& own);

// The dynamic dimensions that `may_be_zero` lacks are at least 1.
Graph import_model(const Model& model, const ModelSource& source,
                   const std::set<std::string>& may_be_zero);

// Tells the user of the sizes that the model fixes and the source's shapes replace.
void mention_overrides(const Model& model, const ModelSource& source);

// With the types that the model declares.
ModelSummary summarize(const Model& model);

}  // namespace burnish::onnx
