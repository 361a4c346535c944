#include <cmath>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/detection.h"
#include "frontend/spell/statistics.h"
#include "frontend/tflite/convert.h"
#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/reshape.h"
#include "ops/slice.h"

namespace burnish::tflite::convert {
namespace {

// A custom operator's options are all floats.
int64_t whole_option(Call& call, std::string_view name, float otherwise) {
  const float value = call.real(name, otherwise);
  return Call::checked_size(name, std::abs(value) < 0x1p40F ? static_cast<int64_t>(value) : 0, 1);
}

// Both hold (y, x, height, width) of a centre and a size. The result is [n, 4] of corners.
Value decode_boxes(Call& call, Value codes, Value anchors) {
  const auto pair = [&](int first, std::string_view rows, std::string_view columns) {
    const std::vector scales{call.required<float>(rows), call.required<float>(columns)};
    return ops::slice(codes, 1, first, 2) /
           call.graph().add_constant(Tensor::of(DType::f32, {2}, scales));
  };
  const Value sizes = ops::slice(anchors, 1, 2, 2);
  const Value centres = pair(0, "y_scale", "x_scale") * sizes + ops::slice(anchors, 1, 0, 2);
  const Value halves = spell::unary(Fn::exp, pair(2, "h_scale", "w_scale")) * sizes * 0.5;
  return ops::concat({centres - halves, centres + halves}, 1);
}

// Each box stands for its best class, and boxes of any classes suppress each other.
spell::Detections detect_at_once(Value boxes, Value scores, const spell::Suppression& how,
                                 Known& known) {
  const auto best = [&](Reducer reducer) {
    return spell::squeeze(spell::reduce(scores, reducer, {1}), {1});
  };
  const Value top = best(Reducer::max), kept = spell::best_boxes(boxes, top, how, known);
  const auto chosen = [&](Value all) {
    return spell::unsqueeze(spell::with_size(ops::gather(all, kept, 0), 0, how.most), {0});
  };
  return {chosen(boxes), chosen(top), chosen(ops::cast(best(Reducer::first_max), DType::f32)),
          ops::reshape(spell::count(top, kept.dim(0)), {1})};
}

}  // namespace

// The inputs are codes [1, n, 4 or more], scores [1, n, classes] that may start with one for the
// background, and anchors [n, 4].
Items detections(Call& call) {
  for (const size_t i : {0, 1}) spell::need_rank(call.input(i), 3, 3, "a tensor of 3 dimensions");
  spell::need_rank(call.input(2), 2, 2, "a matrix of anchors");
  const Value boxes = decode_boxes(call, spell::squeeze(call.input(0), {0}), call.input(2));
  const Value given = spell::squeeze(call.input(1), {0});
  call.graph().require(is_equal(given.dim(0), boxes.dim(0)), "it needs scores for each box");
  const int64_t classes = whole_option(call, "num_classes", 0),
                total = whole_option(call, "max_detections", 0);
  const Value scores = ops::slice(given, 1, given.dim(1) - classes, classes);
  if (whole_option(call, "max_classes_per_detection", 1) > 1)
    throw unsupported("more than one class for a detection");

  // A score that equals the threshold passes.
  const float below_least = std::nextafter(call.required<float>("nms_score_threshold"), -INFINITY);
  spell::Suppression how{whole_option(call, "detections_per_class", 100),
                         spell::number(scores, call.required<float>("nms_iou_threshold")),
                         spell::number(scores, below_least)};
  const bool is_by_class = call.real("use_regular_nms", 0) != 0;
  if (!is_by_class) how.most = total;
  const spell::Detections found =
      is_by_class ? spell::detect(spell::unsqueeze(boxes, {0, 2}), spell::unsqueeze(scores, {0}),
                                  how, total, call.known())
                  : detect_at_once(boxes, scores, how, call.known());
  return {found.boxes, found.classes, found.scores, ops::cast(found.counts, DType::f32)};
}

}  // namespace burnish::tflite::convert
