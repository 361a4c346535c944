// The lowest and the highest that a value can be, which decide its scale when it is quantised.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "graph/graph.h"

namespace burnish {

// Keeps the scale of an all-zero tensor a number that can be divided by.
inline constexpr double least_scale = 0x1p-40;

struct ValueRange {
  double low = -INFINITY;
  double high = INFINITY;

  bool is_finite() const { return std::isfinite(low) && std::isfinite(high); }
};

inline ValueRange hull(const ValueRange& a, const ValueRange& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

// A value whose range a layer needs.
struct ScaledValue {
  std::string layer;  // The model's name for it. Any text.
  ValueId id;
};

}  // namespace burnish
