#include "frontend/tflite/translate.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/quantization.h"
#include "frontend/tensorflow/convert.h"
#include "frontend/tflite/convert.h"
#include "frontend/tflite/flexbuffer.h"
#include "frontend/tflite/schema.h"
#include "support/text.h"

namespace burnish::tflite {
namespace {

using tensorflow::Attributes;
using tensorflow::Call;
using tensorflow::Converter;
using tensorflow::ElementType;
using tensorflow::Endpoint;
using tensorflow::Endpoints;
using tensorflow::Items;

constexpr std::string_view activations = "NONE RELU RELU_N1_TO_1 RELU6 TANH SIGN_BIT";

// The terms of a sum are multiplied by this, so that they keep their digits on a common scale.
constexpr double sum_headroom = 1 << 20;

// An average of stored integers is no further than this from exact, so a tie is sure to show as
// one.
constexpr double average_error = 0x1p-21;

const Quantization& quantization_of(Call& call) {
  return call.required<Quantization>("quantization");
}

Items centre(Call& call) {
  return {spell::centre(call.input(0), quantization_of(call)) * call.real("factor", 1)};
}
Items dequantize(Call& call) { return {spell::dequantize(call.input(0), quantization_of(call))}; }
Items quantize(Call& call) {
  return {spell::quantize(call.input(0), quantization_of(call), call.dtype("type"))};
}
Items requantize(Call& call) {
  return {spell::requantize(call.input(0), quantization_of(call), call.dtype("type"))};
}

Quantization scaled_by(double scale) { return {{scale}, {0}}; }

class Translator {
 public:
  Translator(const LiteNode& node, tensorflow::Model& model)
      : node_(node),
        options_(node.stored.table(schema::node::options)),
        result_(node.outputs[0]),
        model_(model) {
    for (const Operand& input : node.inputs)
      if (input.quantization) quantized_.push_back(*input.quantization);
    // With a float result, only the weights are quantised.
    integers_ = node.kind.integers;
    if (integers_ != Integers::as_stored && !is_all_bytes()) integers_ = Integers::as_floats;
  }

  Endpoints run() {
    for (const Operand& input : node_.inputs)
      inputs_.push_back(input.quantization ? widened(input.source, *input.quantization)
                                           : input.source);
    for (const Option& option : node_.kind.options) read(option);
    if (node_.kind.code == custom_code) read_custom_options();
    const Endpoint first = add(node_.kind.converter(), inputs_, attributes_);

    Endpoints outputs;
    for (const TensorInfo& output : node_.outputs) {
      const Endpoint result{first.node, static_cast<int>(outputs.size())};
      outputs.push_back(output.quantization ? narrowed(result, output) : result);
    }
    if (activation_ == "NONE") return outputs;
    Attributes attributes{{"function", activation_}};
    if (result_.quantization) attributes.emplace("quantization", *result_.quantization);
    if (integers_ == Integers::product || integers_ == Integers::sum)
      attributes.emplace("is_saturated", int64_t{1});
    outputs[0] = add(convert::activation, {outputs[0]}, attributes);
    return outputs;
  }

 private:
  bool is_all_bytes() const {
    const std::optional<DType> dtype = result_.declaration.type.dtype;
    return result_.quantization && (dtype == DType::i8 || dtype == DType::u8) &&
           quantized_.size() >= (node_.kind.integers == Integers::average ? 1U : 2U);
  }

  Endpoint add(Converter convert, Endpoints inputs, Attributes attributes) {
    return {model_.add({.name = result_.name,
                        .op = std::string(node_.kind.name),
                        .convert = convert,
                        .inputs = std::move(inputs),
                        .attributes = std::move(attributes)})};
  }

  Endpoint add_step(Converter convert, Endpoint input, const Quantization& how,
                    const ElementType& type = {}) {
    return add(convert, {input}, {{"quantization", how}, {"type", type}});
  }

  double common_scale() const {
    return 2 * std::max(quantized_[0].scales[0], quantized_[1].scales[0]);
  }

  Endpoint widened(Endpoint input, const Quantization& own) {
    switch (integers_) {
      case Integers::as_floats: return add_step(dequantize, input, own);
      case Integers::as_stored: return input;
      case Integers::average: return add_step(dequantize, input, scaled_by(1));
      case Integers::product: return add_step(centre, input, own);
      case Integers::sum: break;
    }
    const Endpoint term =
        add(centre, {input}, {{"quantization", own}, {"factor", float{sum_headroom}}});
    return add_step(requantize, term, scaled_by(own.scales[0] / common_scale()),
                    ElementType::of(DType::i32));
  }

