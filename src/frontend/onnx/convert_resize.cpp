#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontend/onnx/convert.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/resize.h"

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

std::vector<ResizedAxis> by_scales(Value x, const std::vector<int>& axes,
                                   const std::vector<double>& scales) {
  check_length(scales.size(), axes.size(), "scales");
  std::vector<ResizedAxis> result;
  for (const int axis : axes) {
    const auto scale = static_cast<float>(scales[result.size()]);
    result.push_back({axis, spell::scaled_size(x.dim(axis), scale), scale});
  }
  return result;
}

std::vector<ResizedAxis> by_sizes(Value x, const std::vector<int>& axes, const Indices& sizes,
                                  Aspect aspect) {
  check_length(sizes.size(), axes.size(), "sizes");
  std::vector<ResizedAxis> result;
  result.reserve(axes.size());
  for (const int axis : axes) result.push_back({axis, sizes[result.size()]});
  if (aspect == Aspect::stretch) return result;

  const auto real = [](const Index& size) {
    const int64_t known = spell::need_constant(size, "a size whose aspect ratio is kept");
    if (known <= 0) throw invalid("an empty image has no aspect ratio");
    return static_cast<float>(known);
  };
  std::vector<float> ratios;
  ratios.reserve(result.size());
  for (const ResizedAxis& to : result) ratios.push_back(real(to.size) / real(x.dim(to.axis)));
  const float scale =
      aspect == Aspect::not_larger ? std::ranges::min(ratios) : std::ranges::max(ratios);
  for (ResizedAxis& to : result)
    to = {to.axis, std::llround(std::min(scale * real(x.dim(to.axis)), 0x1p40F)), scale};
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
      scales ? by_scales(x, axes, call.reals(*scales, "its scales"))
             : by_sizes(x, axes, call.indices(*sizes, "its sizes"), aspect);
  if (region && how.coordinates == Coordinates::region) {
    // The specification's text and its tests disagree on the size of the result.
    if (scales) throw unsupported("tf_crop_and_resize with scales instead of sizes");
    const std::vector<double> ends = call.reals(*region, "its roi");
    check_length(ends.size(), 2 * steps.size(), "roi");
    for (size_t i = 0; i < steps.size(); ++i) {
      steps[i].region_start = static_cast<float>(ends[i]);
      steps[i].region_end = static_cast<float>(ends[steps.size() + i]);
    }
  }
  for (const ResizedAxis& to : steps) x = spell::resize(x, to, how);
  return {x};
}

// Also Resize in opset 10.
Values upsample(Call& call) {
  Value x = call.input(0);
  const auto* listed = call.opset() < 9 ? call.attribute<std::vector<float>>("scales") : nullptr;
  const std::vector<double> scales = listed ? std::vector<double>(listed->begin(), listed->end())
                                            : call.reals(call.input(1), "its scales");
  spell::Resampling how{interpolation(call), Coordinates::asymmetric};
  for (const ResizedAxis& to : by_scales(x, spell::axes_between(0, x.rank()), scales)) {
    how.rounding = to.scale < 1 ? Rounding::up : Rounding::down;
    x = spell::resize(x, to, how);
  }
  return {x};
}

}  // namespace burnish::onnx::convert
