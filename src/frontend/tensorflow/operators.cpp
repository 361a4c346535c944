#include "frontend/tensorflow/operators.h"

#include <algorithm>
#include <array>
#include <limits>

#include "frontend/spell/activations.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/functions.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/convert.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "support/text.h"

namespace burnish::tensorflow {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Values both_inputs(Call& call) { return spell::stretch_together({call.input(0), call.input(1)}); }

template <Fn fn>
Items unary(Call& call) {
  return {spell::unary(fn, call.input(0))};
}

template <Fn fn>
Items rounding(Call& call) {
  return is_integer(call.input(0).dtype()) ? Items{call.input(0)} : unary<fn>(call);
}

template <Fn fn>
Items binary(Call& call) {
  return {ops::elementwise(fn, both_inputs(call))};
}

template <Fn fn>
Items mirrored(Call& call) {
  const Values in = both_inputs(call);
  return {ops::elementwise(fn, {in[1], in[0]})};
}

template <Value (*function)(Value)>
Items spelled(Call& call) {
  return {function(call.input(0))};
}

template <Value (*function)(Value, Value)>
Items paired(Call& call) {
  const Values in = both_inputs(call);
  return {function(in[0], in[1])};
}

Value elu(Value x) { return spell::elu(x, 1); }
Value erfc(Value x) { return -spell::unary(Fn::erf, x) + 1; }
Value is_finite(Value x) { return spell::less(spell::unary(Fn::abs, x), infinity); }
Value is_infinite(Value x) {
  return spell::equal(spell::unary(Fn::abs, x), spell::number(x, infinity));
}
Value ones_like(Value x) { return ops::broadcast(spell::number(x, 1), x.shape()); }
Value reciprocal(Value x) { return 1 / x; }
Value reciprocal_root(Value x) { return 1 / spell::unary(Fn::sqrt, x); }
Value relu6(Value x) { return spell::clip(x, 0, 6); }
Value selu(Value x) { return spell::elu(x, 1.6732632423543772) * 1.0507009873554805; }
Value square(Value x) { return x * x; }
Value zeros_like(Value x) { return ops::broadcast(spell::number(x, 0), x.shape()); }

Value zero_where_zero(Value b, Value result) {
  const Value zero = spell::number(b, 0);
  return spell::select(spell::equal(b, zero), zero, result);
}

Value divide_or_zero(Value a, Value b) { return zero_where_zero(b, a / b); }
Value multiply_or_zero(Value a, Value b) { return zero_where_zero(b, a * b); }
Value squared_difference(Value a, Value b) { return square(a - b); }

Value floor_quotient(Value a, Value b) {
  return is_float(a.dtype()) ? spell::unary(Fn::floor, a / b) : spell::floor_div(a, b);
}

Value floor_remainder(Value a, Value b) {
  return is_float(a.dtype()) ? spell::float_modulo(a, b) : spell::floor_mod(a, b);
}

Value truncated_quotient(Value a, Value b) {
  const Value exact = a / b;
  return is_float(a.dtype())
             ? spell::sign(exact) * spell::unary(Fn::floor, spell::unary(Fn::abs, exact))
             : exact;
}

Value truncated_remainder(Value a, Value b) {
  return is_float(a.dtype()) ? spell::float_remainder(a, b) : ops::elementwise(Fn::rem, {a, b});
}

struct Operator {
  std::string_view name;
  Converter convert;
  std::string_view outputs;  // Their names, if there are several.
};

constexpr std::string_view batch_norm_outputs =
    "y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3";

constexpr auto operators = std::to_array<Operator>({
    {"Abs", unary<Fn::abs>},
    {"Acos", spelled<spell::acos>},
    {"Acosh", spelled<spell::acosh>},
    {"Add", binary<Fn::add>},
    {"AddN", convert::add_all},
    {"AddV2", binary<Fn::add>},
    {"All", convert::reduce_min},
    {"Any", convert::reduce_max},
    {"ArgMax", convert::arg_max},
    {"ArgMin", convert::arg_min},
    {"Asin", spelled<spell::asin>},
    {"Asinh", spelled<spell::asinh>},
    {"Assert", convert::nothing},
    {"Atan", unary<Fn::atan>},
    {"Atan2", paired<spell::atan2>},
    {"Atanh", spelled<spell::atanh>},
    {"AvgPool", convert::average_pool},
    {"AvgPool3D", convert::average_pool},
    {"BatchMatMul", convert::batch_matmul},
    {"BatchMatMulV2", convert::batch_matmul},
    {"BatchMatMulV3", convert::batch_matmul},
    {"BatchNormWithGlobalNormalization", convert::global_batch_norm},
    {"BatchToSpace", convert::batch_to_space},
    {"BatchToSpaceND", convert::batch_to_space},
    {"BiasAdd", convert::bias_add},
    {"Bitcast", convert::bitcast},
    {"BitwiseAnd", binary<Fn::bit_and>},
    {"BitwiseOr", binary<Fn::bit_or>},
    {"BitwiseXor", binary<Fn::bit_xor>},
    {"BroadcastArgs", convert::broadcast_shapes},
    {"BroadcastTo", convert::broadcast_to},
    {"Case", convert::choose},
    {"Cast", convert::cast},
    {"Ceil", rounding<Fn::ceil>},
    {"CheckNumerics", convert::identity},
    {"ClipByValue", convert::clip},
    {"CombinedNonMaxSuppression", convert::suppress_by_class,
     "nmsed_boxes nmsed_scores nmsed_classes valid_detections"},
    {"Concat", convert::concat_axis_first},
    {"ConcatV2", convert::concat},
    {"Const", convert::constant},
    {"Conv", convert::conv},
    {"Conv2D", convert::conv},
    {"Conv2DBackpropInput", convert::conv_transpose},
    {"Conv3D", convert::conv},
    {"Conv3DBackpropInputV2", convert::conv_transpose},
    {"Cos", unary<Fn::cos>},
    {"Cosh", spelled<spell::cosh>},
    {"CropAndResize", convert::crop_and_resize},
    {"Cumprod", convert::running_product},
    {"Cumsum", convert::running_sum},
    {"DepthToSpace", convert::depth_to_space},
    {"DepthwiseConv2dNative", convert::depthwise_conv},
    {"Div", binary<Fn::div>},
    {"DivNoNan", paired<divide_or_zero>},
    {"Einsum", convert::einsum},
    {"Elu", spelled<elu>},
    {"EmptyTensorList", convert::empty_list},
    {"EnsureShape", convert::identity},
    {"Enter", convert::enter},
    {"Equal", convert::equal},
    {"Erf", unary<Fn::erf>},
    {"Erfc", spelled<erfc>},
    {"EuclideanNorm", convert::reduce_norm},
    {"Exit", convert::exit},
    {"Exp", unary<Fn::exp>},
    {"ExpandDims", convert::expand_dims},
    {"Expm1", spelled<spell::expm1>},
    {"ExtractImagePatches", convert::patches},
    {"FakeQuantWithMinMaxArgs", convert::fake_quantize},
    {"FakeQuantWithMinMaxVars", convert::fake_quantize},
    {"FakeQuantWithMinMaxVarsPerChannel", convert::fake_quantize},
    {"Fill", convert::fill},
    {"Floor", rounding<Fn::floor>},
    {"FloorDiv", paired<floor_quotient>},
    {"FloorMod", paired<floor_remainder>},
    {"FusedBatchNorm", convert::batch_norm, batch_norm_outputs},
    {"FusedBatchNormV2", convert::batch_norm, batch_norm_outputs},
    {"FusedBatchNormV3", convert::batch_norm, batch_norm_outputs},
    {"Gather", convert::gather},
    {"GatherNd", convert::gather_tuples},
    {"GatherV2", convert::gather},
    {"Greater", mirrored<Fn::less>},
    {"GreaterEqual", mirrored<Fn::less_equal>},
    {"Identity", convert::identity},
    {"IdentityN", convert::identities},
    {"If", convert::branch},
    {"Inv", spelled<reciprocal>},
    {"Invert", unary<Fn::bit_not>},
    {"IsFinite", spelled<is_finite>},
    {"IsInf", spelled<is_infinite>},
    {"IsNan", spelled<spell::is_nan>},
    {"LRN", convert::local_response_norm},
    {"LeakyRelu", convert::leaky_relu},
    {"LeftShift", binary<Fn::shift_left>},
    {"Less", binary<Fn::less>},
    {"LessEqual", binary<Fn::less_equal>},
    {"LinSpace", convert::linear_space},
    {"Log", unary<Fn::log>},
    {"Log1p", spelled<spell::log1p>},
    {"LogSoftmax", convert::log_softmax},
    {"LogicalAnd", binary<Fn::bit_and>},
    {"LogicalNot", unary<Fn::bit_not>},
    {"LogicalOr", binary<Fn::bit_or>},
    {"LoopCond", convert::loop_condition},
    {"MatMul", convert::matmul},
    {"MatrixBandPart", convert::band_part},
    {"Max", convert::reduce_max},
    {"MaxPool", convert::max_pool},
    {"MaxPool3D", convert::max_pool},
    {"MaxPoolV2", convert::max_pool},
    {"Maximum", binary<Fn::max>},
    {"Mean", convert::reduce_mean},
    {"Merge", convert::merge, "output value_index"},
    {"Min", convert::reduce_min},
    {"Minimum", binary<Fn::min>},
    {"MirrorPad", convert::mirror_pad},
    {"Mod", paired<truncated_remainder>},
    {"Mul", binary<Fn::mul>},
    {"MulNoNan", paired<multiply_or_zero>},
    {"Neg", unary<Fn::neg>},
    {"NextIteration", convert::next_iteration},
    {"NoOp", convert::nothing},
    {"NonMaxSuppression", convert::suppress},
    {"NonMaxSuppressionV2", convert::suppress},
    {"NonMaxSuppressionV3", convert::suppress},
    {"NonMaxSuppressionV4", convert::suppress_with_count, "selected_indices valid_outputs"},
    {"NonMaxSuppressionV5", convert::suppress_with_scores,
     "selected_indices selected_scores valid_outputs"},
    {"NotEqual", convert::not_equal},
    {"OneHot", convert::one_hot},
    {"OnesLike", spelled<ones_like>},
    {"Pack", convert::pack},
    {"Pad", convert::pad},
    {"PadV2", convert::pad},
    {"PartitionedCall", convert::call},
    {"Placeholder", convert::placeholder},
    {"PlaceholderWithDefault", convert::identity},
    {"Pow", convert::pow},
    {"PreventGradient", convert::identity},
    {"Prod", convert::reduce_product},
    {"Range", convert::range},
    {"Rank", convert::rank},
    {"ReadVariableOp", convert::identity},
    {"RealDiv", binary<Fn::div>},
    {"Reciprocal", spelled<reciprocal>},
    {"RefEnter", convert::enter},
    {"RefIdentity", convert::identity},
    {"RefSwitch", convert::switch_to, "output_false output_true"},
    {"Relu", spelled<ops::relu>},
    {"Relu6", spelled<relu6>},
    {"Reshape", convert::reshape},
    {"ResizeBicubic", convert::resize_bicubic},
    {"ResizeBilinear", convert::resize_bilinear},
    {"ResizeNearestNeighbor", convert::resize_nearest},
    {"ResourceGather", convert::gather},
    {"ReverseSequence", convert::reverse_sequence},
    {"ReverseV2", convert::reverse},
    {"RightShift", paired<spell::shift_right>},
    {"Rint", rounding<Fn::round>},
    {"Roll", convert::roll},
    {"Round", rounding<Fn::round>},
    {"Rsqrt", spelled<reciprocal_root>},
    {"ScatterNd", convert::scatter_into_zeros},
    {"Select", convert::select_rows},
    {"SelectV2", convert::select},
    {"Selu", spelled<selu>},
    {"Shape", convert::shapes},
    {"ShapeN", convert::shapes},
    {"Sigmoid", unary<Fn::sigmoid>},
    {"Sign", spelled<spell::sign>},
    {"Sin", unary<Fn::sin>},
    {"Sinh", spelled<spell::sinh>},
    {"Size", convert::size},
    {"Slice", convert::slice},
    {"Snapshot", convert::identity},
    {"Softmax", convert::softmax},
    {"Softplus", spelled<spell::softplus>},
    {"Softsign", spelled<spell::softsign>},
    {"SpaceToBatch", convert::space_to_batch},
    {"SpaceToBatchND", convert::space_to_batch},
    {"SpaceToDepth", convert::space_to_depth},
    {"Split", convert::split},
    {"SplitV", convert::split_sizes},
    {"Sqrt", unary<Fn::sqrt>},
    {"Square", spelled<square>},
    {"SquaredDifference", paired<squared_difference>},
    {"Squeeze", convert::squeeze},
    {"StatefulPartitionedCall", convert::call},
    {"StatelessCase", convert::choose},
    {"StatelessIf", convert::branch},
    {"StatelessWhile", convert::loop},
    {"StopGradient", convert::identity},
    {"StridedSlice", convert::strided_slice},
    {"Sub", binary<Fn::sub>},
    {"Sum", convert::reduce_sum},
    {"Switch", convert::switch_to, "output_false output_true"},
    {"Tan", spelled<spell::tan>},
    {"Tanh", unary<Fn::tanh>},
    {"TensorArrayConcatV3", convert::array_concat, "value lengths"},
    {"TensorArrayGatherV3", convert::array_gather},
    {"TensorArrayReadV3", convert::array_read},
    {"TensorArrayScatterV3", convert::array_scatter},
    {"TensorArraySizeV3", convert::array_size},
    {"TensorArrayV3", convert::array, "handle flow"},
    {"TensorArrayWriteV3", convert::array_write},
    {"TensorListConcatV2", convert::list_concat, "tensor lengths"},
    {"TensorListFromTensor", convert::list_from_tensor},
    {"TensorListGather", convert::list_gather},
    {"TensorListGetItem", convert::list_get},
    {"TensorListLength", convert::list_length},
    {"TensorListPopBack", convert::list_pop, "output_handle tensor"},
    {"TensorListPushBack", convert::list_push},
    {"TensorListReserve", convert::list_reserve},
    {"TensorListResize", convert::list_resize},
    {"TensorListScatterIntoExistingList", convert::list_scatter},
    {"TensorListSetItem", convert::list_set},
    {"TensorListStack", convert::list_stack},
    {"TensorScatterAdd", convert::scatter_add},
    {"TensorScatterMax", convert::scatter_max},
    {"TensorScatterMin", convert::scatter_min},
    {"TensorScatterSub", convert::scatter_subtract},
    {"TensorScatterUpdate", convert::scatter_replace},
    {"Tile", convert::tile},
    {"TopKV2", convert::top_k, "values indices"},
    {"Transpose", convert::transpose},
    {"TruncateDiv", paired<truncated_quotient>},
    {"TruncateMod", paired<truncated_remainder>},
    {"Unique", convert::unique, "y idx count"},
    {"UniqueWithCounts", convert::unique, "y idx count"},
    {"Unpack", convert::unpack},
    {"UnsortedSegmentSum", convert::segment_sum},
    {"VarHandleOp", convert::variable},
    {"Variable", convert::variable},
    {"VariableShape", convert::shapes},
    {"VariableV2", convert::variable},
    {"Where", convert::where},
    {"While", convert::loop},
    {"ZerosLike", spelled<zeros_like>},
    {"_SwitchN", convert::switch_to},
});

const Operator* find_operator(std::string_view op) {
  const auto found = std::ranges::find(operators, op, &Operator::name);
  return found == operators.end() ? nullptr : &*found;
}

}  // namespace

Converter find_converter(std::string_view op) {
  const Operator* found = find_operator(op);
  return found ? found->convert : nullptr;
}

int find_output(std::string_view op, std::string_view name) {
  const Operator* found = find_operator(op);
  if (!found || found->outputs.empty()) return 0;
  const std::vector<std::string> names = split(found->outputs, " ");
  return static_cast<int>(std::ranges::find(names, name) - names.begin());
}

}  // namespace burnish::tensorflow
