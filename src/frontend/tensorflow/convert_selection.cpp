#include <fmt/format.h>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/detection.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/selection.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/convert.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/reshape.h"
#include "ops/sizes.h"
#include "ops/transpose.h"

namespace burnish::tensorflow::convert {
namespace {

struct Kept {
  Value positions;
  Value scores;
  Value count;
};

// The first versions take the overlap as an attribute, and have no least score.
Kept keep_best(Call& call) {
  const Value boxes = call.input(0), scores = call.input(1);
  spell::need_rank(boxes, 2, 2, "a matrix of boxes");
  spell::need_rank(scores, 1, 1, "a vector of scores");
  call.graph().require(is_equal(boxes.dim(0), scores.dim(0)) && is_equal(boxes.dim(1), 4),
                       fmt::format("the boxes {} do not fit the scores {}", to_string(boxes.type()),
                                   to_string(scores.type())));
  const auto scalar = [&](size_t position) {
    const std::optional<Value> x = call.optional_input(position);
    return x ? std::optional(ops::cast(ops::reshape(*x, {}), scores.dtype())) : std::nullopt;
  };
  const Index most = call.index(2, "its limit", spell::any_size);
  const Value overlap = scalar(3).value_or(spell::number(scores, call.real("iou_threshold", 0.5F)));
  const Value kept = spell::best_boxes(spell::order_corners(boxes), scores,
                                       {most, overlap, scalar(4)}, call.known());
  const Index size = call.flag("pad_to_max_output_size") ? most : kept.dim(0);
  return {spell::with_size(ops::cast(kept, DType::i32), 0, size),
          spell::with_size(ops::gather(scores, kept, 0), 0, size),
          ops::cast(ops::reshape(ops::sizes(call.graph(), {kept.dim(0)}), {}), DType::i32)};
}

}  // namespace

Items suppress(Call& call) { return {keep_best(call).positions}; }

Items suppress_by_class(Call& call) {
  const Value scores = call.input(1);
  spell::need_rank(scores, 3, 3, "scores of 3 dimensions");
  const spell::Suppression how{call.index(2, "its limit for a class", spell::any_size),
                               ops::reshape(call.input(4), {}), ops::reshape(call.input(5), {})};
  const Index limit = call.index(3, "its limit", spell::any_size);
  const Index total = call.flag("pad_per_class") ? min(limit, how.most * scores.dim(2)) : limit;
  const spell::Detections found = spell::detect(call.input(0), scores, how, total, call.known());
  return {call.flag("clip_boxes", true) ? spell::clip(found.boxes, 0, 1) : found.boxes,
          found.scores, found.classes, found.counts};
}

Items suppress_with_count(Call& call) {
  const Kept kept = keep_best(call);
  return {kept.positions, kept.count};
}

Items suppress_with_scores(Call& call) {
  if (call.scalar(call.input(5)) != 0) throw unsupported("soft suppression");
  const Kept kept = keep_best(call);
  return {kept.positions, kept.scores, kept.count};
}

Items top_k(Call& call) {
  call.ignore({"sorted", "is_stable"});  // Sorted is one of the orders allowed.
  const Value x = call.input(0);
  const int last = to_axis(-1, x.rank());
  const Index k = call.index(1, "its k", spell::any_size);
  call.graph().require(is_less(-1, k) && is_less(k, x.dim(last) + 1),
                       fmt::format("its k does not fit {}", to_string(x.type())));
  const Value positions = spell::top_positions(x, k, true);
  return {spell::gather_elements(x, positions, last),
          ops::cast(positions, call.dtype("index_type", DType::i32))};
}

Items unique(Call& call) {
  const Value x = call.input(0);
  spell::need_rank(x, 1, 1, "a vector");
  const DType dtype = call.dtype("out_idx", DType::i32);
  const auto [first, counts, inverse] =
      spell::distinct_rows(spell::unsqueeze(x, {1}), false, call.known());
  return {ops::gather(x, first, 0), ops::cast(inverse, dtype), ops::cast(counts, dtype)};
}

Items where(Call& call) {
  const Value mask = ops::cast(call.input(0), DType::boolean);
  return {ops::transpose(spell::coordinates_where(mask, call.known()), {1, 0})};
}

}  // namespace burnish::tensorflow::convert
