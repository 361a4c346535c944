// The converters of the operators that TensorFlow lacks, or gives other inputs.
#pragma once

#include "frontend/tensorflow/call.h"

namespace burnish::tflite::convert {

using tensorflow::Call;
using tensorflow::Items;

// An optional input that is left out.
Items absent(Call& call);

// The attribute "function" names it.
Items activation(Call& call);

Items detections(Call& call);
Items embedding_lookup(Call& call);
Items fully_connected(Call& call);
Items gelu(Call& call);
Items hard_swish(Call& call);
Items l2_normalize(Call& call);
Items prelu(Call& call);
Items reshape(Call& call);
Items update_slice(Call& call);

}  // namespace burnish::tflite::convert
