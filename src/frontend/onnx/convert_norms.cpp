#include <fmt/format.h>

#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/statistics.h"
#include "frontend/spell/windows.h"
#include "ops/elementwise.h"
#include "ops/iota.h"
#include "ops/reshape.h"

namespace burnish::onnx::convert {
namespace {

constexpr int64_t onnx_float = 1;

double epsilon(Call& call) { return call.real("epsilon", 1e-5F); }

// In the type that the statistics are to be computed in.
Value stashed(Call& call, Value x) {
  return ops::cast(x, to_dtype(call.integer("stash_type", onnx_float)));
}

// Times the second input, plus the third.
Value scale_channels(Call& call, Value x) {
  const Value scaled = x * spell::per_channel(call.input(1), x);
  return scaled + spell::per_channel(call.input(2), x);
}

// Before opset 13, the axis splits the tensor into a matrix, whose whole rows are normalised.
std::vector<int> softmax_axes(Call& call) {
  const int rank = call.input(0).rank();
  if (call.opset() >= 13) return {to_axis(call.integer("axis", -1), rank)};
  return spell::axes_between(to_axis(call.integer("axis", 1), rank), rank);
}

}  // namespace

Values batch_norm(Call& call) {
  call.ignore({"momentum", "spatial"});  // The shapes of the parameters tell the latter.
  const Value x = call.input(0);
  const spell::BatchNorm parameters{call.input(1), call.input(2), call.input(3), call.input(4),
                                    epsilon(call)};
  // Networks that standardise their weights, as NFNet does, use training mode for inference too.
  if (call.opset() >= 14 ? call.flag("training_mode") : call.output_count() > 1) {
    spell::need_rank(x, 2, x.rank(), "a batch and channels");
    if (parameters.mean.rank() != 1) throw unsupported("training mode with spatial=0");
    std::vector<int> axes = spell::axes_between(2, x.rank());
    axes.push_back(0);
    return {scale_channels(call, spell::standardize(x, axes, parameters.epsilon).result)};
  }
  return {spell::batch_norm(x, parameters)};
}

Values group_norm(Call& call) {
  const Value x = call.input(0);
  spell::need_rank(x, 2, x.rank(), "a batch and channels");
  const int64_t groups = call.positive("num_groups");
  const int64_t channels = spell::need_constant(x.dim(1), "the number of channels");
  if (channels % groups != 0)
    throw invalid(fmt::format("{} channels do not divide into {} groups", channels, groups));
  Shape grouped = x.shape();
  grouped[1] = channels / groups;
  grouped.insert(grouped.begin() + 1, groups);
  const Value y = ops::cast(spell::standardize(stashed(call, ops::reshape(x, grouped)),
                                               spell::axes_between(2, x.rank() + 1), epsilon(call))
                                .result,
                            x.dtype());
  // The scale and bias were for each group before they were for each channel.
  return {call.opset() < 21 ? ops::reshape(scale_channels(call, y), x.shape())
                            : scale_channels(call, ops::reshape(y, x.shape()))};
}

Values hardmax(Call& call) {
  const Value x = call.input(0);
  const std::vector<int> axes = softmax_axes(call);
  Shape group(x.rank(), 1);
  for (const int axis : axes) group[axis] = x.dim(axis);
  const Value positions = ops::reshape(ops::iota(call.graph(), product(group)), group);
  return {
      ops::cast(spell::equal(positions, spell::reduce(x, Reducer::first_max, axes)), x.dtype())};
}

Values instance_norm(Call& call) {
  const Value x = call.input(0);
  spell::need_image(x);
  return {scale_channels(
      call, spell::standardize(x, spell::axes_between(2, x.rank()), epsilon(call)).result)};
}

Values layer_norm(Call& call) {
  const Value x = call.input(0);
  const int first = to_axis(call.integer("axis", -1), x.rank());
  const auto [y, mean, inverse_deviation] =
      spell::standardize(stashed(call, x), spell::axes_between(first, x.rank()), epsilon(call));
  const Value scaled = ops::cast(y, x.dtype()) * call.input(1);
  const std::optional<Value> bias = call.optional_input(2);
  return {bias ? scaled + *bias : scaled, mean, inverse_deviation};
}

Values local_response_norm(Call& call) {
  const Value x = call.input(0);
  spell::need_image(x);
  const int64_t size = call.positive("size");
  const Value sums = spell::sum_across_channels(x * x, size);
  const double alpha = call.real("alpha", 1e-4F) / static_cast<double>(size);
  return {x * spell::power(sums * alpha + call.real("bias", 1), -call.real("beta", 0.75F))};
}

Values log_softmax(Call& call) { return {spell::log_softmax(call.input(0), softmax_axes(call))}; }

Values lp_norm(Call& call) {
  const Value x = call.input(0), zero = spell::number(x, 0);
  const Value length = spell::norm(x, {to_axis(call.integer("axis", -1), x.rank())},
                                   static_cast<double>(call.positive("p", 2)));
  const Value is_zero = spell::equal(length, zero);
  return {spell::select(is_zero, zero, x / length)};
}

// The second output is that of ONNX Runtime's older name for it, SimplifiedLayerNormalization.
Values rms_norm(Call& call) {
  const Value x = call.input(0), scale = call.input(1);
  const int first = to_axis(call.integer("axis", -1), x.rank());
  const spell::Standardized scaled =
      spell::rescale(stashed(call, x), spell::axes_between(first, x.rank()), epsilon(call));
  return {ops::cast(scaled.result, scale.dtype()) * scale, scaled.inverse_deviation};
}

Values mean_variance_norm(Call& call) {
  const Value x = call.input(0);
  const auto* named = call.attribute<std::vector<int64_t>>("axes");
  std::vector<int> axes = to_axes(named ? to_shape(*named) : Indices{0, 2, 3}, x.rank());
  if (axes.empty()) axes = spell::axes_between(0, x.rank());
  const Value offsets = x - spell::mean(x, axes);
  const Value deviation = spell::unary(Fn::sqrt, spell::mean(offsets * offsets, axes));
  return {offsets / (deviation + call.real("epsilon", 1e-9F))};
}

Values softmax(Call& call) { return {spell::softmax(call.input(0), softmax_axes(call))}; }

}  // namespace burnish::onnx::convert
