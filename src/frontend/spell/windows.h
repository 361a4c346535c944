// Convolution and pooling as models know them: with padding, a bias and a divisor.
#pragma once

#include "graph/graph.h"
#include "ops/window.h"

namespace burnish::spell {

// How a window moves over an image. Every member has one entry for each spatial axis.
struct Sliding {
  Shape size;
  ops::Window window;
  Indices before;
  Indices after;

  // The same along both of two axes.
  static Sliding square(int64_t size, int64_t stride, int64_t pad, int64_t dilation = 1);

  // From the first tap to the last, both included.
  Index span(size_t axis) const { return (size[axis] - 1) * window.dilations[axis] + 1; }
  // Shares `total` between the two sides.
  void split_padding(size_t axis, const Index& total, bool odd_one_after);
  // Pads so that the window stops ceil(size / stride) times along each of these spatial sizes.
  void pad_same(const Shape& image, bool odd_one_after);
};

// Whether a pool keeps a last window that sticks out beyond the padding. One that would start
// after the image is never kept for that.
enum class Overhang : uint8_t { drop, keep };

// Weights are [out, in / groups, taps...].
Value conv(Value x, Value weights, std::optional<Value> bias, const Sliding& sliding,
           int64_t groups = 1);

// Weights are [in, out / groups, taps...]. The padding is taken off the result, or added to it
// where it is negative.
Value conv_transpose(Value x, Value weights, std::optional<Value> bias, const Sliding& sliding,
                     int64_t groups);

Value max_pool(Value x, const Sliding& sliding, Overhang overhang = Overhang::drop);
// Where in all of `x`, row-major, each of max_pool's `peaks` first occurs in its window.
Value peak_positions(Value x, Value peaks, const Sliding& sliding, Overhang overhang);
Value sum_pool(Value x, const Sliding& sliding, Overhang overhang);
// Over a window of channels around each, which reaches further up if its size is even.
Value sum_across_channels(Value x, int64_t size);
// The divisor never counts the overhang.
Value average_pool(Value x, const Sliding& sliding, Overhang overhang, bool count_padding);

// Adds [batch, channels * taps, places] into images of the spatial size `image`, each value at the
// pixel that its tap covers when the window is at its place.
Value add_windows(Value columns, const Shape& image, const Sliding& sliding);

}  // namespace burnish::spell
