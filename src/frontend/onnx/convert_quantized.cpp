// The operators on quantised tensors, the standard's and ONNX Runtime's own.
#include <fmt/format.h>

#include "frontend/onnx/convert.h"
#include "frontend/onnx/microsoft.h"
#include "frontend/spell/activations.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/products.h"
#include "frontend/spell/statistics.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/quantize.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/transpose.h"

namespace burnish::onnx {
namespace {

// A scale or a zero point is for the whole of `x`, for each place on `axis`, or for each `block` of
// places.
Value fitted(Value parameter, Value x, int64_t axis, int64_t block = 0) {
  if (parameter.type().size() == 1) return ops::reshape(parameter, {});
  if (parameter.rank() > 1 && block == 0) return parameter;
  const int own = to_axis(axis, x.rank());
  const Index count = block > 0 ? ceil_div(x.dim(own), block) : x.dim(own);
  const std::string problem = fmt::format("the parameter {} does not fit axis {} of {}",
                                          to_string(parameter.type()), own, to_string(x.type()));
  if (parameter.rank() != (block > 0 ? x.rank() : 1)) throw invalid(problem);
  x.graph->require(is_equal(parameter.dim(block > 0 ? own : 0), count), problem);
  if (block == 0) return spell::along(parameter, own, x.rank());
  const Value places = ops::iota(*x.graph, x.dim(own));
  return ops::gather(parameter, places / spell::count(places, block), own);
}

// The scale and the zero point that are inputs from `position` on.
struct Parameters {
  Call& call;
  size_t position;
  int64_t axis = 1;
  int64_t block = 0;

  Value scale(Value x) const {
    return fitted(ops::cast(call.input(position), DType::f32), x, axis, block);
  }

  Value zero_point(Value x, DType type) const {
    const std::optional<Value> given = call.optional_input(position + 1);
    return given ? fitted(*given, x, axis, block) : x.graph->add_constant(Tensor(type, {}));
  }

  Value centre(Value x) const { return ops::centre(x, zero_point(x, x.dtype())); }
  Value dequantize(Value x) const { return ops::dequantize(x, scale(x), zero_point(x, x.dtype())); }
  Value quantize(Value x, DType type) const {
    return ops::quantize(x, scale(x), zero_point(x, type));
  }

