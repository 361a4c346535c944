#include "passes/vta/offload.h"

#include <algorithm>

#include "graph/transform.h"
#include "ops/elementwise.h"
#include "ops/pad.h"
#include "ops/quantize.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"
#include "passes/vta/rescale.h"

namespace burnish::vta {
namespace {

// Between a value's own shape and the packed one. A matrix is an image of one row, whose columns
// are its batches of rows, so that one instruction runs over many of them.
class Packer {
 public:
  Packer(const Shape& shape, Form form, const Config& config) : shape_(shape) {
    const Index size = product(shape);
    const bool is_image = form == Form::image;
    const Index channels = is_image ? shape[1] : shape.back(),
                rows = is_image && shape.size() == 4 ? shape[2] : 1,
                columns = is_image ? shape.back() : 1;
    plain_ = {floor_div(size, channels * rows * columns), channels, rows, columns};
    split_ = {ceil_div(plain_[0], config.batch()),
              config.batch(),
              ceil_div(channels, config.block()),
              config.block(),
              rows,
              columns};
    whole_ = {split_[0] * split_[1], split_[2] * split_[3], rows, columns};
    order_ = is_image ? std::vector{0, 2, 4, 5, 1, 3} : std::vector{4, 2, 5, 0, 1, 3};
  }

  Value pack(Value x) const {
    x = ops::pad(ops::reshape(x, plain_), Indices(4),
                 {whole_[0] - plain_[0], whole_[1] - plain_[1], 0, 0});
    return ops::transpose(ops::reshape(x, split_), order_);
  }

  Value unpack(Value x) const {
    x = ops::reshape(ops::transpose(x, ops::inverse_order(order_)), whole_);
    for (const int axis : {0, 1}) x = ops::slice(x, axis, 0, plain_[axis]);
    return ops::reshape(x, shape_);
  }

  bool packs_like(const Packer& other) const {
    return plain_ == other.plain_ && (order_ == other.order_ || split_[0] == 1);
  }

 private:
  Shape shape_;
  Shape plain_;  // [batch, channels, rows, columns]
  Shape whole_;  // With whole entries.
  Shape split_;
  std::vector<int> order_;
};

class Offloader {
 public:
  Offloader(const Graph& graph, const Ranges& ranges, const Config& config)
      : graph_(graph), ranges_(ranges), config_(config) {}

  void note(const Node& node, const Values& inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) floats_.emplace(node.inputs[i], inputs[i]);
  }

  // Returns its result in float32, which is dead unless the host reads it.
  Value add(const Layer& layer, Graph& result) {
    std::map<ValueId, double> scales;
    const auto read = [&](ValueId value) {
      const Bytes bytes = packed(value, layer.form);
      scales.emplace(value, bytes.scale);
      return bytes.value;
    };
    Values inputs{read(layer.source)}, shortcuts;
    for (const Layer::Step& step : layer.steps)
      if (step.shortcut) shortcuts.push_back(read(*step.shortcut));
    const IntegerLayer integers = to_integers(layer, scales, ranges_[layer.result], config_);
    for (const Tensor& constant : {integers.weights, integers.table})
      if (constant.size() > 0) inputs.push_back(result.add_constant(constant));
    inputs.insert(inputs.end(), shortcuts.begin(), shortcuts.end());

    result.set_origin(layer.name);
    const Value bytes = add_op(integers.op, inputs);
    packed_.emplace(std::pair(layer.result, layer.form), Bytes{bytes, integers.scale});
    const Value steps = ops::cast(packer(layer.result, layer.form).unpack(bytes), DType::f32);
    return ops::mul(steps, ops::scalar(steps, integers.scale));
  }

 private:
  struct Bytes {
    Value value;
    double scale;
  };

  Packer packer(ValueId value, Form form) const {
    return {graph_.type(value).shape, form, config_};
  }

  Bytes packed(ValueId value, Form form) {
    if (const auto found = packed_.find({value, form}); found != packed_.end())
      return found->second;
    // A pooled image that is flattened for a dense layer lies as it should already.
    if (const Node* node = graph_.producer(value); node && node->as<ops::Reshape>())
      if (const auto found = packed_.find({node->inputs[0], Form::image});
          found != packed_.end() &&
          packer(value, form).packs_like(packer(node->inputs[0], Form::image)))
        return found->second;

    const Value x = floats_.at(value);
    // The scale may fold into the product before it, which then gets its name from here.
    for (const Node* writer = graph_.producer(value); writer;
         writer = writer->as<ops::Elementwise>() ? graph_.producer(writer->inputs[0]) : nullptr)
      x.graph->set_origin(writer->origin);
    const auto scale = static_cast<float>(scale_for(ranges_[value]));
    const Value bytes =
        ops::quantize(x, ops::scalar(x, scale), x.graph->add_constant(Tensor(DType::i8, {})));
    return packed_.emplace(std::pair(value, form), Bytes{packer(value, form).pack(bytes), scale})
        .first->second;
  }

  const Graph& graph_;
  const Ranges& ranges_;
  const Config& config_;
  // By the values of the old graph.
  std::map<ValueId, Value> floats_;
  std::map<std::pair<ValueId, Form>, Bytes> packed_;
};

}  // namespace

Graph offload_layers(const Graph& graph, std::span<const Layer> layers, const Ranges& ranges,
                     const Config& config) {
  Offloader offloader(graph, ranges, config);
  return remove_dead_nodes(transform(
      graph, [&](const Node& node, const Values& inputs, Graph& result) -> std::optional<Value> {
        offloader.note(node, inputs);
        const auto layer = std::ranges::find(layers, node.outputs.at(0), &Layer::result);
        if (layer == layers.end()) return std::nullopt;
        return offloader.add(*layer, result);
      }));
}

}  // namespace burnish::vta
