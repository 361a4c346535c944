// Decodes the types, shapes and tensors in TensorFlow's files.
#pragma once

#include "frontend/tensorflow/model.h"

namespace burnish::tensorflow {

namespace proto {
class Shape;
class Tensor;
}  // namespace proto

ElementType to_element_type(int64_t number);
std::vector<int64_t> sizes_of(const proto::Shape& stored);
DeclaredShape to_declared(const proto::Shape& stored);

class TensorReader {
 public:
  // Takes the bytes out of `stored`, so that the weights are never all held twice.
  Attribute read(proto::Tensor& stored);

 private:
  Tensor decode(proto::Tensor& stored);

  // A tensor may leave out its repeated last elements, so a few bytes can claim any size.
  int64_t unwritten_bytes_left_ = int64_t{1} << 30;
};

}  // namespace burnish::tensorflow
