#include "passes/vta/find_layers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "passes/match.h"
#include "passes/vta/ranges.h"
#include "runtime/vta/isa.h"
#include "support/text.h"

namespace burnish::vta {
namespace {

// With fewer, most of a block would multiply zeros.
constexpr int64_t fewest_channels = 8;

bool are_finite(const Tensor& tensor) {
  return std::ranges::all_of(tensor.elements<float>(), [](float x) { return std::isfinite(x); });
}

bool is_uniform(const PerChannel& numbers) {
  return std::ranges::count(numbers, numbers.front()) == std::ssize(numbers);
}

std::optional<Fn> binary_function(const Node* node) {
  return node && node->inputs.size() == 2 ? function_of(node) : std::nullopt;
}

class LayerFinder {
 public:
  LayerFinder(const Graph& graph, const Config& config) : graph_(graph), config_(config) {}

  Survey run() && {
    for (const Node& node : graph_.nodes()) {
      if (taken_.contains(&node)) continue;
      std::optional<Layer> layer = begin(node);
      if (!layer) continue;
      if (std::optional<Diagnosis> why = find_obstacle(node, *layer)) {
        survey_.refusals.push_back({node.origin, std::move(*why)});
        continue;
      }
      complete(node, *layer);
      survey_.layers.push_back(std::move(*layer));
    }
    return std::move(survey_);
  }

 private:
  struct Scaled {
    ValueId value;
    double gain = 1;
  };

  const TensorType& type(ValueId value) const { return graph_.type(value); }

  int channel_axis(ValueId value, Form form) const {
    return form == Form::image ? 1 : type(value).rank() - 1;
  }

  std::optional<Layer> begin(const Node& node) const {
    if (node.inputs.empty()) return std::nullopt;
    Layer layer{.name = node.origin, .source = node.inputs[0], .result = node.outputs.at(0)};
    const auto* pool = node.as<ops::Pool>();
    const auto* reduce = node.as<ops::Reduce>();
    if (node.as<ops::Product>()) {
      layer.weights = graph_.constant(node.inputs[1]);
      layer.form = node.as<ops::Conv>() ? Form::image : Form::matrix;
      layer.label = node.op->name();
    } else if (pool ||
               (reduce && reduce->axes == std::vector{2, 3} && type(layer.source).rank() == 4)) {
      layer.pool = pool ? pool->reducer : reduce->reducer;
      if (layer.pool != Reducer::max && layer.pool != Reducer::sum) return std::nullopt;
      layer.label = layer.pool == Reducer::max ? "maxpool" : "avgpool";
    } else if (const std::optional<Form> form = form_of_sum(node)) {
      // As a pool of one element, whose first step is the sum.
      layer.pool = Reducer::sum;
      layer.form = *form;
      layer.result = layer.source;
    } else {
      return std::nullopt;
    }
    return layer;
  }

  // If `node` adds two values that are both on the accelerator already.
  std::optional<Form> form_of_sum(const Node& node) const {
    if (binary_function(&node) != Fn::add || type(node.inputs[0]) != type(node.inputs[1]))
      return std::nullopt;
    for (const Form form : {Form::image, Form::matrix})
      if (is_packed(node.inputs[0], form) && is_packed(node.inputs[1], form)) return form;
    return std::nullopt;
  }

  // Also finds the layer's window, and takes in the padding before it.
  std::optional<Diagnosis> find_obstacle(const Node& node, Layer& layer) const {
    const auto because = [](std::string cause, std::string cure = "") {
      return Diagnosis{.cause = std::move(cause), .cure = std::move(cure)};
    };
    const TensorType& source = type(layer.source);
    const auto* conv = node.as<ops::Conv>();
    if (source.dtype != DType::f32)
      return because("it is neither of float32 nor of bytes with constant scales");
    if (!to_sizes(source.shape))
      return because("its sizes are not fixed", "fix them with --input-shapes");
    if (!layer.pool && !(layer.weights && are_finite(*layer.weights) &&
                         (conv || layer.weights->shape().size() == 2)))
      return because("its second operand is not one finite constant");
    if (type(layer.result).size() == 0 || source.size() == 0) return because("it is empty");
    if (conv && conv->groups > 1) return because("its channels are in groups");
    if (layer.form == Form::image && source.rank() > 4)
      return because("its window has over two axes");
    if (const int64_t channels = source.dim(channel_axis(layer.source, layer.form)).constant();
        channels < std::min<int64_t>(fewest_channels, config_.block()))
      return because("it reads only " + count_of(channels, "channel"));

    find_window(node, layer);
    if (!take_padding(layer) && layer.pool == Reducer::max)
      return because("the accelerator pads only with zeros, which its input may be below");
    if (layer.window[0].taps > 1 && std::max(type(layer.source).dim(-1).constant(),
                                             type(layer.result).dim(-1).constant()) > most_size)
      return because(fmt::format("its rows are over {} long", most_size));
    if (!fits_with(layer, 1))
      return because("its smallest tile does not fit the scratchpads", "configure larger ones");
    return std::nullopt;
  }

