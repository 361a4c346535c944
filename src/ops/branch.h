// Runs one of two graphs.
#pragma once

#include "ops/subgraph.h"

namespace burnish::ops {

// Its inputs are the condition, the captures of `then` and those of `otherwise`.
struct Branch final : Op {
  std::shared_ptr<const Graph> then;
  std::shared_ptr<const Graph> otherwise;
  std::vector<TensorType> results;
  std::vector<Var> symbols;  // The dimensions of the results that depend on the run.

  std::string name() const override { return "branch"; }
  Pattern pattern() const override { return Pattern::control; }
  std::vector<std::shared_ptr<const Graph>> subgraphs() const override { return {then, otherwise}; }
  std::vector<Var> binds() const override { return symbols; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
};

// The condition is one boolean. The arms' outputs agree in number, type and rank, and may differ in
// size.
Values branch(Value condition, Subgraph then, Subgraph otherwise);

}  // namespace burnish::ops
