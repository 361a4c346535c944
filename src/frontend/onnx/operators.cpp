#include "frontend/onnx/operators.h"

#include <algorithm>
#include <array>

#include "frontend/onnx/convert.h"
#include "frontend/spell/activations.h"
#include "frontend/spell/arithmetic.h"
#include "ops/elementwise.h"

namespace burnish::onnx {
namespace {

template <Fn fn>
Values unary(Call& call) {
  return {spell::unary(fn, call.input(0))};
}

template <Fn fn>
Values binary(Call& call) {
  return {ops::elementwise(fn, {call.input(0), call.input(1)})};
}

template <Fn fn>
Values mirrored(Call& call) {
  return {ops::elementwise(fn, {call.input(1), call.input(0)})};
}

template <Fn fn>
Values variadic(Call& call) {
  return {spell::fold(fn, call.inputs())};
}

template <Value (*function)(Value)>
Values spelled(Call& call) {
  return {function(call.input(0))};
}

struct Operator {
  std::string_view name;
  Converter convert;
};

constexpr auto operators = std::to_array<Operator>({
    {"Abs", unary<Fn::abs>},
    {"Add", binary<Fn::add>},
    {"And", binary<Fn::bit_and>},
    {"ArgMax", convert::arg_max},
    {"ArgMin", convert::arg_min},
    {"AveragePool", convert::average_pool},
    {"BatchNormalization", convert::batch_norm},
    {"BitwiseAnd", binary<Fn::bit_and>},
    {"BitwiseNot", unary<Fn::bit_not>},
    {"BitwiseOr", binary<Fn::bit_or>},
    {"BitwiseXor", binary<Fn::bit_xor>},
    {"Cast", convert::cast},
    {"CastLike", convert::cast_like},
    {"Ceil", unary<Fn::ceil>},
    {"Celu", convert::celu},
    {"Clip", convert::clip},
    {"Concat", convert::concat},
    {"Constant", convert::constant},
    {"ConstantOfShape", convert::constant_of_shape},
    {"Conv", convert::conv},
    {"ConvTranspose", convert::conv_transpose},
    {"DepthToSpace", convert::depth_to_space},
    {"Div", binary<Fn::div>},
    {"Dropout", convert::dropout},
    {"Elu", convert::elu},
    {"Equal", binary<Fn::equal>},
    {"Erf", unary<Fn::erf>},
    {"Exp", unary<Fn::exp>},
    {"Expand", convert::expand},
    {"Flatten", convert::flatten},
    {"Floor", unary<Fn::floor>},
    {"Gather", convert::gather},
    {"Gelu", convert::gelu},
    {"Gemm", convert::gemm},
    {"GlobalAveragePool", convert::global_average_pool},
    {"GlobalLpPool", convert::global_lp_pool},
    {"GlobalMaxPool", convert::global_max_pool},
    {"Greater", mirrored<Fn::less>},
    {"GreaterOrEqual", mirrored<Fn::less_equal>},
    {"GroupNormalization", convert::group_norm},
    {"HardSigmoid", convert::hard_sigmoid},
    {"HardSwish", spelled<spell::hard_swish>},
    {"Identity", convert::identity},
    {"InstanceNormalization", convert::instance_norm},
    {"IsInf", convert::is_inf},
    {"IsNaN", convert::is_nan},
    {"LRN", convert::local_response_norm},
    {"LayerNormalization", convert::layer_norm},
    {"LeakyRelu", convert::leaky_relu},
    {"Less", binary<Fn::less>},
    {"LessOrEqual", binary<Fn::less_equal>},
    {"Log", unary<Fn::log>},
    {"LogSoftmax", convert::log_softmax},
    {"LpNormalization", convert::lp_norm},
    {"LpPool", convert::lp_pool},
    {"MatMul", convert::matmul},
    {"Max", variadic<Fn::max>},
    {"MaxPool", convert::max_pool},
    {"Mean", convert::mean},
    {"Min", variadic<Fn::min>},
    {"Mish", spelled<spell::mish>},
    {"Mod", convert::mod},
    {"Mul", binary<Fn::mul>},
    {"Neg", unary<Fn::neg>},
    {"Not", unary<Fn::bit_not>},
    {"Or", binary<Fn::bit_or>},
    {"PRelu", convert::prelu},
    {"Pad", convert::pad},
    {"Pow", convert::pow},
    {"Range", convert::range},
    {"Reciprocal", convert::reciprocal},
    {"ReduceL1", convert::reduce_l1},
    {"ReduceL2", convert::reduce_l2},
    {"ReduceLogSum", convert::reduce_log_sum},
    {"ReduceLogSumExp", convert::reduce_log_sum_exp},
    {"ReduceMax", convert::reduce_max},
    {"ReduceMean", convert::reduce_mean},
    {"ReduceMin", convert::reduce_min},
    {"ReduceProd", convert::reduce_prod},
    {"ReduceSum", convert::reduce_sum},
    {"ReduceSumSquare", convert::reduce_sum_square},
    {"Relu", spelled<ops::relu>},
    {"Reshape", convert::reshape},
    {"Resize", convert::resize},
    {"Round", unary<Fn::round>},
    {"Selu", convert::selu},
    {"Shape", convert::shape},
    {"Shrink", convert::shrink},
    {"Sigmoid", unary<Fn::sigmoid>},
    {"Sign", spelled<spell::sign>},
    {"Size", convert::size},
    {"Slice", convert::slice},
    {"Softmax", convert::softmax},
    {"Softplus", spelled<spell::softplus>},
    {"Softsign", spelled<spell::softsign>},
    {"SpaceToDepth", convert::space_to_depth},
    {"Split", convert::split},
    {"Sqrt", unary<Fn::sqrt>},
    {"Squeeze", convert::squeeze},
    {"Sub", binary<Fn::sub>},
    {"Sum", variadic<Fn::add>},
    {"Swish", convert::swish},
    {"Tanh", unary<Fn::tanh>},
    {"ThresholdedRelu", convert::thresholded_relu},
    {"Tile", convert::tile},
    {"Transpose", convert::transpose},
    {"Unsqueeze", convert::unsqueeze},
    {"Upsample", convert::upsample},
    {"Where", convert::where},
    {"Xor", binary<Fn::bit_xor>},
});

}  // namespace

Converter find_converter(std::string_view op) {
  const auto* found = std::ranges::find(operators, op, &Operator::name);
  return found == operators.end() ? nullptr : found->convert;
}

}  // namespace burnish::onnx
