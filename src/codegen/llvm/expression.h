// The code for the expressions of one statement.
#pragma once

#include "codegen/llvm/memory.h"

namespace burnish::llvm {

// In a vector loop, a value that is the same in every lane stays a scalar until it meets a vector.
class ExpressionEmitter {
 public:
  ExpressionEmitter(const Builder& builder, Scopes& scopes, MemoryEmitter& memory,
                    std::optional<Lanes> lanes)
      : builder_(builder), scopes_(scopes), memory_(memory), lanes_(std::move(lanes)) {}

  Value emit(const Expr& x);
  void emit(const Store& store);
  // Clamped to the axis.
  Value emit_position(const Expr& position, const Var& axis);

 private:
  Value emit_new(const Expr& x);
  Value emit_guard(const Apply& guard);
  Value emit_lookup(const Lookup& lookup);
  // Runs `use` on an emitter for the lanes where `condition` holds, if there are any.
  Value where(Value condition, const std::function<Value(ExpressionEmitter&)>& use,
              const std::function<Value()>& otherwise) const;
  const Lanes* lanes() const { return lanes_ ? &*lanes_ : nullptr; }

  const Builder& builder_;
  Scopes& scopes_;
  MemoryEmitter& memory_;
  std::optional<Lanes> lanes_;
  std::map<Expr, Value> emitted_;
};

}  // namespace burnish::llvm
