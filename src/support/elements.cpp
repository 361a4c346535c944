#include "support/elements.h"

#include <cmath>

#include "support/half.h"

namespace burnish {
namespace {

// Calls `use` with the element as it is stored.
template <class Use>
auto with_element(const Tensor& tensor, int64_t index, Use use) {
  ensure(index >= 0 && index < tensor.size(), "an index lies within its tensor");
  switch (tensor.dtype()) {
    case DType::i8: return use(tensor.elements<int8_t>()[index]);
    case DType::i16: return use(tensor.elements<int16_t>()[index]);
    case DType::i32: return use(tensor.elements<int32_t>()[index]);
    case DType::i64: return use(tensor.elements<int64_t>()[index]);
    case DType::boolean:
    case DType::u8: return use(tensor.elements<uint8_t>()[index]);
    case DType::u16: return use(tensor.elements<uint16_t>()[index]);
    case DType::u32: return use(tensor.elements<uint32_t>()[index]);
    case DType::u64: return use(tensor.elements<uint64_t>()[index]);
    case DType::f16: return use(tensor.elements<Float16>()[index]);
    case DType::bf16: return use(tensor.elements<BFloat16>()[index]);
    case DType::f32: return use(tensor.elements<float>()[index]);
    case DType::f64: return use(tensor.elements<double>()[index]);
  }
  throw InternalError("a tensor has an unknown element type");
}

}  // namespace

double load_element(const Tensor& tensor, int64_t index) {
  return with_element(tensor, index, [](auto element) { return static_cast<double>(element); });
}

void store_element(const Tensor& tensor, int64_t index, double value) {
  if (!is_float(tensor.dtype())) value = std::floor(value);
  with_element(tensor, index, [&]<class T>(T& element) { element = static_cast<T>(value); });
}

}  // namespace burnish
