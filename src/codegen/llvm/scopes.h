// The variables in scope, and the code for indices and addresses over them.
//
// Each part of an index is computed once, at the top of the innermost scope that it needs, and a
// constant is added last. An inner loop so sees a few pointers with constant displacements,
// whatever divisions led to them.
#pragma once

#include <map>

#include "codegen/llvm/builder.h"
#include "ir/index.h"

namespace burnish::llvm {

class Scopes {
 public:
  explicit Scopes(const Builder& builder);

  // For the whole function. `value` is known at its top.
  void bind_at_entry(const Var& var, Value value);
  // A vector `value` differs from lane to lane, and so will the indices that use it.
  void enter(const Var& var, Value value);
  void leave();

  Value index(const Index& index);
  // `base` is known from the top of the function.
  Value address(Value base, Type element, const Index& position);
  bool varies(const Index& index) const;

  // Runs `emit` at the top of the function.
  Value at_entry(const std::function<Value()>& emit) const {
    return builder_.at_end_of(scopes_[0].top, emit);
  }

 private:
  template <class T>
  using ByIndex = std::map<Index, T, IndexOrder>;

  struct Scope {
    LLVMBasicBlockRef top;
    std::optional<Var> var;
    ByIndex<Value> indices;
    std::map<std::pair<Value, Type>, ByIndex<Value>> addresses;
  };

  struct Binding {
    size_t depth;
    Value value;
  };

  // The innermost scope that an index needs, and the terms that need it.
  struct Layer {
    size_t depth;
    Index terms;
  };

  size_t depth_of(const Index& index) const;
  Layer innermost_layer(const Index& index) const;
  Value emit_sum(const Index& index, const Layer& layer);
  Value emit_atom(const AtomNode& atom);
  Value emit_division(const AtomNode& atom, Value dividend, Value divisor) const;
  Value binary(LLVMOpcode opcode, Value a, Value b) const;

  const Builder& builder_;
  std::vector<Scope> scopes_;
  std::map<Var, Binding> bindings_;
};

}  // namespace burnish::llvm
