#include "passes/widen_groups.h"

#include "graph/known.h"
#include "graph/transform.h"
#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/iota.h"
#include "ops/reshape.h"

namespace burnish {
namespace {

// How many groups to make one.
int64_t choose_merge(int64_t groups, int64_t outputs_each, int64_t lanes) {
  constexpr int64_t most = 6;
  for (int64_t count = 1; count <= std::min(groups, most); ++count)
    if (groups % count == 0 && (count == groups || count * outputs_each % lanes == 0)) return count;
  return 1;
}

// Weights [groups, merged, outputs, 1, rest] on the diagonal of [groups, merged, outputs, merged,
// rest].
Value block_diagonal(Value w, int64_t groups, int64_t merged) {
  const Index outputs = floor_div(w.dim(0), groups * merged),
              rest = floor_div(w.type().size(), w.dim(0));
  const Value number = ops::iota(*w.graph, merged);
  const Value is_own = ops::elementwise(
      Fn::equal, {ops::reshape(number, {merged, 1, 1, 1}), ops::reshape(number, {merged, 1})});
  const Value spread = ops::elementwise(
      Fn::select, {is_own, ops::reshape(w, {groups, merged, outputs, 1, rest}), ops::scalar(w, 0)});
  Shape shape = w.shape();
  shape[1] = shape[1] * merged;
  return w.graph->add_constant(Known().tensor(spread)->reshaped(*to_sizes(shape)));
}

}  // namespace

Graph widen_groups(const Graph& graph, int64_t lanes) {
  return transform(
      graph, [&](const Node& node, const Values& inputs, Graph& result) -> std::optional<Value> {
        const auto* conv = node.as<ops::Conv>();
        // A depthwise convolution already reads whole vectors.
        if (!conv || !result.constant(inputs[1].id) || inputs[1].dim(1) == 1) return std::nullopt;
        const int64_t merged =
            choose_merge(conv->groups, inputs[1].dim(0).constant() / conv->groups, lanes);
        if (merged == 1) return std::nullopt;
        const int64_t groups = conv->groups / merged;
        return ops::conv(inputs[0], block_diagonal(inputs[1], groups, merged), conv->window,
                         groups);
      });
}

}  // namespace burnish
