#include "frontend/spell/detection.h"

#include <fmt/format.h>

#include <cmath>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/nested.h"
#include "frontend/spell/statistics.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/reshape.h"

namespace burnish::spell {

Detections detect(Value boxes, Value scores, const Suppression& per_class, const Index& total,
                  Known& known) {
  Graph& graph = *boxes.graph;
  need_rank(boxes, 4, 4, "boxes of 4 dimensions");
  need_rank(scores, 3, 3, "scores of 3 dimensions");
  const Index batch = scores.dim(0), classes = scores.dim(2), kinds = boxes.dim(2);
  graph.require(is_equal(boxes.dim(0), batch) && is_equal(boxes.dim(1), scores.dim(1)) &&
                    is_equal(boxes.dim(3), 4) && is_less(0, classes) &&
                    (is_equal(kinds, 1) || is_equal(kinds, classes)),
                fmt::format("the boxes {} do not fit the scores {}", to_string(boxes.type()),
                            to_string(scores.type())));
  const Index most = burnish::max(burnish::min(per_class.most, scores.dim(1)), 1);

  const auto one_class = [&](Nested& inside, const Index& i, const Values& /*none*/) {
    const auto part = [&](Value all, const Index& kind) {
      return element_at(element_at(inside.bring(all), 0, burnish::floor_div(i, classes)), 1, kind);
    };
    const Value own_boxes = part(boxes, mod(mod(i, classes), kinds)),
                own_scores = part(scores, mod(i, classes));
    const Value kept =
        best_boxes(order_corners(own_boxes), own_scores, per_class.brought(inside), inside.known());
    return Iteration{.stacked = {with_size(ops::gather(own_scores, kept, 0), 0, most, -INFINITY),
                                 with_size(ops::gather(own_boxes, kept, 0), 0, most)}};
  };
  const Values found = repeat(graph, known, {.count = batch * classes}, one_class);

  const Index slots = classes * most;
  const Value all_scores =
      with_size(ops::reshape(found[0], {batch, slots}), 1, burnish::max(slots, total), -INFINITY);
  const Value best = top_positions(all_scores, total, true),
              top_scores = gather_elements(all_scores, best, 1);
  const Value top_boxes =
      gather_tuples(ops::reshape(found[1], {batch, slots, 4}), unsqueeze(best, {2}), 1);
  const Value labels = ops::cast(best / count(best, most), scores.dtype());
  const Value is_real = less(-INFINITY, top_scores), zero = number(scores, 0);
  return {select(unsqueeze(is_real, {2}), top_boxes, zero), select(is_real, top_scores, zero),
          select(is_real, labels, zero), squeeze(sum(ops::cast(is_real, DType::i32), {1}), {1})};
}

}  // namespace burnish::spell
