// Does all arithmetic on float16 and bfloat16 in float32, so that only casts and moves see them.
// A value is rounded where the model casts it, and where it leaves the graph.
#pragma once

#include "graph/graph.h"

namespace burnish {

Graph widen_halves(const Graph& graph);

}  // namespace burnish
