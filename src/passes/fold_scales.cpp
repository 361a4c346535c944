#include "passes/fold_scales.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>

#include "graph/transform.h"
#include "ops/broadcast.h"
#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/pad.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "passes/fold_constants.h"
#include "passes/match.h"

namespace burnish {
namespace {

bool is_constant(Value x) { return x.graph->constant(x.id) != nullptr; }

// An infinite factor would turn the zeros of weights and padding into NaN. A large shift cancels
// most of what it is added to, and moving it would lose the digits that are left.
bool may_move(Fn fn, Value constant) {
  const float limit = fn == Fn::add ? 256 : std::numeric_limits<float>::max();
  return std::ranges::all_of(constant.graph->constant(constant.id)->elements<float>(),
                             [&](float x) { return std::abs(x) <= limit; });
}

// `x * constant` or `x + constant`.
struct Affine {
  Fn fn;
  Value x;
  Value constant;
};

std::optional<Affine> as_affine(Fn fn, Value a, Value b) {
  if ((fn == Fn::add || fn == Fn::mul) && is_constant(a)) std::swap(a, b);
  if (a.dtype() != DType::f32 || !is_constant(b) || b.rank() > a.rank()) return std::nullopt;
  for (int axis = -b.rank(); axis < 0; ++axis)
    if (b.dim(axis) != 1 && b.dim(axis) != a.dim(axis)) return std::nullopt;
  if (fn == Fn::sub) return as_affine(Fn::add, a, folded_if_known(ops::elementwise(Fn::neg, {b})));
  if (fn == Fn::div) return as_affine(Fn::mul, a, folded_if_known(ops::div(ops::scalar(b, 1), b)));
  if ((fn != Fn::add && fn != Fn::mul) || !may_move(fn, b)) return std::nullopt;
  return Affine{fn, a, b};
}

// The constant as a vector with an element for each place on `axis` of `x`, if it varies on no
// other.
std::optional<Value> per_channel(const Affine& affine, int axis) {
  const int own_axis = axis - (affine.x.rank() - affine.constant.rank());
  const Index count = affine.constant.type().size(), channels = affine.x.dim(axis);
  if (!channels.is_constant() || count != (own_axis < 0 ? Index(1) : affine.constant.dim(own_axis)))
    return std::nullopt;
  return ops::broadcast(ops::reshape(affine.constant, {count}), {channels});
}

// `vector` laid along `axis` of a tensor of this rank.
Value along(Value vector, int axis, int rank) {
  Shape shape(rank, 1);
  shape[axis] = vector.type().size();
  return ops::reshape(vector, shape);
}

// Each weight times the element of `channels` for the input channel that it multiplies.
Value times_input_channels(Value w, Value channels, int64_t groups) {
  const Index taps = product(std::span(w.shape()).subspan(2));
  const Value grouped = ops::reshape(w, {groups, floor_div(w.dim(0), groups), w.dim(1), taps});
  return ops::reshape(ops::mul(grouped, ops::reshape(channels, {groups, 1, w.dim(1), 1})),
                      w.shape());
}

class Folder {
 public:
  // A value that something else reads stays as it is, or it would be computed twice.
  void mark_shared(Value x) { shared_.insert(x.id); }

  std::optional<Value> fold_into_producer(const Affine& affine) {
    return affine.fn == Fn::mul ? scale_output(affine) : shift_output(affine);
  }

