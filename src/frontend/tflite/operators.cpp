#include "frontend/tflite/operators.h"

#include <algorithm>
#include <array>

#include "frontend/tensorflow/operators.h"
#include "frontend/tflite/convert.h"

namespace burnish::tflite {
namespace {

namespace options {

using enum Option::Kind;

constexpr Option padding{word, 0, "padding", "SAME VALID"};
constexpr Option strides{window, 1, "strides"};

constexpr std::array activated{Option{activation, 0}};
constexpr std::array batch_matmul{Option{flag, 0, "adj_x"}, Option{flag, 1, "adj_y"}};
constexpr std::array bilinear{Option{flag, 2, "align_corners"},
                              Option{flag, 3, "half_pixel_centers"}};
constexpr std::array bitcast{Option{result_type, 0, "type"}};
constexpr std::array blocks{Option{integer, 0, "block_size"}};
constexpr std::array branch{Option{subgraph, 0, "then_branch"}, Option{subgraph, 1, "else_branch"}};
constexpr std::array cast{Option{result_type, 0, "DstT"}};
constexpr std::array concatenation{Option{operand, 0}, Option{activation, 1}};
constexpr std::array conv{padding, strides, Option{activation, 3}, Option{window, 4, "dilations"},
                          Option{fixed, 0, "filter_format", "OHWI"}};
constexpr std::array conv3d{padding, Option{volume, 1, "strides"}, Option{activation, 4},
                            Option{volume, 5, "dilations"}};
constexpr std::array cumsum{Option{flag, 0, "exclusive"}, Option{flag, 1, "reverse"}};
constexpr std::array depthwise{padding, strides, Option{activation, 4},
                               Option{window, 5, "dilations"},
                               Option{fixed, 0, "filter_format", "IHWO"}};
constexpr std::array fully_connected{Option{activation, 0},
                                     Option{unsupported, 1, "weights_format"},
                                     Option{flag, 2, "keep_num_dims"}};
constexpr std::array gather{Option{operand, 0}, Option{integer, 1, "batch_dims"}};
constexpr std::array gelu{Option{flag, 0, "approximate"}};
constexpr std::array leaky_relu{Option{real, 0, "alpha"}};
constexpr std::array loop{Option{subgraph, 0, "cond"}, Option{subgraph, 1, "body"}};
constexpr std::array mirror_pad{Option{word, 0, "mode", "REFLECT SYMMETRIC"}};
constexpr std::array nearest{Option{flag, 0, "align_corners"},
                             Option{flag, 1, "half_pixel_centers"}};
constexpr std::array one_hot{Option{integer, 0, "axis"}};
constexpr std::array pack{Option{integer, 1, "axis"}};
constexpr std::array pool{padding, strides, Option{window, 3, "ksize"}, Option{activation, 5}};
constexpr std::array position{Option{result_type, 0, "output_type"}};
constexpr std::array reduction{Option{flag, 0, "keep_dims"}};
constexpr std::array reshape{Option{list, 0, "new_shape"}};
constexpr std::array response_norm{Option{integer, 0, "depth_radius"}, Option{real, 1, "bias"},
                                   Option{real, 2, "alpha"}, Option{real, 3, "beta"}};
constexpr std::array reverse_sequence{Option{integer, 0, "seq_dim"},
                                      Option{integer, 1, "batch_dim"}};
constexpr std::array shape{Option{result_type, 0, "out_type"}};
constexpr std::array softmax{Option{real, 0, "beta"}};
constexpr std::array split{Option{integer, 0, "num_split"}};
constexpr std::array squeeze{Option{list, 0, "squeeze_dims"}};
constexpr std::array strided_slice{
    Option{integer, 0, "begin_mask"},       Option{integer, 1, "end_mask"},
    Option{integer, 2, "ellipsis_mask"},    Option{integer, 3, "new_axis_mask"},
    Option{integer, 4, "shrink_axis_mask"}, Option{unsupported, 5, "offset"}};
constexpr std::array suppression{Option{set, 0, "pad_to_max_output_size"}};
constexpr std::array transposed_conv{padding, strides, Option{activation, 3},
                                     Option{fixed, 0, "filter_format", "IHWO"}};
constexpr std::array unique{Option{result_type, 1, "out_idx"}};
constexpr std::array unpack{Option{integer, 0, "num"}, Option{integer, 1, "axis"}};
constexpr std::array within_one{Option{fixed, 0, "function", "RELU_N1_TO_1"}};
constexpr std::array zero_to_one{Option{fixed, 0, "function", "RELU_0_TO_1"}};

}  // namespace options

constexpr auto operators = std::to_array<LiteOperator>({
    {0, "ADD", "AddV2", options::activated, Integers::sum},
    {1, "AVERAGE_POOL_2D", "AvgPool", options::pool, Integers::average},
    {2, "CONCATENATION", "ConcatV2", options::concatenation},
    {3, "CONV_2D", "Conv2D", options::conv, Integers::product},
    {4, "DEPTHWISE_CONV_2D", "Conv2D", options::depthwise, Integers::product},
    {5, "DEPTH_TO_SPACE", "DepthToSpace", options::blocks},
    {6, "DEQUANTIZE", "Cast", options::cast},
    {7, "EMBEDDING_LOOKUP", convert::embedding_lookup},
    {8, "FLOOR", "Floor"},
    {9, "FULLY_CONNECTED", convert::fully_connected, options::fully_connected, Integers::product},
    {10, "HASHTABLE_LOOKUP"},
    {11, "L2_NORMALIZATION", convert::l2_normalize, options::activated},
    {12, "L2_POOL_2D"},
    {13, "LOCAL_RESPONSE_NORMALIZATION", "LRN", options::response_norm},
    {14, "LOGISTIC", "Sigmoid"},
    {15, "LSH_PROJECTION"},
    {16, "LSTM"},
    {17, "MAX_POOL_2D", "MaxPool", options::pool, Integers::as_stored},
    {18, "MUL", "Mul", options::activated, Integers::product},
    {19, "RELU", "Relu"},
    {20, "RELU_N1_TO_1", convert::activation, options::within_one},
    {21, "RELU6", "Relu6"},
    {22, "RESHAPE", convert::reshape, options::reshape, Integers::as_stored},
    {23, "RESIZE_BILINEAR", "ResizeBilinear", options::bilinear},
    {24, "RNN"},
    {25, "SOFTMAX", "Softmax", options::softmax},
    {26, "SPACE_TO_DEPTH", "SpaceToDepth", options::blocks},
    {27, "SVDF"},
    {28, "TANH", "Tanh"},
    {29, "CONCAT_EMBEDDINGS"},
    {30, "SKIP_GRAM"},
    {31, "CALL"},
    {custom_code, "TFLite_Detection_PostProcess", convert::detections},
    {33, "EMBEDDING_LOOKUP_SPARSE"},
    {34, "PAD", "Pad"},
    {35, "UNIDIRECTIONAL_SEQUENCE_RNN"},
    {36, "GATHER", "GatherV2", options::gather},
    {37, "BATCH_TO_SPACE_ND", "BatchToSpaceND"},
    {38, "SPACE_TO_BATCH_ND", "SpaceToBatchND"},
    {39, "TRANSPOSE", "Transpose", {}, Integers::as_stored},
    {40, "MEAN", "Mean", options::reduction},
    {41, "SUB", "Sub", options::activated, Integers::sum},
    {42, "DIV", "Div", options::activated},
    {43, "SQUEEZE", "Squeeze", options::squeeze, Integers::as_stored},
    {44, "UNIDIRECTIONAL_SEQUENCE_LSTM"},
    {45, "STRIDED_SLICE", "StridedSlice", options::strided_slice},
    {46, "BIDIRECTIONAL_SEQUENCE_RNN"},
    {47, "EXP", "Exp"},
    {48, "TOPK_V2", "TopKV2"},
    {49, "SPLIT", "Split", options::split},
    {50, "LOG_SOFTMAX", "LogSoftmax"},
    {52, "BIDIRECTIONAL_SEQUENCE_LSTM"},
    {53, "CAST", "Cast", options::cast, Integers::as_stored},
    {54, "PRELU", convert::prelu},
    {55, "MAXIMUM", "Maximum"},
    {56, "ARG_MAX", "ArgMax", options::position},
    {57, "MINIMUM", "Minimum"},
    {58, "LESS", "Less"},
    {59, "NEG", "Neg"},
    {60, "PADV2", "PadV2"},
    {61, "GREATER", "Greater"},
    {62, "GREATER_EQUAL", "GreaterEqual"},
    {63, "LESS_EQUAL", "LessEqual"},
    {64, "SELECT", "Select"},
    {65, "SLICE", "Slice"},
    {66, "SIN", "Sin"},
    {67, "TRANSPOSE_CONV", "Conv2DBackpropInput", options::transposed_conv, Integers::product},
    {68, "SPARSE_TO_DENSE"},
    {69, "TILE", "Tile"},
    {70, "EXPAND_DIMS", "ExpandDims", {}, Integers::as_stored},
    {71, "EQUAL", "Equal"},
    {72, "NOT_EQUAL", "NotEqual"},
    {73, "LOG", "Log"},
    {74, "SUM", "Sum", options::reduction},
    {75, "SQRT", "Sqrt"},
    {76, "RSQRT", "Rsqrt"},
    {77, "SHAPE", "Shape", options::shape},
    {78, "POW", "Pow"},
    {79, "ARG_MIN", "ArgMin", options::position},
    {80, "FAKE_QUANT"},
    {81, "REDUCE_PROD", "Prod", options::reduction},
    {82, "REDUCE_MAX", "Max", options::reduction},
    {83, "PACK", "Pack", options::pack},
    {84, "LOGICAL_OR", "LogicalOr"},
    {85, "ONE_HOT", "OneHot", options::one_hot},
    {86, "LOGICAL_AND", "LogicalAnd"},
    {87, "LOGICAL_NOT", "LogicalNot"},
    {88, "UNPACK", "Unpack", options::unpack},
    {89, "REDUCE_MIN", "Min", options::reduction},
    {90, "FLOOR_DIV", "FloorDiv"},
    {91, "REDUCE_ANY", "Any", options::reduction},
    {92, "SQUARE", "Square"},
    {93, "ZEROS_LIKE", "ZerosLike"},
    {94, "FILL", "Fill"},
    {95, "FLOOR_MOD", "FloorMod"},
    {96, "RANGE", "Range"},
    {97, "RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor", options::nearest},
    {98, "LEAKY_RELU", "LeakyRelu", options::leaky_relu},
    {99, "SQUARED_DIFFERENCE", "SquaredDifference"},
    {100, "MIRROR_PAD", "MirrorPad", options::mirror_pad},
    {101, "ABS", "Abs"},
    {102, "SPLIT_V", "SplitV", options::split},
    {103, "UNIQUE", "Unique", options::unique},
    {104, "CEIL", "Ceil"},
    {105, "REVERSE_V2", "ReverseV2"},
    {106, "ADD_N", "AddN"},
    {107, "GATHER_ND", "GatherNd"},
    {108, "COS", "Cos"},
    {109, "WHERE", "Where"},
    {110, "RANK", "Rank"},
    {111, "ELU", "Elu"},
    {112, "REVERSE_SEQUENCE", "ReverseSequence", options::reverse_sequence},
    {113, "MATRIX_DIAG"},
    {114, "QUANTIZE", "Identity"},
    {115, "MATRIX_SET_DIAG"},
    {116, "ROUND", "Round"},
    {117, "HARD_SWISH", convert::hard_swish},
    {118, "IF", "If", options::branch, Integers::as_stored},
    {119, "WHILE", "While", options::loop, Integers::as_stored},
    {120, "NON_MAX_SUPPRESSION_V4", "NonMaxSuppressionV4", options::suppression},
    {121, "NON_MAX_SUPPRESSION_V5", "NonMaxSuppressionV5", options::suppression},
    {122, "SCATTER_ND", "ScatterNd"},
    {123, "SELECT_V2", "SelectV2"},
    {124, "DENSIFY"},
    {125, "SEGMENT_SUM"},
    {126, "BATCH_MATMUL", "BatchMatMulV2", options::batch_matmul, Integers::product},
    {128, "CUMSUM", "Cumsum", options::cumsum},
    {129, "CALL_ONCE"},
    {130, "BROADCAST_TO", "BroadcastTo"},
    {131, "RFFT2D"},
    {132, "CONV_3D", "Conv3D", options::conv3d},
    {133, "IMAG"},
    {134, "REAL"},
    {135, "COMPLEX_ABS"},
    {136, "HASHTABLE"},
    {137, "HASHTABLE_FIND"},
    {138, "HASHTABLE_IMPORT"},
    {139, "HASHTABLE_SIZE"},
    {140, "REDUCE_ALL", "All", options::reduction},
    {141, "CONV_3D_TRANSPOSE", "Conv3DBackpropInputV2", options::conv3d},
    {142, "VAR_HANDLE"},
    {143, "READ_VARIABLE"},
    {144, "ASSIGN_VARIABLE"},
    {145, "BROADCAST_ARGS", "BroadcastArgs"},
    {146, "RANDOM_STANDARD_NORMAL"},
    {147, "BUCKETIZE"},
    {148, "RANDOM_UNIFORM"},
    {149, "MULTINOMIAL"},
    {150, "GELU", convert::gelu, options::gelu},
    {151, "DYNAMIC_UPDATE_SLICE", convert::update_slice},
    {152, "RELU_0_TO_1", convert::activation, options::zero_to_one},
    {153, "UNSORTED_SEGMENT_PROD"},
    {154, "UNSORTED_SEGMENT_MAX"},
    {155, "UNSORTED_SEGMENT_SUM", "UnsortedSegmentSum"},
    {156, "ATAN2", "Atan2"},
    {157, "UNSORTED_SEGMENT_MIN"},
    {158, "SIGN", "Sign"},
    {159, "BITCAST", "Bitcast", options::bitcast},
    {160, "BITWISE_XOR", "BitwiseXor"},
    {161, "RIGHT_SHIFT", "RightShift"},
    {203, "DILATE"},
    {205, "REDUCE_WINDOW"},
    {206, "STABLEHLO_COMPOSITE"},
});

}  // namespace

tensorflow::Converter LiteOperator::converter() const {
  const auto* op = std::get_if<std::string_view>(&meaning);
  return op ? tensorflow::find_converter(*op) : std::get<tensorflow::Converter>(meaning);
}

const LiteOperator* find_operator(int code, std::string_view custom_name) {
  const auto found = std::ranges::find_if(operators, [&](const LiteOperator& row) {
    return row.code == code && (code != custom_code || row.name == custom_name);
  });
  return found == operators.end() ? nullptr : &*found;
}

}  // namespace burnish::tflite
