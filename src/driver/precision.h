// `--precision`: the model in narrower numbers, and what that costs.
#pragma once

#include "driver/quantization_errors.h"
#include "frontend/load.h"
#include "target/target.h"

namespace burnish {

// load_model(), in the precision that the source asks for. int8 runs the model on this machine,
// and `errors` run it many times more. VTA has only its own int8.
Graph load_in_precision(const ModelSource& source, const Target& target,
                        QuantizationErrors* errors = nullptr);

}  // namespace burnish
