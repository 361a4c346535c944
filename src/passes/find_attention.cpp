#include "passes/find_attention.h"

#include <algorithm>

#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/reshape.h"

namespace burnish {
namespace {

// With more, they might not all fit in the kernel of the scores.
constexpr size_t most_edits = 32;

// Walks from the scores to the second product. Each `take` moves on only if its nodes are next.
class Matcher {
 public:
  Matcher(const Graph& graph, const Readers& readers, const Node& scores)
      : graph_(graph), readers_(readers), found_{.scores = &scores}, at_(scores.output()) {}

  std::optional<AttentionNodes> run() && {
    while (found_.edits.size() < most_edits && (take_reshape(found_.edits) || take_edit())) {
    }
    if (!take_softmax()) return std::nullopt;
    while (take_reshape(found_.selects) || take_nan_select() || take_row_select()) {
    }
    const Node* mix = readers_.sole(at_);
    if (!mix || !mix->as<ops::MatMul>() || mix->inputs[0] != at_ || stretches(*mix, 2))
      return std::nullopt;
    found_.mix = mix;
    return std::move(found_);
  }

 private:
  bool take_reshape(std::vector<AttentionNodes::Step>& steps) {
    const Node* node = readers_.sole(at_);
    if (!node || !node->as<ops::Reshape>()) return false;
    const TensorType& to = graph_.type(node->output());
    // A mask may have brought in another form of the same size.
    const auto keeps = [&](int axis) {
      return to.dim(axis) == graph_.type(at_).dim(axis) ||
             to.dim(axis) == graph_.type(found_.scores->output()).dim(axis);
    };
    return to.rank() >= 2 && keeps(-2) && keeps(-1) && take(*node, steps);
  }

  bool take_edit() {
    const Node* node = readers_.sole(at_);
    return node && node->as<ops::Elementwise>() && !stretches(*node) && take(*node, found_.edits);
  }

  // p = exp(s - max(s)), and then p / sum(p) or p * (1 / sum(p)).
  bool take_softmax() {
    if (graph_.type(at_).dtype != DType::f32 || graph_.type(at_).dim(-1) == 1) return false;
    const Node* peak = row_total(at_, Reducer::max);
    const Node* shift = peak ? readers_.sole(peak->output()) : nullptr;
    if (function_of(shift) != Fn::sub || shift->inputs[0] != at_) return false;
    const Node* power = readers_.sole(shift->output());
    const Node* total =
        function_of(power) == Fn::exp ? row_total(power->output(), Reducer::sum) : nullptr;
    const Node* last = total ? readers_.sole(total->output()) : nullptr;
    if (function_of(last) != Fn::div) return false;
    if (last->inputs[0] != power->output()) {
      if (!is_number(last->inputs[0], 1)) return false;
      last = readers_.sole(last->output());
      if (function_of(last) != Fn::mul || std::ranges::count(last->inputs, power->output()) != 1)
        return false;
    }
    if (stretches(*last)) return false;
    at_ = last->output();
    return true;
  }

  // select(not(p == p), 0, p)
  bool take_nan_select() {
    const std::vector<const Node*>& readers = readers_[at_];
    const auto is_reshape = [](const AttentionNodes::Step& step) {
      return step.node->as<ops::Reshape>() != nullptr;
    };
    if (is_output(graph_, at_) || readers.size() != 3 || readers[0] != readers[1] ||
        function_of(readers[0]) != Fn::equal || !std::ranges::all_of(found_.selects, is_reshape))
      return false;
    const Node *negation = readers_.sole(readers[0]->output()), *select = readers[2];
    if (function_of(negation) != Fn::bit_not || readers_.sole(negation->output()) != select ||
        function_of(select) != Fn::select || !is_number(select->inputs[1], 0) || stretches(*select))
      return false;
    found_.drops_nans = true;
    at_ = select->output();
    return true;
  }

  bool take_row_select() {
    const Node* node = readers_.sole(at_);
    if (function_of(node) != Fn::select || stretches(*node)) return false;
    const TensorType& condition = graph_.type(node->inputs[0]);
    return (condition.rank() == 0 || condition.dim(-1) == 1) &&
           is_number(node->inputs[node->inputs[1] == at_ ? 2 : 1], 0) &&
           take(*node, found_.selects);
  }

  bool take(const Node& node, std::vector<AttentionNodes::Step>& steps) {
    steps.push_back({&node, at_});
    at_ = node.output();
    return true;
  }

  // The first of a value's two readers, if it reduces the last axis in this way.
  const Node* row_total(ValueId value, Reducer reducer) const {
    if (readers_[value].size() != 2 || is_output(graph_, value)) return nullptr;
    const auto* reduce = readers_[value][0]->as<ops::Reduce>();
    const std::vector last{graph_.type(value).rank() - 1};
    return reduce && reduce->reducer == reducer && reduce->axes == last ? readers_[value][0]
                                                                        : nullptr;
  }

  // Whether `node` repeats the value that the walk is at, along any but the `spared` last axes.
  bool stretches(const Node& node, int spared = 0) const {
    const TensorType &from = graph_.type(at_), &to = graph_.type(node.output());
    if (from.rank() != to.rank()) return true;
    for (int axis = 0; axis < from.rank() - spared; ++axis)
      if (from.dim(axis) == 1 && to.dim(axis) != 1) return true;
    return false;
  }

  bool is_number(ValueId value, float number) const {
    const Tensor* tensor = graph_.constant(value);
    return tensor && tensor->dtype() == DType::f32 && tensor->size() == 1 &&
           tensor->elements<float>()[0] == number;
  }

  const Graph& graph_;
  const Readers& readers_;
  AttentionNodes found_;
  ValueId at_;
};

}  // namespace

std::optional<AttentionNodes> find_attention(const Graph& graph, const Readers& readers,
                                             const Node& node) {
  if (!node.as<ops::MatMul>() || graph.type(node.output()).dtype != DType::f32) return std::nullopt;
  return Matcher(graph, readers, node).run();
}

}  // namespace burnish
