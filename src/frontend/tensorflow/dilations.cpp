#include "frontend/tensorflow/dilations.h"

#include <algorithm>

#include "frontend/tensorflow/convert.h"
#include "frontend/tensorflow/pattern.h"

namespace burnish::tensorflow {
namespace {

using Sizes = std::vector<int64_t>;

// None unless it is a constant. The older operators have the side of a square as an attribute.
Sizes block_of(const Matcher& match, const ModelNode& node) {
  if (const auto* side = node.find<int64_t>("block_size")) return {*side, *side};
  Sizes block;
  for (const double size : match.constant(node, 1)) {
    if (!(size >= 1 && size <= Graph::largest_dimension)) return {};
    block.push_back(static_cast<int64_t>(size));
  }
  return block;
}

bool is_plain_conv(const ModelNode& node) {
  const auto all_ones = [](const Sizes& sizes) {
    return std::ranges::count(sizes, 1) == std::ssize(sizes);
  };
  const auto *strides = node.find<Sizes>("strides"), *dilations = node.find<Sizes>("dilations");
  const auto *padding = node.find<std::string>("padding"),
             *format = node.find<std::string>("data_format");
  const bool is_conv = node.convert == convert::conv || node.convert == convert::depthwise_conv;
  return is_conv && strides && all_ones(*strides) && (!dilations || all_ones(*dilations)) &&
         padding && *padding == "VALID" && (!format || format->ends_with('C'));
}

// A convolution along one axis runs as one along two, with a single row that is added and dropped.
bool add_and_drop_row(const Matcher& match, const ModelNode& expand, const ModelNode& squeeze) {
  const std::vector<double> added = match.constant(expand, 1);
  const auto* dropped = squeeze.find<Sizes>("squeeze_dims");
  return (added == std::vector{1.0} || added == std::vector{-3.0}) && dropped &&
         (*dropped == Sizes{1} || *dropped == Sizes{-3});
}

// The chain of nodes that can stand for `to_space`, or none. Each reads the one before.
std::vector<ModelNode> as_dilated(const Matcher& match, const ModelNode& to_space) {
  const std::optional<ModelNode> squeeze = match.source(to_space, 0, convert::squeeze);
  std::optional<ModelNode> conv = match.source(squeeze.value_or(to_space), 0);
  if (!conv || !is_plain_conv(*conv)) return {};
  const std::optional<ModelNode> expand = match.source(*conv, 0, convert::expand_dims);
  const auto to_batch = match.source(expand.value_or(*conv), 0, convert::space_to_batch);
  if (!to_batch || to_batch->inputs.size() < 2) return {};
  if ((expand || squeeze) && !(expand && squeeze && add_and_drop_row(match, *expand, *squeeze)))
    return {};

  Sizes dilations = block_of(match, to_space);
  if (dilations.empty() || dilations != block_of(match, *to_batch)) return {};
  dilations.insert(dilations.begin(), expand ? 2 : 1, 1);
  dilations.push_back(1);
  if (dilations.size() != conv->find<Sizes>("strides")->size()) return {};
  conv->attributes["dilations"] = dilations;
  const ModelNode pad{
      .name = to_batch->name,
      .op = to_batch->op,
      .convert = convert::pad_less_crops,
      .inputs = {to_batch->inputs[0], to_batch->inputs.back(), to_space.inputs.back()}};
  return expand ? std::vector{pad, *expand, *conv, *squeeze} : std::vector{pad, *conv};
}

}  // namespace

void restore_dilations(Model& model, const Endpoints& cuts) {
  for (size_t id = 0; id < model.nodes.size(); ++id) {
    if (model.nodes[id].convert != convert::batch_to_space) continue;
    std::vector<ModelNode> chain = as_dilated({model, cuts}, model.nodes[id]);
    for (size_t i = 1; i < chain.size(); ++i) chain[i].inputs[0] = {model.add(chain[i - 1])};
    if (!chain.empty()) model.nodes[id] = chain.back();
  }
}

}  // namespace burnish::tensorflow
