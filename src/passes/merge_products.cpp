#include "passes/merge_products.h"

#include <algorithm>
#include <map>

#include "graph/transform.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/slice.h"
#include "passes/match.h"
#include "passes/moves.h"

namespace burnish {
namespace {

// matmul(x, weights) + bias
struct Part {
  const Node* product;
  const Tensor* weights;
  const Tensor* bias;  // May be null.
  ValueId result;
  const Node* reader;  // The product that reads it, after some moves.

  int64_t columns() const { return weights->shape()[1]; }
};

using Parts = std::vector<Part>;

class Finder {
 public:
  explicit Finder(const Graph& graph) : graph_(graph), readers_(graph) {}

  // A set closes when one of its results is read. Those of later layers would wait long in memory.
  std::vector<Parts> run() const {
    std::vector<Parts> sets;
    std::map<ValueId, Parts> open;  // By left operand.
    for (const Node& node : graph_.nodes()) {
      std::erase_if(open, [&](const auto& entry) {
        const Parts& parts = entry.second;
        const bool closes = std::ranges::count(parts, &node, &Part::reader) > 0;
        if (closes && parts.size() > 1) sets.push_back(parts);
        return closes;
      });
      if (const std::optional<Part> part = as_part(node)) open[node.inputs[0]].push_back(*part);
    }
    return sets;
  }

 private:
  std::optional<Part> as_part(const Node& node) const {
    if (!node.as<ops::MatMul>()) return std::nullopt;
    const Tensor* weights = graph_.constant(node.inputs[1]);
    // Shared weights would be stored once more for each use.
    if (!weights || weights->dtype() != DType::f32 || weights->shape().size() != 2 ||
        !readers_.sole(node.inputs[1]))
      return std::nullopt;
    Part part{&node, weights, find_bias(node.output()), node.output()};
    if (part.bias) part.result = readers_.sole(part.result)->output();
    part.reader = reader_in_place(part.result);
    return part.reader ? std::optional(part) : std::nullopt;
  }

  const Tensor* find_bias(ValueId value) const {
    const Node* node = readers_.sole(value);
    if (function_of(node) != Fn::add || graph_.type(node->output()) != graph_.type(value))
      return nullptr;
    const Tensor* bias = graph_.constant(node->inputs[node->inputs[0] == value ? 1 : 0]);
    const bool is_row = bias && !bias->shape().empty() && bias->size() == bias->shape().back() &&
                        graph_.type(value).dim(-1) == bias->size();
    return is_row ? bias : nullptr;
  }

  // The product that reads `value` after pure moves, if it needs no copy though the rows have gaps.
  const Node* reader_in_place(ValueId value) const {
    const Shape& shape = graph_.type(value).shape;
    Shape wider = shape;
    wider.back() = 2 * wider.back();
    View view(shape, Layout::dense(wider));
    constexpr int most_moves = 6;
    const Node* reader = readers_.sole(value);
    for (int i = 0; i < most_moves && reader && is_pure_move(*reader); ++i) {
      view = view.after(graph_, *reader);
      value = reader->output();
      reader = readers_.sole(value);
    }
    const bool suits = reader && reader->as<ops::MatMul>() &&
                       view.suits_product(graph_, *reader, reader->inputs[0] == value ? 0 : 1);
    return suits ? reader : nullptr;
  }

  const Graph& graph_;
  Readers readers_;
};

// The parts' weights or biases side by side, with zeros for those that are missing.
Tensor side_by_side(const Parts& parts, const Tensor* Part::* which, int64_t rows) {
  int64_t width = 0;
  for (const Part& part : parts) width += part.columns();
  const Tensor whole(DType::f32, {rows, width});
  auto next = whole.elements<float>().begin();
  for (int64_t row = 0; row < rows; ++row) {
    for (const Part& part : parts) {
      const int64_t columns = part.columns();
      next = part.*which ? std::copy_n((part.*which)->elements<float>().begin() + row * columns,
                                       columns, next)
                         : std::fill_n(next, columns, 0.0F);
    }
  }
  return whole;
}

Value multiply_all(Value x, const Parts& parts) {
  const int64_t depth = parts[0].weights->shape()[0];
  const Value y = ops::matmul(x, x.graph->add_constant(side_by_side(parts, &Part::weights, depth)));
  if (std::ranges::none_of(parts, &Part::bias)) return y;
  return ops::add(y, x.graph->add_constant(side_by_side(parts, &Part::bias, 1)));
}

}  // namespace

Graph merge_products(const Graph& graph) {
  std::map<const Node*, Parts> by_first;
  for (const Parts& parts : Finder(graph).run()) by_first.emplace(parts[0].product, parts);

  std::map<ValueId, Value> slices;
  return transform(
      graph, [&](const Node& node, const Values& inputs, Graph&) -> std::optional<Value> {
        if (const auto found = by_first.find(&node); found != by_first.end()) {
          const Value all = multiply_all(inputs[0], found->second);
          int64_t start = 0;
          for (const Part& part : found->second) {
            slices.emplace(part.result, ops::slice(all, all.rank() - 1, start, part.columns()));
            start += part.columns();
          }
        }
        const auto slice = slices.find(node.outputs[0]);
        return slice == slices.end() ? std::nullopt : std::optional(slice->second);
      });
}

}  // namespace burnish
