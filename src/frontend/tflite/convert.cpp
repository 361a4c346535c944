#include "frontend/tflite/convert.h"

#include <limits>

#include "frontend/spell/activations.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/products.h"
#include "frontend/spell/quantization.h"
#include "frontend/spell/shapes.h"
#include "frontend/spell/statistics.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/sizes.h"

namespace burnish::tflite::convert {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double least_norm = 1e-6;

}  // namespace

Items absent(Call& /*call*/) { return {std::monostate()}; }

Items activation(Call& call) {
  Value x = call.input(0);
  const auto* quantization = call.attribute<Quantization>("quantization");
  if (!quantization && call.required<std::string>("function") == "TANH")
    return {spell::unary(Fn::tanh, x)};
  using Range = std::pair<double, double>;
  const auto [low, high] = call.choice<Range>("function", {{"RELU", {0, infinity}},
                                                           {"RELU6", {0, 6}},
                                                           {"RELU_N1_TO_1", {-1, 1}},
                                                           {"RELU_0_TO_1", {0, 1}}});
  const DType dtype = x.dtype();
  // A layer's result is still in 32 bits, where it need not be packed and unpacked.
  if (call.flag("is_saturated") && x.made_by<ops::Cast>()) x = x.operand(0);
  const auto bound = [&](double real) {
    if (!quantization) return spell::number(x, real);
    const Value given =
        call.graph().add_constant(Tensor::of<float>(DType::f32, {}, {static_cast<float>(real)}));
    return ops::cast(spell::quantize(given, *quantization, dtype), x.dtype());
  };
  x = spell::max(x, bound(low));
  return {ops::cast(high == infinity ? x : spell::min(x, bound(high)), dtype)};
}

Items embedding_lookup(Call& call) {
  const Value table = call.input(1);
  return {spell::gather_slices(table, call.input(0), to_axis(0, table.rank()))};
}

// The weights are [out, in].
Items fully_connected(Call& call) {
  Value x = call.input(0);
  const Value weights = call.input(1);
  spell::need_rank(weights, 2, 2, "a matrix of weights");
  if (!call.flag("keep_num_dims")) x = spell::reshape_to_fit(x, {std::nullopt, weights.dim(1)});
  const Value y = spell::matrix_product(x, spell::transpose_matrices(weights));
  const std::optional<Value> bias = call.optional_input(2);
  return {bias ? y + *bias : y};
}

Items gelu(Call& call) {
  return {call.flag("approximate") ? spell::gelu_by_tanh(call.input(0))
                                   : spell::gelu(call.input(0))};
}

Items hard_swish(Call& call) { return {spell::hard_swish(call.input(0))}; }

Items l2_normalize(Call& call) {
  const Value x = call.input(0), norm = spell::norm(x, {to_axis(-1, x.rank())}, 2);
  return {x / spell::max(norm, spell::number(x, least_norm))};
}

Items prelu(Call& call) { return {spell::leaky_relu(call.input(0), call.input(1))}; }

// Older files have the shape as an option, in which a lone 0 stands for a scalar's.
Items reshape(Call& call) {
  const std::vector<int64_t>& listed = call.required<std::vector<int64_t>>("new_shape");
  std::optional<Value> shape = call.optional_input(1);
  if (!shape || shape->rank() != 1)
    shape =
        ops::sizes(call.graph(), listed == std::vector<int64_t>{0} ? Shape() : to_shape(listed));
  return {spell::reshape_as_listed(call.input(0), *shape, false, call.known())};
}

// The place of the update is moved as far as it takes to fit.
Items update_slice(Call& call) {
  const Value x = call.input(0),
              starts = ops::cast(ops::reshape(call.input(2), {x.rank()}), DType::i64);
  Value update = call.input(1), is_inside = spell::truth(call.graph(), true);
  spell::need_rank(update, x.rank(), x.rank(), "an update with as many dimensions as its operand");
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Index size = update.dim(axis);
    if (size == x.dim(axis)) continue;
    const Value start = ops::relu(
        spell::min(spell::element_at(starts, 0, axis), spell::count(starts, x.dim(axis) - size)));
    const Value places = ops::iota(call.graph(), x.dim(axis)) - start;
    const Value covered =
        spell::both(spell::less(-1, places), spell::less(places, spell::count(places, size)));
    is_inside = spell::both(is_inside, spell::along(covered, axis, x.rank()));
    update = ops::gather(update, places, axis);
  }
  return {spell::select(is_inside, update, x)};
}

}  // namespace burnish::tflite::convert
