#include "frontend/common/stored.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "frontend/common/errors.h"
#include "support/text.h"

namespace burnish {

static_assert(std::endian::native == std::endian::little, "every model format is little-endian");

const Tensor& unpack(const StoredTensor& stored) {
  if (const auto* error = std::get_if<UserError>(&stored)) throw UserError(error->diagnosis());
  return std::get<Tensor>(stored);
}

int64_t count_elements(const std::vector<int64_t>& shape, int64_t most) {
  int64_t count = 1;
  for (const int64_t dim : shape) {
    if (dim < 0 || dim > most / std::max<int64_t>(count, 1))
      throw damaged_model(fmt::format("its shape {} is impossible", format_shape(shape)));
    count *= dim;
  }
  return count;
}

Tensor to_tensor(DType dtype, const std::vector<int64_t>& shape, const StoredElements& elements) {
  const auto& [bytes, stride, file] = elements;
  const size_t width = size_bytes(dtype);
  const int64_t count = count_elements(shape);
  if (bytes.size() != count * stride)
    throw damaged_model(fmt::format("its shape {} needs {} elements, and it holds {}",
                                    format_shape(shape), count, elements.count()));
  if (file && count > 0 && dtype != DType::boolean &&
      reinterpret_cast<uintptr_t>(bytes.data()) % width == 0)
    return {dtype, shape, {file, reinterpret_cast<std::byte*>(const_cast<char*>(bytes.data()))}};

  Tensor tensor(dtype, shape);
  const size_t run = stride == width ? bytes.size() : width;
  for (size_t from = 0, to = 0; to < tensor.bytes().size(); from += stride, to += run)
    std::memcpy(&tensor.bytes()[to], &bytes[from], run);
  if (dtype == DType::boolean)
    for (uint8_t& element : tensor.elements<uint8_t>()) element = element != 0 ? 1 : 0;
  return tensor;
}

}  // namespace burnish