  // Whether there is room for the smallest tile, which is one entry, with so many steps.
  bool fits_with(const Layer& layer, int64_t steps) const {
    const auto& [down, across] = layer.window;
    const int64_t taps = down.taps * across.taps, area = down.span() * across.span();
    // The total and a shortcut, and in the table a factor, a rounding bias and a shift.
    const int64_t accumulators = 5 + steps + (layer.pool ? area : 0);
    return taps <= config_.depth(Memory::uop) && accumulators <= config_.depth(Memory::acc) &&
           (layer.pool ||
            (area <= config_.depth(Memory::inp) && taps <= config_.depth(Memory::wgt)));
  }

  // An image of one axis is one row.
  void find_window(const Node& node, Layer& layer) const {
    const auto* conv = node.as<ops::Conv>();
    const auto* pool = node.as<ops::Pool>();
    if (!conv && !pool && !node.as<ops::Reduce>()) return;
    const Shape& sizes = pool ? pool->size : type(node.inputs.back()).shape;
    for (int back = 1; back <= type(layer.source).rank() - 2; ++back) {
      ops::Sweep& sweep = layer.window[2 - back];
      sweep.taps = sizes.end()[-back].constant();
      if (!conv && !pool) continue;
      const ops::Window& window = conv ? conv->window : pool->window;
      sweep.stride = window.strides.end()[-back];
      sweep.dilation = window.dilations.end()[-back];
    }
  }

  // False if there is padding that a transfer cannot write, which is then left to the host.
  bool take_padding(Layer& layer) const {
    const Node* node = graph_.producer(layer.source);
    const auto* pad = node && layer.form == Form::image ? node->as<ops::Pad>() : nullptr;
    if (!pad) return true;
    const bool is_as_zeros = pad->fill == 0 || (layer.pool == Reducer::max && pad->fill < 0 &&
                                                ranges_[node->inputs[0]].low >= 0);
    if (pad->mode != ops::PadMode::constant || !is_as_zeros || !to_sizes(pad->before) ||
        pad->before[0] + pad->after[0] + pad->before[1] + pad->after[1] != 0)
      return false;
    std::array window = layer.window;
    for (int back = 1; back <= std::ssize(pad->before) - 2; ++back) {
      ops::Sweep& sweep = window[2 - back];
      sweep.before = pad->before.end()[-back].constant();
      sweep.after = pad->after.end()[-back].constant();
      // Every tile must have an element to transfer.
      if (std::max(sweep.before, sweep.after) > std::min<int64_t>(most_pad, sweep.span() - 1))
        return false;
    }
    layer.window = window;
    layer.source = node->inputs[0];
    return true;
  }

  void complete(const Node& node, Layer& layer) {
    const Scaled source = unscaled(layer.source, layer.form);
    layer.source = source.value;
    packed_.emplace(layer.source, layer.form);
    layer.gains.assign(type(layer.result).dim(channel_axis(layer.result, layer.form)).constant(),
                       source.gain);
    const Node* next = layer.label.empty() ? &node : readers_.sole(layer.result);
    for (; next && take_step(*next, layer); next = readers_.sole(layer.result)) {
      taken_.insert(next);
      layer.result = next->output();
    }
    packed_.emplace(layer.result, layer.form);
  }

