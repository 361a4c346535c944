// What Winograd's and Strassen's algorithms share. Both cut a contraction's rows into tiles, and
// get each tile's results from fewer products of sums of the operands, one for each "point".
#pragma once

#include "schedule/cpu/contraction.h"

namespace burnish::cpu {

// Whether all the rows share constant weights, and a transform can read a vector of channels.
bool is_transformable(const Contraction& form, int64_t lanes);

struct TransformedStages {
  Stage weights;  // [point, column, channel], from the constants alone.
  Stage inputs;   // [point, tile, channel], over the axes (tile, channel).
  Stage results;  // The kernel's own writes, over the axes (tile, column), from `products`.
  // [point, tile, column]: for each point, the matrix product of the inputs and the weights.
  Buffer products;
  // Over the axis (tile) and a row in it: a reduction that the inputs and the results read.
  std::optional<Stage> row_scales;
};

// A stage over (first, second) that writes each value to its point of a new buffer.
Stage write_points(const std::string& name, const Var& first, const Var& second,
                   const Exprs& values);

// The same for the weights, in the order in which the given ones lie.
Stage write_weights(const Var& column, const Var& channel, const Exprs& values);

// The writes of `stage` for the one `total` at `places`, if those exist.
Writes writes_at(const Stage& stage, const Substitution& places, const Expr& total);

struct TransformedSizes {
  Index tiles;
  int64_t points, channels, vectors;  // The channels that fill a lane together count as one.
  // For one tile: to transform a vector of channels, and to transform and write one of columns.
  double input_cycles, result_cycles;
  double work_share;
};

// `knobs` are the algorithm's own, to which each choice adds those of the loops.
void list_transformed(const TransformedSizes& sizes, const Knobs& knobs, const Target& target,
                      std::vector<Choice>& choices);

// The one packing is that of the weights.
ScheduledLoops apply_transformed(const TransformedStages& stages, const Knobs& knobs,
                                 const Target& target);

}  // namespace burnish::cpu
