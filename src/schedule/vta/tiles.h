// How a kernel is cut to fit VTA's scratchpads.
//
//   virtual_thread t                 each with its own part of every scratchpad
//     for its tiles                  `channels` blocks of `rows` by `columns` totals
//       for chunks                   `depth` blocks of the input's channels
//         load the image and the weights, and multiply
//       run the steps on the ALU, and store
#pragma once

#include "ir/stmt.h"
#include "schedule/vta/structure.h"

namespace burnish::vta {

struct Tiles {
  int64_t rows;
  int64_t columns;
  int64_t channels;
  int64_t depth;
  int64_t threads;
  // Whether a thread's next tile has other channels, and so may keep the image. Otherwise it has
  // other places, and may keep the weights.
  bool keeps_image;
};

// The rows from one that the window reads to the next. Those between are not transferred.
inline int64_t row_step(const Structure& kernel) {
  const Structure::Axis& down = kernel.axes[0];
  return down.taps == 1 && !down.is_padded() ? down.stride : 1;
}

// The rows of the padded image that are transferred for so many of the result's.
template <class Number>
Number rows_read(const Structure& kernel, const Number& rows) {
  return row_step(kernel) > 1 ? rows : kernel.axes[0].reach(rows);
}

// Whether a tile's rows follow one another in DRAM, so that one transfer moves many channels.
bool joins_result_rows(const Structure& kernel, const Tiles& tiles);
bool joins_image_rows(const Structure& kernel, const Tiles& tiles);

// Whether the scratchpads hold them, and the instructions' fields describe them.
bool fits(const Structure& kernel, const Tiles& tiles, const Config& config);

double estimate_cycles(const Structure& kernel, const Tiles& tiles, const Config& config);

Stmt write_loops(const Structure& kernel, const Tiles& tiles);

}  // namespace burnish::vta
