#include "passes/vta/rescale.h"

#include <algorithm>

#include "passes/vta/round_weights.h"
#include "target/traffic.h"

namespace burnish::vta {
namespace {

using OperandKind = ops::PackedLayer::Step::Operand;

// The other half of int32 is left for rounding.
constexpr double largest_total = 0x1p30;
constexpr int longest_shift = 23;
constexpr double largest_byte = -INT8_MIN;

int64_t nearest_within(double x, double low, double high) {
  return static_cast<int64_t>(std::clamp(std::floor(x + 0.5), low, high));
}

// A convolution's are [out, in, taps], and a matrix's [in, out].
class FloatWeights {
 public:
  explicit FloatWeights(const Layer& layer)
      : outputs(std::ssize(layer.gains)),
        taps(layer.window[0].taps * layer.window[1].taps),
        inputs(layer.weights ? layer.weights->size() / outputs / taps : 0),
        elements_(layer.weights ? layer.weights->elements<float>() : std::span<float>()),
        form_(layer.form) {}

  // Those of one output, as [in, taps].
  std::vector<double> of(int64_t out) const {
    std::vector<double> own(inputs * taps);
    for (int64_t i = 0; i < inputs * taps; ++i)
      own[i] = elements_[form_ == Form::image ? out * inputs * taps + i : i * outputs + out];
    return own;
  }

  const int64_t outputs, taps, inputs;

 private:
  std::span<const float> elements_;
  Form form_;
};

class Rescaler {
 public:
  Rescaler(const Layer& layer, const std::map<ValueId, double>& scales, const Config& config)
      : layer_(layer), scales_(scales), config_(config), weights_(layer), steps_(layer.steps) {
    op_.label = layer.label;
    op_.pool = layer.pool;
    op_.window = layer.window;
  }

  IntegerLayer run(const ValueRange& result) && {
    const ValueRange clip = take_last_clips();
    const bool keeps_bytes = layer_.pool == Reducer::max;
    const double scale = keeps_bytes ? step_of_source(0) : choose_units(scale_for(result));
    if (!keeps_bytes) add_arithmetic();
    for (const auto& [fn, bound, end] :
         {std::tuple(Fn::max, clip.low, INT8_MIN), std::tuple(Fn::min, clip.high, INT8_MAX)})
      if (const int64_t byte = nearest_within(bound / scale, INT8_MIN, INT8_MAX);
          byte != end || !keeps_bytes)
        op_.steps.push_back({fn, OperandKind::immediate, byte});
    return {op_, pack_weights(), pack_table(), scale};
  }

 private:
  // What one step of the source's bytes is worth in a channel's total, before any weight.
  double step_of_source(int64_t channel) const {
    return scales_.at(layer_.source) * layer_.gains[channel];
  }

  // Those that are alike in all channels can wait until after the shift, and join its saturation.
  ValueRange take_last_clips() {
    ValueRange clip;
    while (!steps_.empty() && steps_.back().fn != Fn::add) {
      const auto [least, most] = std::ranges::minmax(steps_.back().numbers);
      if (least != most) break;
      (steps_.back().fn == Fn::max ? clip.low : clip.high) = std::clamp(most, clip.low, clip.high);
      steps_.pop_back();
    }
    return clip;
  }

  double finest_unit(int64_t channel) const {
    ValueRange extremes{0, 0};
    double reach = layer_.pool ? static_cast<double>(weights_.taps) : 0;
    for (const double weight : weights_.of(channel)) {
      extremes = {std::min(extremes.low, weight), std::max(extremes.high, weight)};
      reach += std::abs(weight);
    }
    reach *= largest_byte * step_of_source(channel);
    for (const auto& [fn, numbers, shortcut] : steps_) {
      const double number = numbers[channel];
      if (fn == Fn::add)
        reach += std::abs(number) * (shortcut ? largest_byte * scales_.at(*shortcut) : 1);
      else
        reach = std::max(reach, fn == Fn::max ? number : -number);
    }
    return std::max(scale_for(extremes) * step_of_source(channel), reach / largest_total);
  }

  // Returns the result's scale, which is coarser than `wanted` only if a shift would be negative.
  double choose_units(double wanted) {
    for (int64_t channel = 0; channel < weights_.outputs; ++channel)
      units_.push_back(finest_unit(channel));
    const double scale = std::max(wanted, std::ranges::max(units_));
    for (double& unit : units_) {
      const int shift = std::min(std::ilogb(scale / unit), longest_shift);
      shifts_.push_back(shift);
      unit = std::ldexp(scale, -shift);
    }
    return scale;
  }

