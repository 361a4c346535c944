#include "frontend/tensorflow/tensors.h"

#include <array>
#include <cstring>

#include "tensorflow.pb.h"

namespace burnish::tensorflow {
namespace {

// The type of a reference to a TensorFlow 1 variable is that of its value, plus this.
constexpr int64_t reference_offset = 100;

// By TensorFlow's number.
constexpr std::array<TypeEntry, 24> element_types{
    "untyped",    DType::f32, DType::f64,  DType::i32, DType::u8,      DType::i16,
    DType::i8,    "string",   "complex64", DType::i64, DType::boolean, "qint8",
    "quint8",     "qint32",   DType::bf16, "qint16",   "quint16",      DType::u16,
    "complex128", DType::f16, "resource",  "variant",  DType::u32,     DType::u64};

StoredElements listed_elements(const proto::Tensor& stored, DType dtype) {
  switch (dtype) {
    case DType::boolean: return StoredElements::of(stored.bool_data());
    case DType::f16:
    case DType::bf16: return StoredElements::of(stored.half_data());
    case DType::f32: return StoredElements::of(stored.float_data());
    case DType::f64: return StoredElements::of(stored.double_data());
    case DType::i64: return StoredElements::of(stored.int64_data());
    case DType::u32: return StoredElements::of(stored.uint32_data());
    case DType::u64: return StoredElements::of(stored.uint64_data());
    default: return StoredElements::of(stored.int32_data());
  }
}

}  // namespace

ElementType to_element_type(int64_t number) {
  return ElementType::listed(element_types,
                             number > reference_offset ? number - reference_offset : number);
}

std::vector<int64_t> sizes_of(const proto::Shape& stored) {
  std::vector<int64_t> sizes;
  for (const proto::Shape::Dim& dim : stored.dims()) sizes.push_back(dim.size());
  return sizes;
}

DeclaredShape to_declared(const proto::Shape& stored) {
  return stored.has_unknown_rank() ? DeclaredShape() : declare_shape(sizes_of(stored));
}

Attribute TensorReader::read(proto::Tensor& stored) {
  if (!stored.texts().empty())
    return std::vector<std::string>(stored.texts().begin(), stored.texts().end());
  return try_to_decode([&] { return decode(stored); });
}

Tensor TensorReader::decode(proto::Tensor& stored) {
  const DType dtype = to_element_type(stored.element_type()).need();
  const size_t width = size_bytes(dtype);
  const std::vector<int64_t> shape = sizes_of(stored.shape());
  if (const std::string raw = std::move(*stored.mutable_raw_data()); !raw.empty())
    return to_tensor(dtype, shape, {raw, width});
  const StoredElements listed = listed_elements(stored, dtype);
  const int64_t unwritten = count_elements(shape) - listed.count();
  if (unwritten <= 0) return to_tensor(dtype, shape, listed);

  if (unwritten * size_bytes(dtype) > unwritten_bytes_left_)
    throw unsupported("more than 1 GiB of constants that repeat one value");
  unwritten_bytes_left_ -= unwritten * size_bytes(dtype);
  Tensor tensor(dtype, shape);
  if (listed.count() == 0) return tensor;
  const Tensor start = to_tensor(dtype, {listed.count()}, listed);
  const std::span<std::byte> bytes = tensor.bytes();
  std::ranges::copy(start.bytes(), bytes.begin());
  for (size_t at = start.bytes().size(); at < bytes.size(); at += width)
    std::memcpy(&bytes[at], &bytes[at - width], width);
  return tensor;
}

}  // namespace burnish::tensorflow
