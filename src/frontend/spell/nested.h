// Building the graphs that branches and loops run.
#pragma once

#include <functional>

#include "graph/known.h"
#include "ops/subgraph.h"

namespace burnish::spell {

// A graph inside another. The outer one gets no new nodes while this one is built.
class Nested {
 public:
  Nested(const Graph& outer, Known& known) : outer_known_(known), graph_(outer.nested()) {}
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;

  Graph& graph() { return graph_; }
  Known& known() { return known_; }

  // A value of the outer graph, for use in this one. What is known of it there is known here.
  Value bring(Value outer);

  ops::Subgraph finish(const Values& outputs) &&;

 private:
  std::optional<Value> rebuild(Value outer);

  Known& outer_known_;
  Graph graph_;
  Known known_;
  Values captures_;
  std::map<ValueId, Value> brought_;
};

Value truth(Graph& graph, bool holds);  // A scalar constant.
// Whether a condition holds, if that is the same in every run.
std::optional<bool> known_truth(Value condition, Known& known);

// What one iteration of a loop gives.
struct Iteration {
  Values states;
  Values stacked;
  std::optional<Value> goes_on;  // If it is absent, only the count ends the loop.
};

using LoopBody =
    std::function<Iteration(Nested& inside, const Index& number, const Values& states)>;

struct Repetition {
  std::optional<Index> count;  // The most iterations.
  std::optional<Value> starts;
  Values states;
};

// Returns the last states, and then the stacked values, each along a new first axis. A state keeps
// its type and rank, and may change its size. `body` is called again until it is clear which do.
Values repeat(Graph& graph, Known& known, const Repetition& loop, const LoopBody& body);

// x[number] along an axis, which goes.
Value element_at(Value x, int axis, const Index& number);

}  // namespace burnish::spell
