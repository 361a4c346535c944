#include "frontend/onnx/operators.h"

#include <algorithm>
#include <array>

#include "frontend/onnx/convert.h"
#include "frontend/onnx/microsoft.h"
#include "frontend/spell/activations.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/functions.h"
#include "ops/elementwise.h"

namespace burnish::onnx {
namespace {

template <Fn fn>
Values unary(Call& call) {
  return {spell::unary(fn, call.input(0))};
}

template <Fn fn>
Values binary(Call& call) {
  return {ops::elementwise(fn, spell::stretch_together({call.input(0), call.input(1)}))};
}

template <Fn fn>
Values mirrored(Call& call) {
  return {ops::elementwise(fn, spell::stretch_together({call.input(1), call.input(0)}))};
}

template <Fn fn>
Values variadic(Call& call) {
  return {spell::fold(fn, spell::stretch_together(call.inputs()))};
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
    {"Acos", spelled<spell::acos>},
    {"Acosh", spelled<spell::acosh>},
    {"Add", binary<Fn::add>},
    {"AffineGrid", convert::affine_grid},
    {"And", binary<Fn::bit_and>},
    {"ArgMax", convert::arg_max},
    {"ArgMin", convert::arg_min},
    {"Asin", spelled<spell::asin>},
    {"Asinh", spelled<spell::asinh>},
    {"Atan", unary<Fn::atan>},
    {"Atanh", spelled<spell::atanh>},
    {"Attention", convert::attention},
    {"AveragePool", convert::average_pool},
    {"BatchNormalization", convert::batch_norm},
    {"BitCast", convert::bit_cast},
    {"BitShift", convert::bit_shift},
    {"BitwiseAnd", binary<Fn::bit_and>},
    {"BitwiseNot", unary<Fn::bit_not>},
    {"BitwiseOr", binary<Fn::bit_or>},
    {"BitwiseXor", binary<Fn::bit_xor>},
    {"BlackmanWindow", convert::blackman_window},
    {"Cast", convert::cast},
    {"CastLike", convert::cast_like},
    {"CausalConvWithState", convert::causal_conv_with_state},
    {"Ceil", unary<Fn::ceil>},
    {"Celu", convert::celu},
    {"CenterCropPad", convert::center_crop_pad},
    {"Clip", convert::clip},
    {"Col2Im", convert::col2im},
    {"Compress", convert::compress},
    {"Concat", convert::concat},
    {"Constant", convert::constant},
    {"ConstantOfShape", convert::constant_of_shape},
    {"Conv", convert::conv},
    {"ConvInteger", convert::conv_integer},
    {"ConvTranspose", convert::conv_transpose},
    {"Cos", unary<Fn::cos>},
    {"Cosh", spelled<spell::cosh>},
    {"CumProd", convert::cum_prod},
    {"CumSum", convert::cum_sum},
    {"DFT", convert::dft},
    {"DeformConv", convert::deform_conv},
    {"DepthToSpace", convert::depth_to_space},
    {"DequantizeLinear", convert::dequantize_linear},
    {"Det", convert::det},
    {"Div", binary<Fn::div>},
    {"Dropout", convert::dropout},
    {"DynamicQuantizeLinear", convert::dynamic_quantize_linear},
    {"Einsum", convert::einsum},
    {"Elu", convert::elu},
    {"Equal", binary<Fn::equal>},
    {"Erf", unary<Fn::erf>},
    {"Exp", unary<Fn::exp>},
    {"Expand", convert::expand},
    {"Expm1", spelled<spell::expm1>},
    {"EyeLike", convert::eye_like},
    {"Flatten", convert::flatten},
    {"Floor", unary<Fn::floor>},
    {"GRU", convert::gru},
    {"Gather", convert::gather},
    {"GatherElements", convert::gather_elements},
    {"GatherND", convert::gather_nd},
    {"GeGLU", convert::geglu},
    {"Gelu", convert::gelu},
    {"Gemm", convert::gemm},
    {"GlobalAveragePool", convert::global_average_pool},
    {"GlobalLpPool", convert::global_lp_pool},
    {"GlobalMaxPool", convert::global_max_pool},
    {"Greater", mirrored<Fn::less>},
    {"GreaterOrEqual", mirrored<Fn::less_equal>},
    {"GridSample", convert::grid_sample},
    {"GroupNormalization", convert::group_norm},
    {"GroupedMatMul", convert::grouped_matmul},
    {"HammingWindow", convert::hamming_window},
    {"HannWindow", convert::hann_window},
    {"HardSigmoid", convert::hard_sigmoid},
    {"HardSwish", spelled<spell::hard_swish>},
    {"Hardmax", convert::hardmax},
    {"InstanceNormalization", convert::instance_norm},
    {"IsInf", convert::is_inf},
    {"IsNaN", spelled<spell::is_nan>},
    {"LRN", convert::local_response_norm},
    {"LSTM", convert::lstm},
    {"LayerNormalization", convert::layer_norm},
    {"LeakyRelu", convert::leaky_relu},
    {"Less", binary<Fn::less>},
    {"LessOrEqual", binary<Fn::less_equal>},
    {"LinearAttention", convert::linear_attention},
    {"Log", unary<Fn::log>},
    {"Log1p", spelled<spell::log1p>},
    {"LogCumSumExp", convert::log_cum_sum_exp},
    {"LogSoftmax", convert::log_softmax},
    {"LpNormalization", convert::lp_norm},
    {"LpPool", convert::lp_pool},
    {"MatMul", convert::matmul},
    {"MatMulInteger", convert::matmul_integer},
    {"Max", variadic<Fn::max>},
    {"MaxPool", convert::max_pool},
    {"MaxRoiPool", convert::max_roi_pool},
    {"MaxUnpool", convert::max_unpool},
    {"Mean", convert::mean},
    {"MeanVarianceNormalization", convert::mean_variance_norm},
    {"MelWeightMatrix", convert::mel_weight_matrix},
    {"Min", variadic<Fn::min>},
    {"Mish", spelled<spell::mish>},
    {"Mod", convert::mod},
    {"Mul", binary<Fn::mul>},
    {"Neg", unary<Fn::neg>},
    {"NegativeLogLikelihoodLoss", convert::negative_log_likelihood},
    {"NonMaxSuppression", convert::non_max_suppression},
    {"NonZero", convert::non_zero},
    {"Not", unary<Fn::bit_not>},
    {"OneHot", convert::one_hot},
    {"Or", binary<Fn::bit_or>},
    {"PRelu", convert::prelu},
    {"Pack", convert::pack},
    {"Pad", convert::pad},
    {"Pow", convert::pow},
    {"QLinearConv", convert::qlinear_conv},
    {"QLinearMatMul", convert::qlinear_matmul},
    {"QuantizeLinear", convert::quantize_linear},
    {"RMSNormalization", convert::rms_norm},
    {"RNN", convert::rnn},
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
    {"ReverseSequence", convert::reverse_sequence},
    {"RoiAlign", convert::roi_align},
    {"RotaryEmbedding", convert::rotary_embedding},
    {"Round", unary<Fn::round>},
    {"STFT", convert::stft},
    {"Scatter", convert::scatter_elements},
    {"ScatterElements", convert::scatter_elements},
    {"ScatterND", convert::scatter_nd},
    {"Selu", convert::selu},
    {"Shape", convert::shape},
    {"Shrink", convert::shrink},
    {"Sigmoid", unary<Fn::sigmoid>},
    {"Sign", spelled<spell::sign>},
    {"SimplifiedLayerNormalization", convert::rms_norm},
    {"Sin", unary<Fn::sin>},
    {"Sinh", spelled<spell::sinh>},
    {"Size", convert::size},
    {"Slice", convert::slice},
    {"Softmax", convert::softmax},
    {"SoftmaxCrossEntropyLoss", convert::softmax_cross_entropy},
    {"Softplus", spelled<spell::softplus>},
    {"Softsign", spelled<spell::softsign>},
    {"SpaceToDepth", convert::space_to_depth},
    {"Split", convert::split},
    {"Sqrt", unary<Fn::sqrt>},
    {"Squeeze", convert::squeeze},
    {"Sub", binary<Fn::sub>},
    {"Sum", variadic<Fn::add>},
    {"SwiGLU", convert::swiglu},
    {"Swish", convert::swish},
    {"Tan", spelled<spell::tan>},
    {"Tanh", unary<Fn::tanh>},
    {"TensorScatter", convert::tensor_scatter},
    {"TfIdfVectorizer", convert::tf_idf_vectorizer},
    {"ThresholdedRelu", convert::thresholded_relu},
    {"Tile", convert::tile},
    {"TopK", convert::top_k},
    {"Transpose", convert::transpose},
    {"Trilu", convert::trilu},
    {"Unique", convert::unique},
    {"Unpack", convert::unpack_codes},
    {"Unsqueeze", convert::unsqueeze},
    {"Upsample", convert::upsample},
    {"Where", convert::where},
    {"Xor", binary<Fn::bit_xor>},
    {"com.microsoft.Attention", microsoft::attention},
    {"com.microsoft.BiasGelu", microsoft::bias_gelu},
    {"com.microsoft.DequantizeLinear", convert::dequantize_linear},
    {"com.microsoft.EmbedLayerNormalization", microsoft::embed_layer_norm},
    {"com.microsoft.FastGelu", microsoft::fast_gelu},
    {"com.microsoft.FusedConv", microsoft::fused_conv},
    {"com.microsoft.FusedGemm", microsoft::fused_gemm},
    {"com.microsoft.FusedMatMul", microsoft::fused_matmul},
    {"com.microsoft.Gelu", spelled<spell::gelu>},
    {"com.microsoft.GroupQueryAttention", microsoft::group_query_attention},
    {"com.microsoft.MultiHeadAttention", microsoft::multi_head_attention},
    {"com.microsoft.QGemm", microsoft::qgemm},
    {"com.microsoft.QLinearAdd", microsoft::qlinear_add},
    {"com.microsoft.QLinearAveragePool", microsoft::qlinear_average_pool},
    {"com.microsoft.QLinearConcat", microsoft::qlinear_concat},
    {"com.microsoft.QLinearGlobalAveragePool", microsoft::qlinear_global_average_pool},
    {"com.microsoft.QLinearLeakyRelu", microsoft::qlinear_leaky_relu},
    {"com.microsoft.QLinearMul", microsoft::qlinear_mul},
    {"com.microsoft.QLinearSigmoid", microsoft::qlinear_sigmoid},
    {"com.microsoft.QLinearSoftmax", microsoft::qlinear_softmax},
    {"com.microsoft.QuantizeLinear", convert::quantize_linear},
    {"com.microsoft.QuickGelu", microsoft::quick_gelu},
    {"com.microsoft.RotaryEmbedding", microsoft::rotary_embedding},
    {"com.microsoft.SkipLayerNormalization", microsoft::skip_layer_norm},
    {"com.microsoft.SkipSimplifiedLayerNormalization", microsoft::skip_rms_norm},
});

}  // namespace

Converter find_converter(std::string_view op) {
  const auto* found = std::ranges::find(operators, op, &Operator::name);
  return found == operators.end() ? nullptr : found->convert;
}

}  // namespace burnish::onnx
