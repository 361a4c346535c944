#include "ir/buffer.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace burnish {
namespace {

// The places along one axis: runs where it is blocked, and the halo with them.
Index places(const Layout& layout, const Shape& shape, int axis) {
  Index count = shape[axis];
  if (layout.halo) count = count + layout.halo->before[axis] + layout.halo->after[axis];
  if (layout.blocking && layout.blocking->axis == axis)
    return ceil_div(count, layout.blocking->size);
  return count;
}

}  // namespace

Layout Layout::dense(const Shape& shape, std::optional<Blocking> blocking,
                     std::optional<Halo> halo) {
  Layout layout{Indices(shape.size()), blocking, std::move(halo)};
  Index stride = blocking ? blocking->size : 1;
  for (int axis = static_cast<int>(shape.size()); axis-- > 0;) {
    layout.strides[axis] = stride;
    stride = stride * places(layout, shape, axis);
  }
  return layout;
}

Index Layout::position(const Indices& indices) const {
  ensure(indices.size() == strides.size(), "a buffer is read with one index for each axis");
  Index result = 0;
  for (int axis = 0; axis < std::ssize(indices); ++axis) {
    const Index index = halo ? indices[axis] + halo->before[axis] : indices[axis];
    if (blocking && blocking->axis == axis)
      result =
          result + floor_div(index, blocking->size) * strides[axis] + mod(index, blocking->size);
    else
      result = result + index * strides[axis];
  }
  return result;
}

Index Layout::span(const Shape& shape) const {
  if (std::ranges::count(shape, 0) > 0 && !halo) return 0;
  Index result = blocking ? blocking->size : 1;
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    result = result + (places(*this, shape, axis) - 1) * strides[axis];
  return result;
}

Buffer::Buffer(std::string name, DType dtype, const Shape& shape)
    : Buffer(std::move(name), dtype, shape, Layout::dense(shape)) {}

Buffer::Buffer(std::string name, DType dtype, Shape shape, Layout layout)
    : node_(std::make_shared<const Node>(
          Node{std::move(name), dtype, std::move(shape), std::move(layout)})) {}

}  // namespace burnish
