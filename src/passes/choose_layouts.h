#pragma once

#include <map>
#include <optional>
#include <vector>

#include "graph/graph.h"
#include "target/target.h"

namespace burnish {

// How the channels of an image lie, when a vector of them is side by side.
enum class Channels : uint8_t {
  narrow,  // In planes, with one vector at each place.
  wide,    // In planes, with two.
  last,    // With all of them at each place.
};

Layout blocked_layout(const TensorType& type, Channels channels, const Target& target,
                      std::optional<Halo> halo = std::nullopt);

// Whether a convolution has a window, and a vector of channels to read at each of its taps.
bool may_use_winograd(const TensorType& weights, const Target& target);

// Where a value lies if it is stored: inside the frame of its `owner`, which is often itself.
struct Placement {
  // Works out the last three fields. With no `channels`, the frame is row-major.
  void lay_out(const TensorType& frame, std::optional<Channels> channels, const Target& target);

  ValueId owner;
  Indices origin;            // In the frame.
  std::optional<Halo> halo;  // Of the frame.
  // The value is there as soon as its node's inputs are, so the node needs no kernel.
  bool is_view = false;

  Index frame_bytes;
  Index offset;  // In elements.
  Layout layout;
};

struct PlacedGraph {
  Graph graph;
  std::vector<Placement> placements;  // For each value.
  // The nodes, by their first outputs, that read their first input from a copy in this layout.
  std::map<ValueId, Layout> conversions;
  // A GPU has no halos, and a launch costs it more than a test or a division does.
  bool is_for_gpu = false;
};

// Blocks the channels of the values around convolutions, and turns concatenation, slicing and
// padding into addressing. The model's inputs and outputs stay dense. Adds a copy where one value
// would have to be in two places.
PlacedGraph choose_layouts(Graph graph, const Target& target);

}  // namespace burnish
