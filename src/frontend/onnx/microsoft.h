// The fused operators of the domain com.microsoft, which ONNX Runtime's optimisers write into a
// model. Each means what that runtime computes on a CPU. They are taken apart again here, since
// Burnish does its own fusing.
#pragma once

#include "frontend/onnx/call.h"

namespace burnish::onnx::microsoft {

// convert_quantized.cpp
Values qgemm(Call& call);
Values qlinear_add(Call& call);
Values qlinear_average_pool(Call& call);
Values qlinear_concat(Call& call);
Values qlinear_global_average_pool(Call& call);
Values qlinear_leaky_relu(Call& call);
Values qlinear_mul(Call& call);
Values qlinear_sigmoid(Call& call);
Values qlinear_softmax(Call& call);

// microsoft_attention.cpp
Values attention(Call& call);
Values group_query_attention(Call& call);
Values multi_head_attention(Call& call);
Values rotary_embedding(Call& call);

// microsoft_layers.cpp
Values bias_gelu(Call& call);
Values embed_layer_norm(Call& call);
Values fast_gelu(Call& call);
Values fused_conv(Call& call);
Values fused_gemm(Call& call);
Values fused_matmul(Call& call);
Values quick_gelu(Call& call);
Values skip_layer_norm(Call& call);
Values skip_rms_norm(Call& call);

}  // namespace burnish::onnx::microsoft
