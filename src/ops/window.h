// A window that slides over the spatial axes of a tensor [batch, channels, spatial...].
//
// It never leaves the tensor. Padding is a `pad` in front, which later becomes a halo.
#pragma once

#include "graph/op.h"

namespace burnish::ops {

struct Window {
  std::vector<int64_t> strides;  // One for each spatial axis.
  std::vector<int64_t> dilations;

  // The shape [batch, channels, places...] of the result.
  Shape slide(const Shape& input, const Shape& size, const Index& channels,
              Requirements& needs) const;
  // The element of `channel` under `tap` when the window is at the place of `at`.
  Indices element(const Indices& at, const Index& channel, std::span<const Index> tap) const;
};

std::string to_string(const Window& window);

}  // namespace burnish::ops
