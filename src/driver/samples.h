// The arrays of --calibration-data, as one set of inputs after another.
#pragma once

#include <vector>

#include "graph/graph.h"
#include "support/path.h"

namespace burnish {

using Sample = std::vector<Tensor>;  // In the order of the graph's inputs.

// Each array has its input's name, and holds the samples along its first axis: one more than the
// input has, or the input's own batch. Throws a UserError that names the file.
std::vector<Sample> read_samples(const Path& path, const Graph& graph);

}  // namespace burnish
