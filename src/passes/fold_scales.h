#pragma once

#include "graph/graph.h"

namespace burnish {

// Moves constant scales and shifts of channels into the weights and bias of the convolution or
// matrix product beside them, before or after. Front ends spell batch norm as `x * scale + shift`,
// so this is batch-norm folding, and it also takes input normalisation and layer scales.
Graph fold_scales(const Graph& graph);

}  // namespace burnish
