// The converters, by the file that holds them. operators.cpp says which operator each one serves.
#pragma once

#include "frontend/onnx/call.h"

namespace burnish::onnx::convert {

// convert_arithmetic.cpp
Values bit_cast(Call& call);
Values bit_shift(Call& call);
Values cast(Call& call);
Values cast_like(Call& call);
Values clip(Call& call);
Values is_inf(Call& call);
Values mean(Call& call);
Values mod(Call& call);
Values pow(Call& call);
Values reciprocal(Call& call);
Values where(Call& call);

// convert_activations.cpp
Values celu(Call& call);
Values elu(Call& call);
Values gelu(Call& call);
Values hard_sigmoid(Call& call);
Values leaky_relu(Call& call);
Values prelu(Call& call);
Values selu(Call& call);
Values shrink(Call& call);
Values swish(Call& call);
Values thresholded_relu(Call& call);

// convert_quantized.cpp
Values conv_integer(Call& call);
Values dequantize_linear(Call& call);
Values dynamic_quantize_linear(Call& call);
Values matmul_integer(Call& call);
Values qlinear_conv(Call& call);
Values qlinear_matmul(Call& call);
Values quantize_linear(Call& call);

// convert_layers.cpp. The first two take only their attributes and sizes from the node.
Value average_pool_of(Call& call, Value x);
Value convolve(Call& call, Value x, Value weights, std::optional<Value> bias);
Values average_pool(Call& call);
Values col2im(Call& call);
Values conv(Call& call);
Values conv_transpose(Call& call);
Values det(Call& call);
Values dropout(Call& call);
Values gemm(Call& call);
Values lp_pool(Call& call);
Values matmul(Call& call);
Values max_pool(Call& call);
Values max_roi_pool(Call& call);
Values max_unpool(Call& call);

// convert_norms.cpp
Values batch_norm(Call& call);
Values group_norm(Call& call);
Values hardmax(Call& call);
Values instance_norm(Call& call);
Values layer_norm(Call& call);
Values local_response_norm(Call& call);
Values log_softmax(Call& call);
Values lp_norm(Call& call);
Values rms_norm(Call& call);
Values mean_variance_norm(Call& call);
Values softmax(Call& call);

// convert_attention.cpp
Values attention(Call& call);
Values rotary_embedding(Call& call);

// convert_state_spaces.cpp
Values causal_conv_with_state(Call& call);
Values linear_attention(Call& call);

// convert_products.cpp
Values einsum(Call& call);
Values geglu(Call& call);
Values grouped_matmul(Call& call);
Values swiglu(Call& call);

// convert_reductions.cpp
Values arg_max(Call& call);
Values arg_min(Call& call);
Values global_average_pool(Call& call);
Values global_lp_pool(Call& call);
Values global_max_pool(Call& call);
Values reduce_l1(Call& call);
Values reduce_l2(Call& call);
Values reduce_log_sum(Call& call);
Values reduce_log_sum_exp(Call& call);
Values reduce_max(Call& call);
Values reduce_mean(Call& call);
Values reduce_min(Call& call);
Values reduce_prod(Call& call);
Values reduce_sum(Call& call);
Values reduce_sum_square(Call& call);

// convert_shapes.cpp
Values constant(Call& call);
Values constant_of_shape(Call& call);
Values flatten(Call& call);
Values range(Call& call);
Values reshape(Call& call);
Values shape(Call& call);
Values size(Call& call);
Values squeeze(Call& call);
Values unsqueeze(Call& call);

// convert_movement.cpp
Values center_crop_pad(Call& call);
Values concat(Call& call);
Values depth_to_space(Call& call);
Values expand(Call& call);
Values gather(Call& call);
Values pad(Call& call);
Values slice(Call& call);
Values space_to_depth(Call& call);
Values split(Call& call);
Values tile(Call& call);
Values transpose(Call& call);

// convert_indexing.cpp
Values eye_like(Call& call);
Values gather_elements(Call& call);
Values gather_nd(Call& call);
Values one_hot(Call& call);
Values reverse_sequence(Call& call);
Values scatter_elements(Call& call);
Values scatter_nd(Call& call);
Values tensor_scatter(Call& call);
Values trilu(Call& call);

// convert_cumulative.cpp
Values cum_prod(Call& call);
Values cum_sum(Call& call);
Values log_cum_sum_exp(Call& call);

// convert_losses.cpp
Values negative_log_likelihood(Call& call);
Values softmax_cross_entropy(Call& call);

// convert_ngrams.cpp
Values tf_idf_vectorizer(Call& call);

// convert_packing.cpp
Values pack(Call& call);
Values unpack_codes(Call& call);

// convert_resize.cpp
Values resize(Call& call);
Values upsample(Call& call);

// convert_recurrent.cpp
Values gru(Call& call);
Values lstm(Call& call);
Values rnn(Call& call);

// convert_selection.cpp
Values compress(Call& call);
Values non_max_suppression(Call& call);
Values non_zero(Call& call);
Values top_k(Call& call);
Values unique(Call& call);

// convert_sampling.cpp
Values affine_grid(Call& call);
Values deform_conv(Call& call);
Values grid_sample(Call& call);
Values roi_align(Call& call);

// convert_signals.cpp
Values blackman_window(Call& call);
Values dft(Call& call);
Values hamming_window(Call& call);
Values hann_window(Call& call);
Values mel_weight_matrix(Call& call);
Values stft(Call& call);

}  // namespace burnish::onnx::convert
