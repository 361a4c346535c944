// A dense, row-major array in host memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "support/dtype.h"
#include "support/error.h"

namespace burnish {

// Copies share their elements.
class Tensor {
 public:
  // Zero-filled and aligned to a cache line. A negative or overflowing size is a UserError.
  Tensor(DType dtype, std::vector<int64_t> shape);

  // Elements that lie elsewhere, in a mapped file for one, for as long as `data` lives. They are
  // aligned only to their own width, and may be read-only.
  Tensor(DType dtype, std::vector<int64_t> shape, std::shared_ptr<std::byte> data);

  template <class T>
  static Tensor of(DType dtype, std::vector<int64_t> shape, const std::vector<T>& elements) {
    Tensor tensor(dtype, std::move(shape));
    ensure(std::ssize(elements) == tensor.size(), "the elements fill the shape");
    std::ranges::copy(elements, tensor.elements<T>().begin());
    return tensor;
  }

  DType dtype() const { return dtype_; }
  const std::vector<int64_t>& shape() const { return shape_; }
  int64_t size() const { return size_; }

  std::span<std::byte> bytes() const {
    return {data_.get(), static_cast<size_t>(size_ * size_bytes(dtype_))};
  }

  template <class T>
  std::span<T> elements() const {
    ensure(int{sizeof(T)} == size_bytes(dtype_), "elements are read at their own width");
    return {reinterpret_cast<T*>(data_.get()), static_cast<size_t>(size_)};
  }

  bool overlaps(const Tensor& other) const;

  // With elements of its own.
  Tensor clone() const;

  // The same elements under another shape.
  Tensor reshaped(std::vector<int64_t> shape) const;

 private:
  DType dtype_;
  std::vector<int64_t> shape_;
  int64_t size_;
  std::shared_ptr<std::byte> data_;
};

}  // namespace burnish
