// The same bits, read as another type of the same width.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Bitcast final : Op {
  DType dtype;

  explicit Bitcast(DType dtype) : dtype(dtype) {}
  std::string name() const override { return "bitcast"; }
  std::string attributes() const override { return std::string(to_string(dtype)); }
  Pattern pattern() const override { return Pattern::elementwise; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

// A boolean is the byte 0 or 1, and any other byte is read as true.
Value bitcast(Value x, DType dtype);

}  // namespace burnish::ops
