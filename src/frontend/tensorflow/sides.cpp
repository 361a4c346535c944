#include "frontend/tensorflow/sides.h"

#include <algorithm>

namespace burnish::tensorflow {

Sides to_sides(const Indices& pairs, int first, int count, int rank) {
  with_length(pairs, size_t{2} * count, "paddings");
  if (first + count > rank) throw invalid("it pads more axes than its input has");
  if (std::ranges::any_of(pairs, [](const Index& x) { return always_at_most(x, -1); }))
    throw invalid("its paddings cannot be negative");
  Sides sides{Indices(rank), Indices(rank)};
  for (int i = 0; i < count; ++i) {
    sides.before[first + i] = pairs[2 * i];
    sides.after[first + i] = pairs[2 * i + 1];
  }
  return sides;
}

Sides read_sides(Call& call, size_t position, int first, int count, int rank) {
  return to_sides(call.indices(call.input(position), "its paddings", spell::any_size), first, count,
                  rank);
}

}  // namespace burnish::tensorflow