  // Half of the result's step makes the shift round. It goes in with the first bias, and each
  // bound after that is raised by as much.
  void add_arithmetic() {
    const auto is_bias = [](const Layer::Step& step) {
      return step.fn == Fn::add && !step.shortcut;
    };
    if (std::ranges::none_of(steps_, is_bias))
      steps_.push_back({Fn::add, PerChannel(weights_.outputs)});
    if (layer_.pool)
      add_step(Fn::mul, OperandKind::table,
               [&](int64_t c) { return step_of_source(c) / units_[c]; });

    bool has_half = false;
    for (const Layer::Step& step : steps_) {
      const bool takes_half = step.fn == Fn::add ? is_bias(step) && !has_half : has_half;
      has_half = has_half || takes_half;
      const double step_scale = step.shortcut ? scales_.at(*step.shortcut) : 1;
      add_step(step.fn, step.shortcut ? OperandKind::shortcut : OperandKind::table, [&](int64_t c) {
        return step.numbers[c] * step_scale / units_[c] +
               (takes_half ? std::floor(std::ldexp(0.5, shifts_[c])) : 0);
      });
    }
    add_step(Fn::shift_right, OperandKind::table, [&](int64_t c) { return shifts_[c]; });
  }

  void add_step(Fn fn, OperandKind operand, const std::function<double(int64_t)>& number_of) {
    op_.steps.push_back({fn, operand, std::ssize(rows_)});
    std::vector<int32_t>& row = rows_.emplace_back();
    for (int64_t channel = 0; channel < weights_.outputs; ++channel)
      row.push_back(static_cast<int32_t>(nearest_within(number_of(channel), INT32_MIN, INT32_MAX)));
  }

  // The channels that fill up the last blocks have zeros, here and in the table.
  Tensor pack_weights() const {
    const int64_t block = config_.block(), blocks_in = divide_up(weights_.inputs, block);
    const Tensor packed(DType::i8, {divide_up(weights_.outputs, block), blocks_in,
                                    layer_.window[0].taps, layer_.window[1].taps, block, block});
    const std::span bytes = packed.elements<int8_t>();
    for (int64_t out = 0; layer_.weights && out < weights_.outputs; ++out) {
      std::vector<double> steps = weights_.of(out);
      for (double& weight : steps) weight *= step_of_source(out) / units_[out];
      steps = round_weights(steps, weights_.taps);
      for (int64_t in = 0; in < weights_.inputs; ++in) {
        for (int64_t tap = 0; tap < weights_.taps; ++tap) {
          const int64_t entry = (out / block * blocks_in + in / block) * weights_.taps + tap;
          bytes[(entry * block + out % block) * block + in % block] = static_cast<int8_t>(
              nearest_within(steps[in * weights_.taps + tap], INT8_MIN, INT8_MAX));
        }
      }
    }
    return packed;
  }

  Tensor pack_table() const {
    const int64_t block = config_.block(), batch = config_.batch(), rows = std::ssize(rows_);
    const Tensor packed(DType::i32, {divide_up(weights_.outputs, block), rows, batch, block});
    const std::span numbers = packed.elements<int32_t>();
    for (int64_t out = 0; out < weights_.outputs; ++out)
      for (int64_t row = 0; row < rows; ++row)
        for (int64_t image = 0; image < batch; ++image)
          numbers[((out / block * rows + row) * batch + image) * block + out % block] =
              rows_[row][out];
    return packed;
  }

  const Layer& layer_;
  const std::map<ValueId, double>& scales_;
  const Config& config_;
  const FloatWeights weights_;
  std::vector<Layer::Step> steps_;
  ops::PackedLayer op_;
  PerChannel units_;  // What 1 in an accumulator is worth.
  std::vector<int> shifts_;
  std::vector<std::vector<int32_t>> rows_;
};

}  // namespace

double scale_for(const ValueRange& range) {
  return std::max({range.high / INT8_MAX, range.low / INT8_MIN, least_scale});
}

IntegerLayer to_integers(const Layer& layer, const std::map<ValueId, double>& scales,
                         const ValueRange& result, const Config& config) {
  return Rescaler(layer, scales, config).run(result);
}

}  // namespace burnish::vta