  bool take_step(const Node& node, Layer& layer) const {
    const std::optional<Fn> fn = binary_function(&node);
    if (!fn || type(node.output()) != type(layer.result) ||
        !fits_with(layer, std::ssize(layer.steps) + 1))
      return false;
    const bool is_first = node.inputs[0] == layer.result;
    const ValueId other = node.inputs[is_first ? 1 : 0];
    // The largest of some bytes is one of them, and is not rescaled.
    const bool keeps_bytes = layer.pool == Reducer::max;
    const auto add_step = [&](const char* word, Layer::Step step) {
      if (!layer.label.ends_with(word))
        layer.label += (layer.label.empty() ? "" : "+") + std::string(word);
      layer.steps.push_back(std::move(step));
      return true;
    };

    std::optional<PerChannel> numbers = per_channel(other, layer);
    if (!numbers) {
      if (fn != Fn::add || keeps_bytes || type(other) != type(layer.result) ||
          !is_packed(other, layer.form))
        return false;
      const auto [shortcut, gain] = unscaled(other, layer.form);
      return add_step("add", {Fn::add, PerChannel(layer.gains.size(), gain), shortcut});
    }
    if (keeps_bytes && (fn == Fn::add || fn == Fn::sub || !is_uniform(*numbers) ||
                        (fn == Fn::mul && numbers->front() == 0)))
      return false;
    if (is_first && (fn == Fn::sub || fn == Fn::div))
      for (double& number : *numbers) number = fn == Fn::sub ? -number : 1 / number;
    if (fn == Fn::mul || (fn == Fn::div && is_first)) return rescale(layer, *numbers);
    if (fn == Fn::add || (fn == Fn::sub && is_first)) return add_step("bias", {Fn::add, *numbers});
    if (fn != Fn::min && fn != Fn::max) return false;
    const bool is_relu = fn == Fn::max && is_uniform(*numbers) && numbers->front() == 0;
    return add_step(is_relu ? "relu" : "clip", {*fn, *numbers});
  }

  // A factor that is not negative passes through every step, to the sums.
  static bool rescale(Layer& layer, const PerChannel& factors) {
    if (!std::ranges::all_of(factors, [](double x) { return x >= 0 && std::isfinite(x); }))
      return false;
    const auto scale = [&](PerChannel& numbers) {
      std::ranges::transform(numbers, factors, numbers.begin(), std::multiplies());
    };
    scale(layer.gains);
    for (Layer::Step& step : layer.steps) scale(step.numbers);
    return true;
  }

  // If `value` is a constant that varies along no other axis of the layer's result.
  std::optional<PerChannel> per_channel(ValueId value, const Layer& layer) const {
    const Tensor* tensor = graph_.constant(value);
    if (!tensor || !are_finite(*tensor)) return std::nullopt;
    const std::span elements = tensor->elements<float>();
    if (elements.size() == 1) return PerChannel(layer.gains.size(), elements[0]);
    const int from_end = channel_axis(layer.result, layer.form) - type(layer.result).rank();
    if (type(value).rank() < -from_end || type(value).dim(from_end) != tensor->size())
      return std::nullopt;
    return PerChannel(elements.begin(), elements.end());
  }

  // A positive multiple of a value is the same bytes, with another scale.
  Scaled unscaled(ValueId value, Form form) const {
    const Node* node = graph_.producer(value);
    const std::optional<Fn> fn = binary_function(node);
    if (packed_.contains({value, form}) || (fn != Fn::mul && fn != Fn::div) ||
        type(node->inputs[0]) != type(value))
      return {value};
    const ValueRange& factor = ranges_[node->inputs[1]];
    if (factor.low != factor.high || factor.low <= 0 || !factor.is_finite()) return {value};
    const Scaled inner = unscaled(node->inputs[0], form);
    return {inner.value, fn == Fn::mul ? inner.gain * factor.low : inner.gain / factor.low};
  }

  bool is_packed(ValueId value, Form form) const {
    return packed_.contains({unscaled(value, form).value, form});
  }

  const Graph& graph_;
  const Config& config_;
  const Readers readers_{graph_};
  const Ranges ranges_ = deduce_ranges(graph_);
  std::set<const Node*> taken_;                // The steps of the layers so far.
  std::set<std::pair<ValueId, Form>> packed_;  // Their sources and results.
  Survey survey_;
};

}  // namespace

std::vector<ScaledValue> Survey::scaled_values() const {
  std::vector<ScaledValue> values;
  for (const Layer& layer : layers)
    for (const ValueId value : {layer.source, layer.result})
      if (std::ranges::count(values, value, &ScaledValue::id) == 0)
        values.push_back({layer.name, value});
  return values;
}

Survey find_layers(const Graph& graph, const Config& config) {
  return LayerFinder(graph, config).run();
}

}  // namespace burnish::vta