  Endpoint narrowed(Endpoint result, const TensorInfo& output) {
    const ElementType& type = output.declaration.type;
    Quantization how = *output.quantization;
    switch (integers_) {
      case Integers::as_floats: return add_step(quantize, result, how, type);
      case Integers::as_stored: return result;
      case Integers::average: return add_step(quantize, result, scaled_by(1 - average_error), type);
      case Integers::sum: how.scales = {common_scale() / sum_headroom / how.scales[0]}; break;
      case Integers::product: how = {product_scales(how.scales[0]), how.zero_points, -1}; break;
    }
    return add_step(requantize, result, how, type);
  }

  // The weights may have a scale for each channel of the result.
  std::vector<double> product_scales(double result_scale) const {
    const bool are_first = quantized_[0].scales.size() > 1;
    std::vector<double> scales = quantized_[are_first ? 0 : 1].scales;
    for (double& scale : scales)
      scale = quantized_[are_first ? 1 : 0].scales[0] * scale / result_scale;
    return scales;
  }

  std::string word(int field, std::string_view words) const {
    const std::vector<std::string> all = split(words, " ");
    const size_t number = options_.scalar<uint8_t>(field);
    return number < all.size() ? all[number] : std::to_string(number);
  }

  tensorflow::FunctionId subgraph(int field) const {
    const auto number = options_.scalar<uint32_t>(field);
    if (number >= model_.functions.size())
      throw damaged_model("it calls a subgraph that is missing");
    return static_cast<tensorflow::FunctionId>(number);
  }

  void read_custom_options() {
    for (const auto& [name, number] : read_numbers(node_.stored.text(schema::node::custom_options)))
      if (!name.starts_with('_')) attributes_.emplace(name, static_cast<float>(number));
  }

  void read(const Option& option) {
    const auto& [kind, field, name, words] = option;
    const auto keep = [&](tensorflow::Attribute value) {
      attributes_.emplace(option.name, std::move(value));
    };
    const auto size = [&](int number) { return options_.scalar<int32_t>(number, 1); };
    switch (kind) {
      case Option::Kind::integer: return keep(int64_t{options_.scalar<int32_t>(field)});
      case Option::Kind::flag: return keep(int64_t{options_.scalar<uint8_t>(field)});
      case Option::Kind::real: return keep(options_.scalar<float>(field));
      case Option::Kind::list: return keep(options_.vector<int32_t, int64_t>(field));
      case Option::Kind::word: return keep(word(field, words));
      case Option::Kind::window:
        return keep(std::vector<int64_t>{1, size(field + 1), size(field), 1});
      case Option::Kind::volume:
        return keep(std::vector<int64_t>{1, size(field), size(field + 2), size(field + 1), 1});
      case Option::Kind::set: return keep(int64_t{1});
      case Option::Kind::subgraph: return keep(subgraph(field));
      case Option::Kind::fixed: return keep(std::string(words));
      case Option::Kind::result_type:
        return keep(
            node_.outputs[std::min<size_t>(field, node_.outputs.size() - 1)].declaration.type);
      case Option::Kind::activation: activation_ = word(field, activations); return;
      case Option::Kind::operand:
        inputs_.push_back(
            add(tensorflow::convert::constant, {},
                {{"value", StoredTensor(Tensor::of<int32_t>(DType::i32, {},
                                                            {options_.scalar<int32_t>(field)}))}}));
        return;
      // No converter reads it, so it is refused if its node is needed.
      case Option::Kind::unsupported:
        if (options_.scalar<uint8_t>(field) != 0) keep(int64_t{1});
        return;
    }
  }

  const LiteNode& node_;
  Table options_;
  const TensorInfo& result_;
  tensorflow::Model& model_;
  std::vector<Quantization> quantized_;  // Of the inputs that are.
  Integers integers_;
  Endpoints inputs_;
  Attributes attributes_;
  std::string activation_ = "NONE";
};

}  // namespace

Endpoints translate(const LiteNode& node, tensorflow::Model& model) {
  return Translator(node, model).run();
}

}  // namespace burnish::tflite
