// The converters, by the file that holds them. operators.cpp says which operator each one serves.
#pragma once

#include "frontend/onnx/call.h"

namespace burnish::onnx::convert {

// convert_arithmetic.cpp
Values cast(Call& call);
Values cast_like(Call& call);
Values clip(Call& call);
Values is_inf(Call& call);
Values is_nan(Call& call);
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

// convert_layers.cpp
Values average_pool(Call& call);
Values conv(Call& call);
Values conv_transpose(Call& call);
Values dropout(Call& call);
Values gemm(Call& call);
Values lp_pool(Call& call);
Values matmul(Call& call);
Values max_pool(Call& call);

// convert_norms.cpp
Values batch_norm(Call& call);
Values group_norm(Call& call);
Values instance_norm(Call& call);
Values layer_norm(Call& call);
Values local_response_norm(Call& call);
Values log_softmax(Call& call);
Values lp_norm(Call& call);
Values softmax(Call& call);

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
Values identity(Call& call);
Values range(Call& call);
Values reshape(Call& call);
Values shape(Call& call);
Values size(Call& call);
Values squeeze(Call& call);
Values unsqueeze(Call& call);

// convert_movement.cpp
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

// convert_resize.cpp
Values resize(Call& call);
Values upsample(Call& call);

}  // namespace burnish::onnx::convert
