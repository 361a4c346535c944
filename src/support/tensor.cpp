#include "support/tensor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <new>
#include <utility>

namespace burnish {
namespace {

constexpr std::align_val_t cache_line{64};
constexpr int64_t most_elements = std::min<int64_t>(int64_t{1} << 40, PTRDIFF_MAX);

int64_t count_elements(const std::vector<int64_t>& shape) {
  int64_t count = 1;
  for (const int64_t dim : shape) {
    if (dim < 0 || (dim > 0 && count > most_elements / dim))
      throw UserError(
          {.cause = fmt::format("no tensor can have the shape [{}]", fmt::join(shape, ",")),
           .cure = "check the sizes"});
    count *= dim;
  }
  return count;
}

}  // namespace

Tensor::Tensor(DType dtype, std::vector<int64_t> shape)
    : dtype_(dtype), shape_(std::move(shape)), size_(count_elements(shape_)) {
  const int64_t count = size_ * size_bytes(dtype_);
  if (count > PTRDIFF_MAX) throw std::bad_alloc();
  data_ = {static_cast<std::byte*>(::operator new(count, cache_line)),
           [](std::byte* data) { ::operator delete(data, cache_line); }};
  std::memset(data_.get(), 0, count);
}

Tensor::Tensor(DType dtype, std::vector<int64_t> shape, std::shared_ptr<std::byte> data)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(count_elements(shape_)),
      data_(std::move(data)) {}

bool Tensor::overlaps(const Tensor& other) const {
  const auto ends_after_start_of = [](const Tensor& a, const Tensor& b) {
    return a.size() > 0 && std::less()(b.bytes().data(), a.bytes().data() + a.bytes().size());
  };
  return ends_after_start_of(*this, other) && ends_after_start_of(other, *this);
}

Tensor Tensor::clone() const {
  Tensor copy(dtype_, shape_);
  std::ranges::copy(bytes(), copy.bytes().begin());
  return copy;
}

Tensor Tensor::reshaped(std::vector<int64_t> shape) const {
  ensure(count_elements(shape) == size_, "reshaping keeps the number of elements");
  Tensor result = *this;
  result.shape_ = std::move(shape);
  return result;
}

}  // namespace burnish
