// Arrays that expressions read and write, and where their elements lie.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/index.h"
#include "support/dtype.h"

namespace burnish {

// Along `axis`, runs of `size` elements lie side by side, innermost. The last run is always whole
// in memory: its spare places belong to the buffer and hold anything.
struct Blocking {
  int axis;
  int64_t size;

  bool operator==(const Blocking&) const = default;
};

// A border around the elements, in which whoever writes the buffer also writes `fill`. A padded
// tensor is then the same memory, and no reader tests for the edge.
struct Halo {
  std::vector<int64_t> before;  // For each axis.
  std::vector<int64_t> after;
  double fill = 0;
};

// A map from a tensor's indices to a position in memory, in elements. Position 0 is the first
// element, or the first corner of the halo.
struct Layout {
  Indices strides;  // A blocked axis's is the step from run to run.
  std::optional<Blocking> blocking;
  std::optional<Halo> halo;

  // Row-major without gaps, apart from the halo and the blocks' spare places.
  static Layout dense(const Shape& shape, std::optional<Blocking> blocking = std::nullopt,
                      std::optional<Halo> halo = std::nullopt);

  Index position(const Indices& indices) const;
  // One more than the last position of a tensor of this shape.
  Index span(const Shape& shape) const;
};

// A buffer is its identity; the name is only for printing.
class Buffer {
 public:
  Buffer(std::string name, DType dtype, const Shape& shape);
  Buffer(std::string name, DType dtype, Shape shape, Layout layout);

  const std::string& name() const { return node_->name; }
  DType dtype() const { return node_->dtype; }
  const Shape& shape() const { return node_->shape; }
  const Layout& layout() const { return node_->layout; }

  Index position(const Indices& indices) const { return layout().position(indices); }
  Index span() const { return layout().span(shape()); }
  Index span_bytes() const { return span() * size_bytes(dtype()); }

  bool operator==(const Buffer& other) const { return node_ == other.node_; }
  // For look-up only: the order differs from run to run.
  bool operator<(const Buffer& other) const { return node_ < other.node_; }

 private:
  struct Node {
    std::string name;
    DType dtype;
    Shape shape;
    Layout layout;
  };
  std::shared_ptr<const Node> node_;
};

}  // namespace burnish
