// Turns a number that the model computes into a symbol, so that later shapes can depend on data.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

// Its one output is empty.
struct Measure final : Op {
  Var symbol;
  std::string meaning;

  Measure(Var symbol, std::string meaning)
      : symbol(std::move(symbol)), meaning(std::move(meaning)) {}
  std::string name() const override { return "measure"; }
  std::string attributes() const override { return symbol.name(); }
  Pattern pattern() const override { return Pattern::control; }
  std::vector<Var> binds() const override { return {symbol}; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
};

// The one element of an integer or boolean tensor. A run in which it is outside `bounds`, which are
// within 2^40 of zero, is refused with a message that starts with `meaning`. Tight bounds make
// better code. Nothing fuses across a measure, and memory whose size uses it is found at run time,
// so prefer what `Known` can tell.
Index measure(Value x, Interval bounds, int64_t typical, std::string meaning);

}  // namespace burnish::ops
