#include "passes/pipeline.h"

#include <fmt/format.h>

#include "graph/transform.h"
#include "passes/choose_layouts.h"
#include "passes/fold_constants.h"
#include "passes/fold_scales.h"
#include "passes/fold_shuffles.h"
#include "passes/integer_products.h"
#include "passes/merge_common_nodes.h"
#include "passes/merge_products.h"
#include "passes/move_channels.h"
#include "passes/narrow_floats.h"
#include "passes/narrow_integers.h"
#include "passes/respell_attention.h"
#include "passes/sequence.h"
#include "passes/simplify.h"
#include "passes/widen_groups.h"
#include "passes/widen_halves.h"

namespace burnish {

namespace {

void check_pass(std::string_view pass, const Graph& result, const PassObserver& observer) {
  try {
    verify(result);
  } catch (const InternalError& error) {
    throw InternalError(fmt::format("after {}: {}", pass, error.what()));
  }
  if (observer) observer(pass, to_string(result));
}

struct PassRunner {
  Graph& graph;
  const PassObserver& observer;

  void operator()(std::string_view pass, const std::function<Graph(const Graph&)>& function) const {
    graph = function(graph);
    // Passes count readers, and a dead one also keeps its weights in memory.
    graph = remove_dead_nodes(graph);
    check_pass(pass, graph, observer);
  }
};

}  // namespace

Graph simplify_model(Graph graph, const Target& target, const PassObserver& observer) {
  const PassRunner run{graph, observer};
  check_pass("import", graph, observer);
  // Before folding, which then makes float32 weights.
  run("widen-halves", widen_halves);
  run("integer-products", integer_products);
  run("fold-constants", fold_constants);
  // Before simplifying, which would merge its transposes with others.
  run("move-channels", move_channels);
  run("simplify", simplify);
  // After folding, which turns the arithmetic of a batch norm's statistics into two constants.
  run("fold-scales", fold_scales);
  run("fold-shuffles", fold_shuffles);
  // After the scales, since one that folds into weights costs nothing.
  run("respell-attention", [](const Graph& old) { return simplify(respell_attention(old)); });
  run("widen-groups",
      [&](const Graph& old) { return widen_groups(old, target.lanes(DType::f32)); });
  // After the scales: a pad that two convolutions share would hide what comes before it.
  run("merge-common-nodes", merge_common_nodes);
  // After that, so that the products of one value are seen to be so.
  run("merge-products", merge_products);
  return graph;
}

PlacedGraph place_model(Graph graph, const Target& target, const PassObserver& observer) {
  graph.set_precision(precision_for(graph, target));
  graph = simplify_model(std::move(graph), target, observer);
  const PassRunner run{graph, observer};
  run("narrow-integers", [&](const Graph& old) { return narrow_integers(old, target); });
  run("narrow-floats", [&](const Graph& old) { return narrow_floats(old, target); });

  // Nothing simplifies after this, since the copies that it adds must stay.
  PlacedGraph placed = choose_layouts(std::move(graph), target);
  check_pass("choose-layouts", placed.graph, observer);
  return placed;
}

Plan plan_model(const PlacedGraph& placed, const Target& target, const PassObserver& observer) {
  // The passes see a branch or a loop as one node. Its graphs go through them when their turn
  // comes.
  Plan plan = sequence(placed, target, [&](Graph next) {
    next.set_precision(placed.graph.precision());
    return place_model(std::move(next), target, observer);
  });
  if (observer) observer("kernels", to_string(plan));
  return plan;
}

}  // namespace burnish
