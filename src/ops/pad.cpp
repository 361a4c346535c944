#include "ops/pad.h"

#include <fmt/format.h>

#include <array>

#include "ir/print.h"

namespace burnish::ops {
namespace {

// The element that place `i` repeats, in an axis of `size`.
Index source_of(PadMode mode, const Index& i, const Index& size) {
  switch (mode) {
    case PadMode::constant: return i;
    case PadMode::edge: return max(0, min(i, size - 1));
    case PadMode::wrap: return mod(i, size);
    case PadMode::reflect: {
      const Index period = max(2 * size - 2, 1), phase = mod(i, period);
      return min(phase, period - phase);
    }
  }
  throw InternalError("unknown padding mode");
}

}  // namespace

std::string Pad::attributes() const {
  constexpr std::array modes{"constant", "edge", "reflect", "wrap"};
  return fmt::format("{} + {}, {}{}", to_string(before), to_string(after),
                     modes.at(static_cast<size_t>(mode)),
                     mode == PadMode::constant ? fmt::format(" {}", fill) : "");
}

std::vector<TensorType> Pad::infer(std::span<const TensorType> in, Requirements& needs) const {
  TensorType result = in[0];
  const std::string problem = fmt::format("cannot pad {} by {}", to_string(result), attributes());
  needs.need(boolean(before.size() == result.shape.size() && after.size() == before.size()),
             problem);
  for (size_t i = 0; i < before.size(); ++i) {
    needs.need(is_less(-1, before[i]) && is_less(-1, after[i]), problem);
    if (mode != PadMode::constant)
      needs.need(is_less(0, result.shape[i]) || is_equal(before[i] + after[i], 0), problem);
    result.shape[i] = before[i] + result.shape[i] + after[i];
  }
  return {result};
}

Exprs Pad::compute(const Indices& at, std::span<const Operand> in) const {
  const Operand& x = in[0];
  Indices indices = at;
  Expr inside = boolean(true);
  for (size_t i = 0; i < at.size(); ++i) {
    if (before[i] == 0 && after[i] == 0) continue;
    indices[i] = source_of(mode, at[i] - before[i], x.shape[i]);
    if (mode == PadMode::constant)
      inside = inside && is_less(-1, indices[i]) && is_less(indices[i], x.shape[i]);
  }
  const Expr outside = constant(x.dtype, fill);
  return {as_boolean(inside).value_or(true) ? guard(inside, x(indices), outside) : outside};
}

Value pad(Value x, Indices before, Indices after, PadMode mode, double fill) {
  const Indices none(x.shape().size());
  if (before == none && after == none) return x;
  return add_op(Pad(std::move(before), std::move(after), mode, fill), {x});
}

}  // namespace burnish::ops