  // Of int32 sums, of which a step is `unit`.
  Value requantize(Value sums, Value unit) const {
    const Value steps = ops::cast(sums, DType::f32) * (unit / scale(sums));
    return add_op(ops::Quantize(), {steps, zero_point(sums, DType::u8)});
  }
};

Parameters linear_parameters(Call& call) {
  const int64_t block = Call::checked_size("block_size", call.integer("block_size", 0), 0);
  return {call, 1, call.integer("axis", 1), block};
}

DType type_attribute(Call& call, std::string_view name, DType otherwise) {
  const int64_t code = call.integer(name, 0);
  return code == 0 ? otherwise : to_dtype(code);
}

// The input at `position`, with its scale and its zero point after it.
Value real_input(Call& call, size_t position) {
  return Parameters{call, position + 1}.dequantize(call.input(position));
}

Values quantized_result(Call& call, size_t position, Value y) {
  return {Parameters{call, position}.quantize(y, call.input(0).dtype())};
}

// ONNX Runtime's pools may have their channels last.
Values pooled(Call& call, const std::function<Value(Value)>& pool) {
  const Value x = real_input(call, 0);
  spell::need_image(x);
  if (call.flag("channels_last")) throw unsupported("an image with its channels last");
  return quantized_result(call, 3, pool(x));
}

}  // namespace

namespace convert {

Values conv_integer(Call& call) {
  const Value x = Parameters{call, 1}.centre(call.input(0));
  return {convolve(call, x, Parameters{call, 2, 0}.centre(call.input(1)), std::nullopt)};
}

Values dequantize_linear(Call& call) {
  const Value y = linear_parameters(call).dequantize(call.input(0));
  return {ops::cast(y, type_attribute(call, "output_dtype", call.input(1).dtype()))};
}

Values dynamic_quantize_linear(Call& call) {
  const Value x = ops::cast(call.input(0), DType::f32), zero = spell::number(x, 0);
  const auto extreme = [&](Reducer reducer) {
    return ops::reshape(ops::reduce(x, reducer, spell::axes_between(0, x.rank())), {});
  };
  const Value low = spell::min(extreme(Reducer::min), zero),
              width = spell::max(extreme(Reducer::max), zero) - low;
  const Value scale =
      spell::select(spell::equal(width, zero), spell::number(x, 1), width / spell::number(x, 255));
  const Value zero_point = ops::cast(spell::unary(Fn::round, -low / scale), DType::u8);
  return {ops::quantize(x, scale, zero_point), scale, zero_point};
}

Values matmul_integer(Call& call) {
  const Value a = Parameters{call, 1, -2}.centre(call.input(0));
  return {spell::matrix_product(a, Parameters{call, 2, -1}.centre(call.input(1)))};
}

Values qlinear_conv(Call& call) {
  const Parameters of_x{call, 1}, of_w{call, 4, 0};
  const Value x = of_x.centre(call.input(0));
  const Value sums = convolve(call, x, of_w.centre(call.input(3)), call.optional_input(8));
  const Value unit = of_x.scale(x) * Parameters{call, 4}.scale(sums);
  return {Parameters{call, 6}.requantize(sums, unit)};
}

Values qlinear_matmul(Call& call) {
  const Parameters of_a{call, 1, -2}, of_b{call, 4, -1};
  const Value a = of_a.centre(call.input(0)), b = of_b.centre(call.input(3));
  const Value sums = spell::matrix_product(a, b), unit = of_a.scale(a) * of_b.scale(b);
  return {Parameters{call, 6, -2}.requantize(sums, unit)};
}

Values quantize_linear(Call& call) {
  call.ignore({"saturate"});  // It concerns 8-bit floats.
  const Parameters parameters = linear_parameters(call);
  const Value x = ops::cast(call.input(0), DType::f32);
  const DType precision = type_attribute(call, "precision", call.input(1).dtype());
  Value steps = x / parameters.scale(x);
  if (is_half(precision)) steps = ops::cast(ops::cast(steps, precision), DType::f32);
  const DType type = type_attribute(call, "output_dtype", DType::u8);
  return {add_op(ops::Quantize(), {steps, parameters.zero_point(x, type)})};
}

}  // namespace convert

namespace microsoft {

Values qgemm(Call& call) {
  const auto operand = [&](size_t position, std::string_view swaps, int columns) {
    const Value x = call.input(position);
    spell::need_rank(x, 2, 2, "a matrix");
    const bool is_swapped = call.flag(swaps);
    const Value steps =
        Parameters{call, position + 1, is_swapped ? 1 - columns : columns}.centre(x);
    return is_swapped ? spell::transpose_matrices(steps) : steps;
  };
  const Value a = operand(0, "transA", 0);
  Value sums = spell::matrix_product(a, operand(3, "transB", 1));
  if (const std::optional<Value> bias = call.optional_input(6)) sums = sums + *bias;
  const Value scale = Parameters{call, 1, 0}.scale(sums) * call.real("alpha", 1),
              unit = scale * Parameters{call, 4}.scale(sums);
  if (!call.optional_input(7)) return {ops::cast(sums, DType::f32) * unit};
  return {Parameters{call, 7}.requantize(sums, unit)};
}

Values qlinear_add(Call& call) {
  const Value a = real_input(call, 0);
  return quantized_result(call, 6, a + real_input(call, 3));
}

Values qlinear_average_pool(Call& call) {
  return pooled(call, [&](Value x) { return convert::average_pool_of(call, x); });
}

Values qlinear_concat(Call& call) {
  Values parts{real_input(call, 2)};
  for (size_t position = 5; call.optional_input(position); position += 3)
    parts.push_back(real_input(call, position));
  const Value whole = spell::join(parts, to_axis(call.integer("axis"), parts[0].rank()));
  return {Parameters{call, 0}.quantize(whole, call.input(2).dtype())};
}

Values qlinear_global_average_pool(Call& call) {
  return pooled(call, [](Value x) { return spell::mean(x, spell::axes_between(2, x.rank())); });
}

Values qlinear_leaky_relu(Call& call) {
  const Value x = real_input(call, 0);
  return quantized_result(call, 3,
                          spell::leaky_relu(x, spell::number(x, call.real("alpha", 0.01F))));
}

Values qlinear_mul(Call& call) {
  const Value a = real_input(call, 0);
  return quantized_result(call, 6, a * real_input(call, 3));
}

Values qlinear_sigmoid(Call& call) {
  return quantized_result(call, 3, spell::unary(Fn::sigmoid, real_input(call, 0)));
}

Values qlinear_softmax(Call& call) {
  const Value x = real_input(call, 0);
  const int axis = to_axis(call.integer("axis", -1), x.rank());
  const int end = call.integer("opset") < 13 ? x.rank() : axis + 1;
  return quantized_result(call, 3, spell::softmax(x, spell::axes_between(axis, end)));
}

}  // namespace microsoft
}  // namespace burnish::onnx
