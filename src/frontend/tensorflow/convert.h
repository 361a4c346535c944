// The converters, by the file that defines them. operators.cpp says which serves which operator.
//
// A converter is also the kind of its nodes, so no two may be the same code, which a linker could
// fold.
#pragma once

#include "frontend/tensorflow/model.h"

namespace burnish::tensorflow::convert {

// convert_sources.cpp
Items constant(Call& call);
Items identities(Call& call);
Items identity(Call& call);
Items nothing(Call& call);
Items placeholder(Call& call);
Items variable(Call& call);

// convert_control.cpp
Items branch(Call& call);
Items call(Call& call);
Items choose(Call& call);
Items loop(Call& call);
// TensorFlow 1's, which control_flow.cpp turns into choose, loop and identities.
Items enter(Call& call);
Items exit(Call& call);
Items loop_condition(Call& call);
Items merge(Call& call);
Items next_iteration(Call& call);
Items switch_to(Call& call);

// convert_lists.cpp
Items array(Call& call);
Items array_concat(Call& call);
Items array_gather(Call& call);
Items array_read(Call& call);
Items array_scatter(Call& call);
Items array_size(Call& call);
Items array_write(Call& call);
Items empty_list(Call& call);
Items list_concat(Call& call);
Items list_from_tensor(Call& call);
Items list_gather(Call& call);
Items list_get(Call& call);
Items list_length(Call& call);
Items list_pop(Call& call);
Items list_push(Call& call);
Items list_reserve(Call& call);
Items list_resize(Call& call);
Items list_scatter(Call& call);
Items list_set(Call& call);
Items list_stack(Call& call);

// convert_arithmetic.cpp
Items add_all(Call& call);
Items bitcast(Call& call);
Items cast(Call& call);
Items clip(Call& call);
Items equal(Call& call);
Items fake_quantize(Call& call);
Items leaky_relu(Call& call);
Items not_equal(Call& call);
Items pow(Call& call);
Items select(Call& call);
Items select_rows(Call& call);

// convert_shapes.cpp
Items broadcast_shapes(Call& call);
Items broadcast_to(Call& call);
Items expand_dims(Call& call);
Items fill(Call& call);
Items linear_space(Call& call);
Items range(Call& call);
Items rank(Call& call);
Items reshape(Call& call);
Items shapes(Call& call);
Items size(Call& call);
Items squeeze(Call& call);

// convert_movement.cpp
Items concat(Call& call);
Items concat_axis_first(Call& call);
Items mirror_pad(Call& call);
Items pack(Call& call);
Items pad(Call& call);
Items reverse(Call& call);
Items reverse_sequence(Call& call);
Items roll(Call& call);
Items slice(Call& call);
Items split(Call& call);
Items split_sizes(Call& call);
Items strided_slice(Call& call);
Items tile(Call& call);
Items transpose(Call& call);
Items unpack(Call& call);

// convert_blocks.cpp
Items batch_to_space(Call& call);
Items depth_to_space(Call& call);
Items pad_less_crops(Call& call);  // What dilations.cpp leaves of a SpaceToBatchND.
Items space_to_batch(Call& call);
Items space_to_depth(Call& call);

// convert_indexing.cpp
Items band_part(Call& call);
Items gather(Call& call);
Items gather_tuples(Call& call);
Items one_hot(Call& call);
Items scatter_add(Call& call);
Items scatter_into_zeros(Call& call);
Items scatter_max(Call& call);
Items scatter_min(Call& call);
Items scatter_replace(Call& call);
Items scatter_subtract(Call& call);
Items segment_sum(Call& call);

// convert_reductions.cpp
Items arg_max(Call& call);
Items arg_min(Call& call);
Items log_softmax(Call& call);
Items reduce_max(Call& call);
Items reduce_mean(Call& call);
Items reduce_min(Call& call);
Items reduce_norm(Call& call);
Items reduce_product(Call& call);
Items reduce_sum(Call& call);
Items running_product(Call& call);
Items running_sum(Call& call);
Items softmax(Call& call);

// convert_selection.cpp
Items suppress(Call& call);
Items suppress_by_class(Call& call);
Items suppress_with_count(Call& call);
Items suppress_with_scores(Call& call);
Items top_k(Call& call);
Items unique(Call& call);
Items where(Call& call);

// convert_layers.cpp
Items average_pool(Call& call);
Items batch_matmul(Call& call);
Items batch_norm(Call& call);
Items bias_add(Call& call);
Items conv(Call& call);
Items conv_transpose(Call& call);
Items depthwise_conv(Call& call);
Items einsum(Call& call);
Items global_batch_norm(Call& call);
Items local_response_norm(Call& call);
Items matmul(Call& call);
Items max_pool(Call& call);
Items patches(Call& call);

// convert_images.cpp
Items crop_and_resize(Call& call);
Items resize_bicubic(Call& call);
Items resize_bilinear(Call& call);
Items resize_nearest(Call& call);

}  // namespace burnish::tensorflow::convert
