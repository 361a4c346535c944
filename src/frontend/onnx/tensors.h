// Decodes tensors from each of the ways in which ONNX stores them.
#pragma once

#include "frontend/onnx/model.h"
#include "support/file.h"

namespace burnish::onnx {

namespace proto {
class Tensor;
class SparseTensor;
}  // namespace proto

class TensorReader {
 public:
  explicit TensorReader(Path model) : model_(std::move(model)) {}

  // These take the bytes out of `stored`, so that the weights are never all held twice. External
  // data is not copied at all, but stays mapped while a tensor uses it.
  StoredTensor read(proto::Tensor& stored);
  StoredTensor read(proto::SparseTensor& stored);

 private:
  Tensor dense(proto::Tensor& stored);
  Tensor scattered(proto::SparseTensor& stored);
  StoredElements external_elements(const proto::Tensor& stored, int64_t count, size_t width);
  std::shared_ptr<const MappedFile> open(const std::string& location);

  Path model_;
  std::map<std::string, std::shared_ptr<const MappedFile>> files_;
};

}  // namespace burnish::onnx
