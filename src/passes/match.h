// What passes ask of a node and its neighbours while they look for a pattern.
#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"

namespace burnish {

class Readers {
 public:
  explicit Readers(const Graph& graph) : graph_(graph), readers_(find_readers(graph)) {}

  // Each node, once for each time that it reads the value.
  const std::vector<const Node*>& operator[](ValueId value) const { return readers_[value]; }
  // Null unless the value is read just once, and is no output.
  const Node* sole(ValueId value) const;

 private:
  const Graph& graph_;
  std::vector<std::vector<const Node*>> readers_;
};

// Of an ops::Elementwise. `node` may be null.
std::optional<Fn> function_of(const Node* node);
// Of the node that made `x`.
std::optional<Fn> function_of(Value x);

}  // namespace burnish
