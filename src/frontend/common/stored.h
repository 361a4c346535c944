// Tensors as files hold them.
#pragma once

#include <memory>
#include <string_view>
#include <variant>

#include "support/file.h"
#include "support/tensor.h"

namespace burnish {

// A tensor that could not be read matters only if it is used, and after unsupported operators.
using StoredTensor = std::variant<Tensor, UserError>;

const Tensor& unpack(const StoredTensor& stored);

template <class Decode>
StoredTensor try_to_decode(Decode decode) {
  try {
    return decode();
  } catch (const UserError& error) {
    return error;
  }
}

// Throws a UserError if a size is negative, or the count is above `most`.
int64_t count_elements(const std::vector<int64_t>& shape, int64_t most = int64_t{1} << 36);

// Little-endian elements that lie `stride` bytes apart. A field that is wider than its elements
// holds each in its low bytes.
struct StoredElements {
  std::string_view bytes;
  size_t stride;
  std::shared_ptr<const MappedFile> file;  // That they lie in, if they do.

  int64_t count() const { return static_cast<int64_t>(bytes.size() / stride); }

  // Of protobuf's repeated field.
  template <class Field>
  static StoredElements of(const Field& field) {
    constexpr size_t stride = sizeof(typename Field::value_type);
    if (field.empty()) return {{}, stride};
    return {{reinterpret_cast<const char*>(field.data()), field.size() * stride}, stride};
  }
};

// They must fill the shape. Those in a file are used where they lie, if they are aligned.
Tensor to_tensor(DType dtype, const std::vector<int64_t>& shape, const StoredElements& elements);

}  // namespace burnish
