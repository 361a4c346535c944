// Runs a graph again and again, on what it gave the time before.
#pragma once

#include "ops/subgraph.h"

namespace burnish::ops {

struct LoopControl {
  Index count;
  // A symbol of the body, made with its add_symbol, which counts from 0. Its bounds reach `count`.
  Var iteration;
  // The first state is one boolean, and the loop ends early when that is false.
  bool stops_early = false;
};

// Its inputs are the first states and the body's captures.
struct Loop final : Op {
  LoopControl control;
  size_t state_count = 0;
  std::shared_ptr<const Graph> body;
  std::vector<TensorType> results;
  std::vector<Var> symbols;  // The dimensions of the last states that depend on the run.

  explicit Loop(LoopControl control) : control(std::move(control)) {}
  std::string name() const override { return "loop"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::control; }
  std::vector<std::shared_ptr<const Graph>> subgraphs() const override { return {body}; }
  std::vector<Var> binds() const override { return symbols; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
};

// The body's inputs are the states and then its captures. Its outputs are the next states and then
// any others, which are stacked along a new first axis. The results are the last states and the
// stacks.
//
// A dimension of a state may change from one iteration to the next if the body's input has there a
// symbol of the body's own, used for no other dimension. A stacked output's shape uses no such
// symbol, and a loop that stops early stacks nothing: it can grow a state instead.
Values loop(Graph& graph, const LoopControl& control, const Values& states, Subgraph body);

}  // namespace burnish::ops
