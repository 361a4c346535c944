// Rearranging the axes of a tensor. Axes are never negative here.
#pragma once

#include <string_view>

#include "graph/graph.h"
#include "ops/pad.h"

namespace burnish::spell {

// Each throws a UserError that speaks of `what`.
int64_t need_constant(const Index& size, std::string_view what);
void need_rank(Value x, int least, int most, std::string_view what);
void need_image(Value x);  // [batch, channels, spatial...]

// What only a run can tell is checked then.
void need_shape(Value x, const Shape& shape, const std::string& otherwise);

// 1 for a negative number, and else 0. Its sign need not be known yet.
Index is_negative(const Index& x);

std::vector<int> axes_between(int first, int end);
Shape dims_between(Value x, int first, int end);

// `values`, one for each channel of `image`, shaped to broadcast against it.
Value per_channel(Value values, Value image);
// The vector `values`, shaped to run along `axis` of a tensor of `rank`.
Value along(Value values, int axis, int rank);

Value squeeze(Value x, const std::vector<int>& axes);
Value unsqueeze(Value x, const std::vector<int>& axes);  // They are the result's.
Value flatten(Value x, int axis);                        // To a matrix, split before `axis`.
Value as_vector(Value x);
Value reverse(Value x, int axis);
Value tile(Value x, const Indices& repeats);

Value join(Values parts, int axis);  // There is at least one, and any may be empty.
Values split(Value x, int axis, const Indices& sizes);

// One size may be absent, and takes what is left.
Value reshape_to_fit(Value x, const std::vector<std::optional<Index>>& sizes);

// x[start:end:step] as in Python: negative places count from the end, and both are clamped.
Value slice_between(Value x, int axis, const Index& start, const Index& end, const Index& step);

// A negative amount removes elements, before those that a mode repeats are chosen.
Value pad_or_crop(Value x, const Indices& before, const Indices& after,
                  ops::PadMode mode = ops::PadMode::constant, double fill = 0);

// With `fill` added at the end of an axis, or elements taken from it.
Value with_size(Value x, int axis, const Index& size, double fill = 0);

// Which varies more slowly along the channels of the deep tensor.
enum class DepthOrder : uint8_t { block_major, channel_major };

// `block` has a size for each spatial axis.
Value depth_to_space(Value x, const std::vector<int64_t>& block, DepthOrder order);
Value space_to_depth(Value x, const std::vector<int64_t>& block, DepthOrder order);

}  // namespace burnish::spell
