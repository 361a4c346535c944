#include "frontend/onnx/tensors.h"

#include <fmt/format.h>

#include <cstring>

#include "onnx.pb.h"
#include "support/text.h"

namespace burnish::onnx {
namespace {

namespace fs = std::filesystem;

// A few bytes of a file can claim a sparse tensor of any size.
constexpr int64_t most_sparse_elements = int64_t{1} << 28;

StoredElements typed_elements(const proto::Tensor& stored, DType dtype) {
  switch (dtype) {
    case DType::f32: return StoredElements::of(stored.float_data());
    case DType::f64: return StoredElements::of(stored.double_data());
    case DType::i64: return StoredElements::of(stored.int64_data());
    case DType::u32:
    case DType::u64: return StoredElements::of(stored.uint64_data());
    default: return StoredElements::of(stored.int32_data());
  }
}

bool lies_within(const Path& file, const Path& folder) {
  const Path relative = file.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

StoredTensor TensorReader::read(proto::Tensor& stored) {
  return try_to_decode([&] { return dense(stored); });
}

StoredTensor TensorReader::read(proto::SparseTensor& stored) {
  return try_to_decode([&] { return scattered(stored); });
}

Tensor TensorReader::dense(proto::Tensor& stored) {
  const DType dtype = to_dtype(stored.element_type());
  const size_t width = size_bytes(dtype);
  const std::vector<int64_t> shape(stored.dims().begin(), stored.dims().end());
  const std::string raw = std::move(*stored.mutable_raw_data());
  if (stored.is_external())
    return to_tensor(dtype, shape, external_elements(stored, count_elements(shape), width));
  return to_tensor(dtype, shape,
                   raw.empty() ? typed_elements(stored, dtype) : StoredElements{raw, width});
}

Tensor TensorReader::scattered(proto::SparseTensor& stored) {
  const Tensor values = dense(*stored.mutable_values()), places = dense(*stored.mutable_indices());
  const std::vector<int64_t> shape(stored.dims().begin(), stored.dims().end());
  const int64_t count = count_elements(shape, most_sparse_elements);
  // A place is one coordinate for each axis, or one row-major position.
  const std::vector<int64_t> axes = places.shape().size() == 2 ? shape : std::vector{count};
  if (places.dtype() != DType::i64 || places.size() != values.size() * std::ssize(axes))
    throw damaged_model("its indices do not match its values");

  Tensor tensor(values.dtype(), shape);
  const size_t width = size_bytes(values.dtype());
  auto coordinate = places.elements<int64_t>().begin();
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (const int64_t size : axes) {
      if (*coordinate < 0 || *coordinate >= size)
        throw damaged_model("an index lies outside its shape");
      position = position * size + *coordinate++;
    }
    std::memcpy(&tensor.bytes()[position * width], &values.bytes()[i * width], width);
  }
  return tensor;
}

StoredElements TensorReader::external_elements(const proto::Tensor& stored, int64_t count,
                                               size_t width) {
  std::map<std::string, std::string> entries{{"offset", "0"},
                                             {"length", std::to_string(count * width)}};
  for (const auto& entry : stored.external_data()) entries[entry.key()] = entry.value();
  const std::shared_ptr<const MappedFile> file = open(entries["location"]);
  const std::string_view contents = file->text();
  const auto offset = parse_integer(entries["offset"]), length = parse_integer(entries["length"]);
  if (!offset || !length || *offset < 0 || *length < 0)
    throw damaged_model("its place in the external data is not a pair of numbers");
  if (*length > std::ssize(contents) - *offset)
    throw damaged_model(
        fmt::format("its external data {} is cut short", quote(entries["location"])));
  return {contents.substr(*offset, *length), width, file};
}

std::shared_ptr<const MappedFile> TensorReader::open(const std::string& location) {
  if (const auto found = files_.find(location); found != files_.end()) return found->second;
  const auto resolved = [](const Path& path) {
    std::error_code ignored;  // A path that cannot be resolved is empty, and lies within nothing.
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  const Path relative = to_path(location), path = model_.parent_path() / relative;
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
