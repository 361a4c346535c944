#include "frontend/tensorflow/pattern.h"

#include <algorithm>

#include "frontend/tensorflow/convert.h"
#include "frontend/tensorflow/walk.h"
#include "support/elements.h"

namespace burnish::tensorflow {
namespace {

constexpr int64_t most_elements = 8;

}  // namespace

std::optional<ModelNode> Matcher::source(const ModelNode& node, size_t position,
                                         Converter kind) const {
  if (position >= node.inputs.size()) return std::nullopt;
  const Endpoint tensor = origin_of(model, node.inputs[position], cuts);
  const ModelNode& found = model.nodes[tensor.node];
  if (std::ranges::count(cuts, tensor) > 0 || (kind && found.convert != kind)) return std::nullopt;
  return found;
}

std::vector<double> Matcher::constant(const ModelNode& node, size_t position) const {
  const std::optional<ModelNode> found = source(node, position, convert::constant);
  const Tensor* tensor = found ? std::get_if<Tensor>(found->find<StoredTensor>("value")) : nullptr;
  std::vector<double> numbers;
  for (int64_t i = 0; tensor && tensor->size() <= most_elements && i < tensor->size(); ++i)
    numbers.push_back(load_element(*tensor, i));
  return numbers;
}

}  // namespace burnish::tensorflow
