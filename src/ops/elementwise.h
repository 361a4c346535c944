// Functions of the elements at one place. Inputs broadcast as in NumPy.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Elementwise final : Op {
  Fn fn;

  explicit Elementwise(Fn fn) : fn(fn) {}
  std::string name() const override { return std::string(to_string(fn)); }
  Pattern pattern() const override { return Pattern::elementwise; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

// With the type unchanged this is a copy, which passes add where a value must be in two places.
struct Cast final : Op {
  DType dtype;

  explicit Cast(DType dtype) : dtype(dtype) {}
  std::string name() const override { return "cast"; }
  std::string attributes() const override { return std::string(to_string(dtype)); }
  Pattern pattern() const override { return Pattern::elementwise; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

// Any Fn but a cast or a guard. The inputs have one type, apart from select's condition.
Value elementwise(Fn fn, const Values& inputs);
Value cast(Value x, DType dtype);
Value copy(Value x);

// A constant of rank 0 with the element type of `like`.
Value scalar(Value like, double value);

Value add(Value a, Value b);
Value sub(Value a, Value b);
Value mul(Value a, Value b);
Value div(Value a, Value b);
Value relu(Value x);

}  // namespace burnish::ops
