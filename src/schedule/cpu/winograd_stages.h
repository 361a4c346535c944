// Rewrites a convolution as the four stages of Winograd's algorithm.
#pragma once

#include "schedule/cpu/contraction.h"
#include "schedule/cpu/minimal_filter.h"

namespace burnish::cpu {

// A contraction whose scalars are read at `place + tap` along one or two axes.
struct Sliding {
  struct Axis {
    Var place;
    Var tap;
  };

  Contraction form;
  Var channel;  // The one reduction axis that does not slide.
  std::vector<Axis> axes;
};

std::optional<Sliding> find_sliding(const Kernel& kernel, int64_t lanes);

// The image is cut into tiles of `filter.results()` places along each sliding axis.
struct WinogradStages {
  Stage weights;   // [point, column, channel], from the constants alone.
  Stage inputs;    // [point, tile, channel], over the axes (tile, channel).
  Stage products;  // [point, tile, column]: a matrix product for each point.
  Stage results;   // The kernel's own writes, over the axes (tile, column).
};

// How many tiles there are along each of the contraction's row axes.
Shape count_tiles(const Sliding& sliding, const std::vector<MinimalFilter>& filters);

WinogradStages rewrite_as_winograd(const Stage& stage, const Sliding& sliding,
                                   const std::vector<MinimalFilter>& filters);

}  // namespace burnish::cpu
