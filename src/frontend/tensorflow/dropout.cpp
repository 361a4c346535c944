#include "frontend/tensorflow/dropout.h"

#include "frontend/spell/arithmetic.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/pattern.h"
#include "ops/broadcast.h"

namespace burnish::tensorflow {
namespace {

// The inputs are the shape of the mask, and the rate.
Value mask_of(Call& call, double idle_rate, Value kept) {
  const Value rate = call.input(1), is_idle = spell::equal(rate, spell::number(rate, idle_rate));
  const std::optional<bool> known = spell::known_truth(is_idle, call.known());
  if (known == false) throw unsupported("dropout that drops anything");
  if (!known) spell::require_all(is_idle, "dropout must keep everything");
  return ops::broadcast(kept, call.shape(call.input(0), "its shape"));
}

Items mask_by_share_kept(Call& call) { return {mask_of(call, 1, spell::number(call.input(1), 1))}; }
Items mask_by_share_dropped(Call& call) {
  return {mask_of(call, 0, spell::truth(call.graph(), true))};
}

bool is_sum(const std::optional<ModelNode>& node) {
  return node && (node->op == "Add" || node->op == "AddV2") && node->inputs.size() == 2;
}

// The shape of an input that holds random numbers from 0 to 1. TensorFlow 1 spells those as
// uniform * (1 - 0) + 0.
std::optional<Endpoint> shape_of_noise(const Matcher& match, const ModelNode& reader,
                                       size_t position) {
  const std::vector zero{0.0}, one{1.0};
  std::optional<ModelNode> node = match.source(reader, position);
  if (is_sum(node) && match.constant(*node, 1) == zero) node = match.source(*node, 0);
  if (node && node->op == "Mul") {
    const std::optional<ModelNode> width = match.source(*node, 1);
    const bool is_difference = width && width->op == "Sub" && match.constant(*width, 0) == one &&
                               match.constant(*width, 1) == zero;
    if (is_difference || match.constant(*node, 1) == one) node = match.source(*node, 0);
  }
  if (!node || node->op != "RandomUniform" || node->inputs.empty()) return std::nullopt;
  return node->inputs[0];
}

}  // namespace

void remove_dropout(Model& model, const Endpoints& cuts) {
  const Matcher match{model, cuts};
  for (ModelNode& node : model.nodes) {
    if (node.op == "GreaterEqual" && node.inputs.size() == 2) {
      if (const std::optional<Endpoint> shape = shape_of_noise(match, node, 0)) {
        node.convert = mask_by_share_dropped;
        node.inputs[0] = *shape;
      }
    } else if (const auto sum = node.op == "Floor" ? match.source(node, 0) : std::nullopt;
               is_sum(sum)) {
      if (const std::optional<Endpoint> shape = shape_of_noise(match, *sum, 1)) {
        node.convert = mask_by_share_kept;
        node.inputs = {*shape, sum->inputs[0]};
      }
    }
  }
}

}  // namespace burnish::tensorflow
