#include "runtime/dlpack.h"

#include <fmt/format.h>

#include "support/text.h"

namespace burnish {
namespace {

constexpr uint8_t boolean_code = 6;  // kDLBool, which older headers lack.

DType from_dlpack(DLDataType theirs) {
  for (int number = 0; number <= static_cast<int>(DType::f64); ++number) {
    const DLDataType ours = to_dlpack(static_cast<DType>(number));
    if (ours.code == theirs.code && ours.bits == theirs.bits && theirs.lanes == 1)
      return static_cast<DType>(number);
  }
  throw UserError({.cause = fmt::format("no type has code {}, {} bits and {} lanes", theirs.code,
                                        theirs.bits, theirs.lanes),
                   .cure = "use the dtype of the model's port"});
}

bool is_row_major(const DLTensor& tensor) {
  int64_t expected = 1;
  for (int axis = tensor.ndim - 1; tensor.strides != nullptr && axis >= 0; --axis) {
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != expected) return false;
    expected *= tensor.shape[axis];
  }
  return true;
}

}  // namespace

DLDataType to_dlpack(DType type) {
  const uint8_t code = type == DType::boolean    ? boolean_code
                       : type == DType::bf16     ? uint8_t{kDLBfloat}
                       : is_float(type)          ? uint8_t{kDLFloat}
                       : is_signed_integer(type) ? uint8_t{kDLInt}
                                                 : uint8_t{kDLUInt};
  return {code, static_cast<uint8_t>(8 * size_bytes(type)), 1};
}

DLTensor to_dlpack(const Tensor& tensor) {
  return {.data = tensor.bytes().data(),
          .device = {kDLCPU, 0},
          .ndim = static_cast<int>(tensor.shape().size()),
          .dtype = to_dlpack(tensor.dtype()),
          .shape = const_cast<int64_t*>(tensor.shape().data())};
}

bool is_on_gpu(const DLTensor& tensor) {
  return tensor.device.device_type == kDLCUDA || tensor.device.device_type == kDLCUDAManaged;
}

Tensor from_dlpack(const DLTensor& tensor, bool may_be_on_gpu) {
  const auto require = [](bool holds, const char* cause, const char* cure) {
    if (!holds) throw UserError({.cause = cause, .cure = cure});
  };
  const DLDeviceType device = tensor.device.device_type;
  require(device == kDLCPU || device == kDLCUDAHost || device == kDLROCMHost ||
              (is_on_gpu(tensor) && may_be_on_gpu),
          "it is not in CPU memory", "copy it there, and set device_type to kDLCPU");
  require(tensor.ndim == 0 || (tensor.ndim > 0 && tensor.shape != nullptr), "it has no shape",
          "set ndim and shape");
  std::byte* const first =
      tensor.data == nullptr ? nullptr : static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  Tensor view(from_dlpack(tensor.dtype), {tensor.shape, tensor.shape + tensor.ndim},
              {std::shared_ptr<void>(), first});
  if (view.size() == 0) return view;
  require(first != nullptr, "its data is NULL", "point it at the elements");
  require(is_row_major(tensor), "its strides are not those of a dense, row-major array",
          "make a contiguous copy");
  require(reinterpret_cast<uintptr_t>(first) % size_bytes(view.dtype()) == 0,
          "its elements are not aligned to their own size", "make an aligned copy");
  return view;
}

}  // namespace burnish
