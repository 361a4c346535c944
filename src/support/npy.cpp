#include "support/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>
#include <vector>

#include "support/fields.h"
#include "support/text.h"

namespace burnish {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t most_dimensions = 64;  // As in NumPy.

UserError damaged() {
  return UserError(
      {.cause = "it is damaged, or no NumPy array", .cure = "save it with numpy.savez"});
}

// "f4", with no byte order.
std::string type_code(DType type) {
  if (type == DType::bf16)
    return "V2";  // NumPy lacks it, and saves that of ml_dtypes as raw bytes.
  const char kind = type == DType::boolean    ? 'b'
                    : is_float(type)          ? 'f'
                    : is_signed_integer(type) ? 'i'
                                              : 'u';
  return fmt::format("{}{}", kind, size_bytes(type));
}

DType parse_type(std::string_view description) {
  if (description.find_first_of("<>|=") == 0) description.remove_prefix(1);
  for (int number = 0; number <= static_cast<int>(DType::f64); ++number) {
    const auto type = static_cast<DType>(number);
    if (type_code(type) == description) return type;
  }
  throw UserError(
      {.cause = description.starts_with('O')
                    ? "it holds Python objects"
                    : fmt::format("its elements have the type {}", quote(description)),
       .cure = "save booleans, integers or floats, as with array.astype(numpy.float32)"});
}

// The header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
// This is the text from a key's value to the end.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start =
      colon == std::string_view::npos ? colon : header.find_first_not_of(' ', colon + 1);
  if (start == std::string_view::npos) throw damaged();
  return header.substr(start);
}

std::string_view enclosed(std::string_view value, char open, char close) {
  const size_t end = value.find(close, 1);
  if (!value.starts_with(open) || end == std::string_view::npos) throw damaged();
  return value.substr(1, end - 1);
}

// Takes it off the front of `contents`.
std::string_view take_header(std::string_view& contents) {
  const Fields file(contents, damaged);
  const uint8_t major = file.u8(magic.size());
  if (!contents.starts_with(magic) || major < 1 || major > 3) throw damaged();
  const size_t length_at = magic.size() + 2, length_bytes = major == 1 ? 2 : 4;
  const std::string_view header =
      file.text(length_at + length_bytes, file.number(length_at, length_bytes));
  contents.remove_prefix(length_at + length_bytes + header.size());
  return header;
}

std::vector<int64_t> parse_shape(std::string_view tuple, int64_t most_elements) {
  std::vector<int64_t> shape;
  double elements = 1;
  for (const std::string& word : split(tuple, ", L")) {  // Python 2 wrote 3L.
    shape.push_back(parse_integer(word).value_or(-1));
    if (shape.back() < 0 || shape.size() > most_dimensions) throw damaged();
    elements *= static_cast<double>(shape.back());
  }
  // Before anything is allocated for it.
  if (elements > static_cast<double>(most_elements)) throw damaged();
  return shape;
}

Tensor from_column_major(const Tensor& stored) {
  const Tensor result(stored.dtype(), stored.shape());
  const std::vector<int64_t>& shape = stored.shape();
  const int width = size_bytes(stored.dtype());
  for (int64_t from = 0; from < stored.size(); ++from) {
    int64_t to = 0;
    int64_t rest = from;
    for (const int64_t dim : shape) {
      to = to * dim + rest % dim;
      rest /= dim;
    }
    std::memcpy(&result.bytes()[to * width], &stored.bytes()[from * width], width);
  }
  return result;
}

}  // namespace

Tensor read_npy(std::string_view contents) {
  const std::string_view header = take_header(contents);
  const std::string_view value = value_of(header, "descr");
  if (value.starts_with('['))
    throw UserError({.cause = "its elements are records", .cure = "save each field as an array"});
  const std::string_view description = enclosed(value, value[0], value[0]);
  const DType type = parse_type(description);
  const int width = size_bytes(type);

  Tensor tensor(type, parse_shape(enclosed(value_of(header, "shape"), '(', ')'),
                                  std::ssize(contents) / width));
  if (tensor.bytes().size() != contents.size()) throw damaged();
  std::memcpy(tensor.bytes().data(), contents.data(), contents.size());
  if (description.starts_with('>'))
    for (int64_t i = 0; i < tensor.size(); ++i)
      std::ranges::reverse(tensor.bytes().subspan(i * width, width));
  return value_of(header, "fortran_order").starts_with("True") ? from_column_major(tensor) : tensor;
}

std::string npy_header(const Tensor& tensor) {
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  size_bytes(tensor.dtype()) == 1 ? '|' : '<', type_code(tensor.dtype()),
                  fmt::join(tensor.shape(), ", "), tensor.shape().size() == 1 ? "," : "");
  // Spaces and a newline bring the elements to a multiple of 64 bytes.
  constexpr size_t prefix = magic.size() + 4;
  text.append(63 - (prefix + text.size()) % 64, ' ').push_back('\n');
  return std::string(magic) + '\1' + '\0' + static_cast<char>(text.size() & 0xff) +
         static_cast<char>(text.size() >> 8) + text;
}

}  // namespace burnish
