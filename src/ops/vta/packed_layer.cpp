#include "ops/vta/packed_layer.h"

#include <fmt/format.h>

#include "ir/print.h"

namespace burnish::ops {
namespace {

// The element of `block` and `lane` under a tap of the window that is at `at`.
Expr under_tap(const PackedLayer& layer, const Operand& image, Indices at, const Index& block,
               const Indices& tap, const Index& lane) {
  Expr is_inside = boolean(true);
  for (const int axis : {0, 1}) {
    const Sweep& sweep = layer.window[axis];
    Index& place = at[2 + axis];
    place = place * sweep.stride + tap[axis] * sweep.dilation - sweep.before;
    is_inside = is_inside && is_less(-1, place) && is_less(place, image.dim(2 + axis));
  }
  at[1] = block;
  at[5] = lane;
  return guard(is_inside, cast(DType::i32, image(at)), constant(DType::i32, 0.0));
}

}  // namespace

std::string PackedLayer::attributes() const {
  std::string text = pool ? to_string(*pool) : "product";
  for (const auto& [taps, stride, dilation, before, after] : window)
    text += fmt::format(", {} taps {} apart by {} within {} + {}", taps, dilation, stride, before,
                        after);
  constexpr std::array operands{"", "table ", "shortcut by table "};
  for (const Step& step : steps)
    text += fmt::format(", {} {}{}", to_string(step.fn),
                        operands.at(static_cast<size_t>(step.operand)), step.value);
  return text;
}

std::vector<TensorType> PackedLayer::infer(std::span<const TensorType> in,
                                           Requirements& /*needs*/) const {
  TensorType result = in[0];
  ensure(result.dtype == DType::i8 && result.rank() == 6, "a packed layer reads a packed image");
  if (!pool) result.shape[1] = in[1].dim(0);
  for (const int axis : {0, 1}) {
    const Sweep& sweep = window[axis];
    Index& size = result.shape[2 + axis];
    size = floor_div(sweep.before + size + sweep.after - sweep.span(), sweep.stride) + 1;
  }
  return {result};
}

Exprs PackedLayer::compute(const Indices& at, std::span<const Operand> in) const {
  const Operand& image = in[0];
  const auto tap = [&](const Indices& k) { return under_tap(*this, image, at, at[1], k, at[5]); };
  const auto term = [&](const Indices& k) {
    return under_tap(*this, image, at, k[0], {k[1], k[2]}, k[3]) *
           cast(DType::i32, in[1]({at[1], k[0], k[1], k[2], at[5], k[3]}));
  };
  const int64_t down = window[0].taps, across = window[1].taps;
  Expr total = pool ? reduce(*pool, {down, across}, tap)
                    : reduce(Reducer::sum, {image.dim(1), down, across, image.dim(5)}, term);

  const size_t table = pool ? 1 : 2;
  size_t shortcut = table;
  for (const Step& step : steps) {
    Expr operand = step.operand == Step::Operand::immediate
                       ? constant(DType::i32, Scalar{.integer = step.value})
                       : in[table]({at[1], step.value, at[4], at[5]});
    if (step.operand == Step::Operand::shortcut)
      operand = cast(DType::i32, in[++shortcut](at)) * operand;
    total = call(step.fn, {total, operand});
  }
  return {cast(DType::i8, total)};
}

}  // namespace burnish::ops
