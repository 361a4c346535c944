// What the graph knows about an operator. The operators themselves are in src/ops.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/expr.h"
#include "ir/program.h"
#include "support/error.h"

namespace burnish {

class Graph;

struct TensorType {
  DType dtype;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
  const Index& dim(int axis) const { return shape.at(axis < 0 ? axis + rank() : axis); }
  Index size() const { return product(shape); }

  bool operator==(const TensorType&) const = default;
};

std::string to_string(const TensorType& type);

// A node that breaks its operator's rules, as when its inputs do not fit together.
UserError invalid(std::string cause);
// Whether the error is such a one, wherever it has been seen from since.
bool is_invalid(const UserError& error);

// An operator's input, as its tensor expression sees it. Reading an element may load it from memory
// or compute it on the spot, which is all that fusion amounts to.
struct Operand : TensorType {
  std::function<Expr(const Indices&)> element;

  Expr operator()(const Indices& indices) const { return element(indices); }
};

// Where a shape rule states what it needs. What is already false is a UserError; what depends on
// the symbols is kept, and checked on each run.
class Requirements {
 public:
  void need(const Expr& condition, const std::string& otherwise);
  // Returns the one of the two that says more.
  Index need_equal(const Index& a, const Index& b, std::string_view what);

  const std::vector<Requirement>& pending() const { return pending_; }

 private:
  std::vector<Requirement> pending_;
};

// How an operator's output depends on its inputs, which decides what it may be fused with.
enum class Pattern : uint8_t {
  elementwise,  // On the elements at the same place, after broadcasting.
  movement,     // On a few elements at other places.
  reduction,    // On many elements, each of which serves one output.
  reuse,        // On many elements, each of which serves many: worth storing first.
  sequential,   // In an order that is part of its meaning. It is written as loops.
  control,      // It is no kernel, but a part of the host program.
};

// Whether an operator has a tensor expression.
constexpr bool is_expressed(Pattern pattern) { return pattern < Pattern::sequential; }

// An operator is immutable, and is defined once: by its shape rule, and by its tensor expression or
// else its loops.
class Op {
 public:
  virtual ~Op() = default;

  virtual std::string name() const = 0;
  // All that sets two operators of one name apart.
  virtual std::string attributes() const { return ""; }
  virtual Pattern pattern() const = 0;
  // The graphs that a branch or a loop runs.
  virtual std::vector<std::shared_ptr<const Graph>> subgraphs() const { return {}; }

  // The symbols that get their values when it runs. Its outputs' shapes may use them.
  virtual std::vector<Var> binds() const { return {}; }

  // That of the kernel which is built around it, if its author has written one.
  virtual std::shared_ptr<const OwnSchedule> own_schedule() const { return nullptr; }

  // The types of the outputs. Throws a UserError if the inputs do not suit.
  virtual std::vector<TensorType> infer(std::span<const TensorType> in,
                                        Requirements& needs) const = 0;
  // The element of each output at `at`.
  virtual Exprs compute(const Indices& at, std::span<const Operand> in) const;
  // They use no symbol but those in the buffers' shapes.
  virtual Stmt loops(std::span<const Buffer> in, std::span<const Buffer> out) const;
};

}  // namespace burnish
