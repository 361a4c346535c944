#include "frontend/onnx/model.h"

#include <fmt/core.h>

#include <array>

namespace burnish::onnx {
namespace {

// By ONNX's number: our type, or the name of one that we lack.
constexpr std::array<std::variant<DType, std::string_view>, 17> element_types{
    "non-tensor", DType::f32, DType::u8,   DType::i8,      DType::u16, DType::i16,
    DType::i32,   DType::i64, "string",    DType::boolean, DType::f16, DType::f64,
    DType::u32,   DType::u64, "complex64", "complex128",   DType::bf16};

bool is_listed(int64_t number) { return number >= 0 && number < std::ssize(element_types); }

}  // namespace

DType to_dtype(int64_t element_type) {
  if (is_listed(element_type))
    if (const auto* dtype = std::get_if<DType>(&element_types.at(element_type))) return *dtype;
  throw UserError(
      {.cause = fmt::format("{} values are not supported", element_type_name(element_type)),
       .cure = "export the model with tensors of floats, integers and booleans"});
}

std::string element_type_name(int64_t element_type) {
  if (!is_listed(element_type)) return fmt::format("ONNX type {}", element_type);
  const auto& entry = element_types.at(element_type);
  const auto* dtype = std::get_if<DType>(&entry);
  return std::string(dtype ? to_string(*dtype) : std::get<std::string_view>(entry));
}

}  // namespace burnish::onnx
