#include <fmt/format.h>

#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/resize.h"
#include "frontend/spell/statistics.h"
#include "ops/elementwise.h"
#include "ops/sizes.h"

namespace burnish::onnx::convert {
namespace {

using spell::Coordinates;
using spell::Interpolation;
using spell::ResizedAxis;
using spell::Rounding;

enum class Aspect : uint8_t { stretch, not_larger, not_smaller };

Interpolation interpolation(Call& call) {
  return call.choice<Interpolation>("mode", {{"nearest", Interpolation::nearest},
                                             {"linear", Interpolation::linear},
                                             {"bilinear", Interpolation::linear},
                                             {"cubic", Interpolation::cubic}});
}

spell::Resampling resampling(Call& call) {
  return {.interpolation = interpolation(call),
          .coordinates =
              call.choice<Coordinates>("coordinate_transformation_mode",
                                       {{"half_pixel", Coordinates::half_pixel},
                                        {"half_pixel_symmetric", Coordinates::half_pixel_symmetric},
                                        {"pytorch_half_pixel", Coordinates::half_pixel_or_first},
                                        {"align_corners", Coordinates::corners},
                                        {"asymmetric", Coordinates::asymmetric},
                                        {"tf_half_pixel_for_nn", Coordinates::half_pixel_unshifted},
                                        {"tf_crop_and_resize", Coordinates::region}}),
          .rounding =
              call.choice<Rounding>("nearest_mode", {{"round_prefer_floor", Rounding::half_down},
                                                     {"round_prefer_ceil", Rounding::half_up},
                                                     {"floor", Rounding::down},
                                                     {"ceil", Rounding::up}}),
          .cubic_a = call.real("cubic_coeff_a", -0.75F),
          .antialias = call.flag("antialias"),
          .exclude_outside = call.flag("exclude_outside"),
          .outside_value = call.real("extrapolation_value", 0)};
}

// Opset 11 had no way to leave an input out but an empty tensor.
std::optional<Value> filled_input(Call& call, size_t position) {
  const std::optional<Value> value = call.optional_input(position);
  return value && value->type().size() != 0 ? value : std::nullopt;
}

void check_length(size_t length, size_t expected, std::string_view name) {
  if (length != expected)
    throw invalid(fmt::format("its {} should be {} numbers, not {}", name, expected, length));
}

std::vector<ResizedAxis> by_scales(Call& call, const std::vector<int>& axes, Value given) {
  const Values scales = call.floats(given);
  check_length(scales.size(), axes.size(), "scales");
  std::vector<ResizedAxis> result;
  for (const int axis : axes) {
    const Value scale = scales[result.size()];
    result.push_back(
        {axis, spell::scaled_size(call.input(0).dim(axis), scale, call.known()), scale});
  }
  return result;
}

std::vector<ResizedAxis> by_sizes(Call& call, const std::vector<int>& axes, Value given,
                                  Aspect aspect) {
  const Indices sizes = call.indices(given, "its sizes", spell::any_size);
  check_length(sizes.size(), axes.size(), "sizes");
  std::vector<ResizedAxis> result;
  result.reserve(axes.size());
  for (const int axis : axes) result.push_back({axis, sizes[result.size()]});
  if (aspect == Aspect::stretch) return result;

  Indices old;
  for (const ResizedAxis& to : result) {
    old.push_back(call.input(0).dim(to.axis));
    call.graph().require(is_less(0, old.back()) && is_less(0, to.size),
                         "an empty image has no aspect ratio");
  }
  const auto real = [&](const Indices& list) {
    return ops::cast(ops::sizes(call.graph(), list), DType::f32);
  };
  const Value scale = spell::reduce(
      real(sizes) / real(old), aspect == Aspect::not_larger ? Reducer::min : Reducer::max, {0});
  const Indices fitted =
      call.indices(ops::cast(real(old) * scale + 0.5, DType::i64), "its sizes", spell::any_size);
  for (size_t i = 0; i < result.size(); ++i)
    result[i] = {axes[i], fitted[i], call.floats(scale)[0]};
  return result;
}

}  // namespace

Values resize(Call& call) {
  if (call.opset() < 11) return upsample(call);
  Value x = call.input(0);
  const spell::Resampling how = resampling(call);
  const auto aspect =
      call.choice<Aspect>("keep_aspect_ratio_policy", {{"stretch", Aspect::stretch},
                                                       {"not_larger", Aspect::not_larger},
                                                       {"not_smaller", Aspect::not_smaller}});
  const auto* named = call.attribute<std::vector<int64_t>>("axes");
  const std::vector<int> axes =
      named ? to_axes(to_shape(*named), x.rank()) : spell::axes_between(0, x.rank());
  const auto region = filled_input(call, 1), scales = filled_input(call, 2);
  const auto sizes = filled_input(call, 3);
  if (scales.has_value() == sizes.has_value()) throw invalid("it needs either scales or sizes");

  std::vector<ResizedAxis> steps =
      scales ? by_scales(call, axes, *scales) : by_sizes(call, axes, *sizes, aspect);
  if (region && how.coordinates == Coordinates::region) {
    // The specification's text and its tests disagree on the size of the result.
    if (scales) throw unsupported("tf_crop_and_resize with scales instead of sizes");
    const Values ends = call.floats(*region);
    check_length(ends.size(), 2 * steps.size(), "roi");
    for (size_t i = 0; i < steps.size(); ++i) steps[i].region = {ends[i], ends[steps.size() + i]};
  }
  for (const ResizedAxis& to : steps) x = spell::resize(x, to, how);
  return {x};
}

// Also Resize in opset 10.
Values upsample(Call& call) {
  Value x = call.input(0);
  const auto* listed = call.opset() < 9 ? call.attribute<std::vector<float>>("scales") : nullptr;
  const Value scales =
      listed ? call.graph().add_constant(Tensor::of(DType::f32, {std::ssize(*listed)}, *listed))
             : call.input(1);
  const spell::Resampling how{interpolation(call), Coordinates::asymmetric, Rounding::outward};
  for (const ResizedAxis& to : by_scales(call, spell::axes_between(0, x.rank()), scales))
    x = spell::resize(x, to, how);
  return {x};
}

}  // namespace burnish::onnx::convert
