#include "frontend/onnx/tensors.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "onnx.pb.h"
#include "support/text.h"

namespace burnish::onnx {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

constexpr int64_t most_elements = int64_t{1} << 36;
// A few bytes of a file can claim a sparse tensor of any size.
constexpr int64_t most_sparse_elements = int64_t{1} << 28;

UserError damaged_tensor(std::string cause) {
  return UserError({.cause = std::move(cause), .cure = "export or download the model again"});
}

int64_t count_elements(const std::vector<int64_t>& shape, int64_t most) {
  int64_t count = 1;
  for (const int64_t dim : shape) {
    if (dim < 0 || dim > most / std::max<int64_t>(count, 1))
      throw damaged_tensor(fmt::format("its shape {} is impossible", format_shape(shape)));
    count *= dim;
  }
  return count;
}

// Elements that lie `stride` bytes apart. A field that is wider than its elements holds each in
// its low bytes.
struct Elements {
  std::string_view bytes;
  size_t stride;
};

template <class T>
Elements elements_of(const google::protobuf::RepeatedField<T>& field) {
  if (field.empty()) return {{}, sizeof(T)};
  return {{reinterpret_cast<const char*>(field.data()), field.size() * sizeof(T)}, sizeof(T)};
}

Elements typed_elements(const proto::Tensor& stored, DType dtype) {
  switch (dtype) {
    case DType::f32: return elements_of(stored.float_data());
    case DType::f64: return elements_of(stored.double_data());
    case DType::i64: return elements_of(stored.int64_data());
    case DType::u32:
    case DType::u64: return elements_of(stored.uint64_data());
    default: return elements_of(stored.int32_data());
  }
}

bool lies_within(const Path& file, const Path& folder) {
  const Path relative = file.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

template <class Decode>
StoredTensor attempt(Decode decode) {
  try {
    return decode();
  } catch (const UserError& error) {
    return error;
  }
}

}  // namespace

StoredTensor TensorReader::read(proto::Tensor& stored) {
  return attempt([&] { return dense(stored); });
}

StoredTensor TensorReader::read(proto::SparseTensor& stored) {
  return attempt([&] { return scattered(stored); });
}

Tensor TensorReader::dense(proto::Tensor& stored) {
  const DType dtype = to_dtype(stored.element_type());
  const size_t width = size_bytes(dtype);
  const std::vector<int64_t> shape(stored.dims().begin(), stored.dims().end());
  const int64_t count = count_elements(shape, most_elements);
  const std::string raw = std::move(*stored.mutable_raw_data());
  const Source source =
      stored.is_external() ? external_bytes(stored, count * size_bytes(dtype)) : Source{raw};
  const auto [bytes, stride] =
      source.file || !raw.empty() ? Elements{source.bytes, width} : typed_elements(stored, dtype);
  if (bytes.size() != count * stride)
    throw damaged_tensor(fmt::format("its shape {} needs {} elements, and it holds {}",
                                     format_shape(shape), count, bytes.size() / stride));

  if (source.file && count > 0 && dtype != DType::boolean &&
      reinterpret_cast<uintptr_t>(bytes.data()) % width == 0)
    return {
        dtype, shape, {source.file, reinterpret_cast<std::byte*>(const_cast<char*>(bytes.data()))}};

  Tensor tensor(dtype, shape);
  const size_t run = stride == width ? bytes.size() : width;
  for (size_t from = 0, to = 0; to < tensor.bytes().size(); from += stride, to += run)
    std::memcpy(&tensor.bytes()[to], &bytes[from], run);
  if (dtype == DType::boolean)
    for (uint8_t& element : tensor.elements<uint8_t>()) element = element != 0 ? 1 : 0;
  return tensor;
}

Tensor TensorReader::scattered(proto::SparseTensor& stored) {
  const Tensor values = dense(*stored.mutable_values()), places = dense(*stored.mutable_indices());
  const std::vector<int64_t> shape(stored.dims().begin(), stored.dims().end());
  const int64_t count = count_elements(shape, most_sparse_elements);
  // A place is one coordinate for each axis, or one row-major position.
  const std::vector<int64_t> axes = places.shape().size() == 2 ? shape : std::vector{count};
  if (places.dtype() != DType::i64 || places.size() != values.size() * std::ssize(axes))
    throw damaged_tensor("its indices do not match its values");

  Tensor tensor(values.dtype(), shape);
  const size_t width = size_bytes(values.dtype());
  auto coordinate = places.elements<int64_t>().begin();
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (const int64_t size : axes) {
      if (*coordinate < 0 || *coordinate >= size)
        throw damaged_tensor("an index lies outside its shape");
      position = position * size + *coordinate++;
    }
    std::memcpy(&tensor.bytes()[position * width], &values.bytes()[i * width], width);
  }
  return tensor;
}

TensorReader::Source TensorReader::external_bytes(const proto::Tensor& stored, int64_t count) {
  std::map<std::string, std::string> entries{{"offset", "0"}, {"length", std::to_string(count)}};
  for (const auto& entry : stored.external_data()) entries[entry.key()] = entry.value();
  const std::shared_ptr<const MappedFile> file = open(entries["location"]);
  const std::string_view contents = file->text();
  const auto offset = parse_integer(entries["offset"]), length = parse_integer(entries["length"]);
  if (!offset || !length || *offset < 0 || *length < 0)
    throw damaged_tensor("its place in the external data is not a pair of numbers");
  if (*length > std::ssize(contents) - *offset)
    throw damaged_tensor(
        fmt::format("its external data {} is cut short", quote(entries["location"])));
  return {contents.substr(*offset, *length), file};
}

std::shared_ptr<const MappedFile> TensorReader::open(const std::string& location) {
  if (const auto found = files_.find(location); found != files_.end()) return found->second;
  const auto resolved = [](const Path& path) {
    std::error_code ignored;  // A path that cannot be resolved is empty, and lies within nothing.
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  const Path relative(location), path = model_.parent_path() / relative;
  const bool plain = !location.empty() && !relative.has_root_path() &&
                     location.find('\0') == std::string::npos &&
                     *relative.lexically_normal().begin() != "..";
  // A download cache links both the model and its data into one other folder.
  if (!plain || !(lies_within(resolved(path), resolved(model_.parent_path() / ".")) ||
                  lies_within(resolved(path), resolved(model_).parent_path())))
    throw UserError({.cause = fmt::format("its external data {} lies outside the model's folder",
                                          quote(location)),
                     .cure = "save the model with its data beside it"});
  return files_.emplace(location, std::make_shared<const MappedFile>(path)).first->second;
}

}  // namespace burnish::onnx
