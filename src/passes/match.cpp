#include "passes/match.h"

#include "ops/elementwise.h"

namespace burnish {

const Node* Readers::sole(ValueId value) const {
  return readers_[value].size() == 1 && !is_output(graph_, value) ? readers_[value][0] : nullptr;
}

std::optional<Fn> function_of(const Node* node) {
  const auto* op = node ? node->as<ops::Elementwise>() : nullptr;
  return op ? std::optional(op->fn) : std::nullopt;
}

std::optional<Fn> function_of(Value x) { return function_of(x.graph->producer(x.id)); }

}  // namespace burnish