  // conv(x * s, w) -> conv(x, w * s)      conv(x + b, w) -> conv(x, w) + sum of w * b
  // Zero padding commutes with a scale, but not with a shift, which then stays where it is.
  Value convolve(const ops::Conv& conv, Value x, Value w) {
    const auto* pad = x.made_by<ops::Pad>();
    if (pad && (shared_.contains(x.id) || pad->fill != 0 || pad->before[1] + pad->after[1] != 0))
      return add_op(conv, {x, w});
    const std::optional<Affine> affine = sole_affine(pad ? x.operand(0) : x);
    const std::optional<Value> channels = affine ? per_channel(*affine, 1) : std::nullopt;
    if (!channels || (pad && affine->fn == Fn::add)) return add_op(conv, {x, w});

    const Value products = folded_if_known(times_input_channels(w, *channels, conv.groups));
    if (affine->fn == Fn::mul)
      return convolve(conv, pad ? add_op(*pad, {affine->x}) : affine->x, products);
    std::vector<int> taps(w.rank() - 1);
    std::iota(taps.begin(), taps.end(), 1);
    const Value bias =
        folded_if_known(along(ops::reduce(products, Reducer::sum, taps), 1, w.rank()));
    const Value y = convolve(conv, affine->x, w);
    return shift_output({Fn::add, y, bias}).value_or(ops::add(y, bias));
  }

 private:
  std::optional<Affine> sole_affine(Value x) const {
    const auto* op = x.made_by<ops::Elementwise>();
    if (!op || arity(op->fn) != 2 || shared_.contains(x.id)) return std::nullopt;
    return as_affine(op->fn, x.operand(0), x.operand(1));
  }

  static bool has_weights(Value y) {
    return (y.made_by<ops::Conv>() || y.made_by<ops::MatMul>()) && is_constant(y.operand(1));
  }

  // (y + a) + b -> y + (a + b)
  std::optional<Value> shift_output(const Affine& shift) const {
    const std::optional<Affine> bias = sole_affine(shift.x);
    if (!bias || bias->fn != Fn::add || !has_weights(bias->x)) return std::nullopt;
    return ops::add(bias->x, folded_if_known(ops::add(bias->constant, shift.constant)));
  }

  // conv(x, w) * s -> conv(x, w * s)      (y + b) * s -> y * s + b * s
  std::optional<Value> scale_output(const Affine& scale) const {
    const Value y = scale.x;
    if (const std::optional<Affine> bias = sole_affine(y);
        bias && bias->fn == Fn::add && has_weights(bias->x)) {
      const std::optional<Value> scaled = scale_output({Fn::mul, bias->x, scale.constant});
      if (!scaled) return std::nullopt;
      return ops::add(*scaled, folded_if_known(ops::mul(bias->constant, scale.constant)));
    }
    if (!has_weights(y) || shared_.contains(y.id)) return std::nullopt;
    const bool is_conv = y.made_by<ops::Conv>() != nullptr;
    const std::optional<Value> channels = per_channel(scale, is_conv ? 1 : y.rank() - 1);
    if (!channels) return std::nullopt;
    const Value w = y.operand(1);
    const Value scaled =
        folded_if_known(ops::mul(w, along(*channels, is_conv ? 0 : w.rank() - 1, w.rank())));
    return y.graph->add_node(y.graph->producer(y.id)->op, {y.operand(0), scaled}).at(0);
  }

  std::set<ValueId> shared_;
};

}  // namespace

Graph fold_scales(const Graph& graph) {
  const Readers readers(graph);
  Folder folder;
  return transform(graph,
                   [&](const Node& node, const Values& inputs, Graph&) -> std::optional<Value> {
                     for (size_t i = 0; i < inputs.size(); ++i)
                       if (readers[node.inputs[i]].size() > 1 || is_output(graph, node.inputs[i]))
                         folder.mark_shared(inputs[i]);
                     if (const auto* conv = node.as<ops::Conv>(); conv && is_constant(inputs[1]))
                       return folder.convolve(*conv, inputs[0], inputs[1]);
                     const auto* op = node.as<ops::Elementwise>();
                     if (!op || inputs.size() != 2) return std::nullopt;
                     const std::optional<Affine> affine = as_affine(op->fn, inputs[0], inputs[1]);
                     return affine ? folder.fold_into_producer(*affine) : std::nullopt;
                   });
}

}  // namespace burnish
