// Appends instructions to one function.
#pragma once

#include <functional>
#include <string_view>

#include "codegen/llvm/module.h"

namespace burnish::llvm {

class Builder {
 public:
  Builder(const Module& module, Value function);

  // Inserts in front of an instruction, and so cannot branch.
  static Builder before(const Module& module, Value instruction);

  const Module& module() const { return module_; }
  operator LLVMBuilderRef() const { return builder_.get(); }  // NOLINT(google-explicit-constructor)

  LLVMBasicBlockRef block() const { return LLVMGetInsertBlock(*this); }
  LLVMBasicBlockRef add_block(const char* name) const;
  // Jumps to a new block, and goes on there.
  LLVMBasicBlockRef begin_block(const char* name) const;
  // Runs `emit` at the end of an earlier block.
  Value at_end_of(LLVMBasicBlockRef earlier, const std::function<Value()>& emit) const;

  // Emits one of two arms, and returns their value if they have one.
  Value branch(Value condition, const std::function<Value()>& then,
               const std::function<Value()>& otherwise) const;

  void run_if(Value condition, const std::function<void()>& then,
              const std::function<void()>& otherwise = nullptr) const;

  Value call(Value callee, Values arguments, Type result = nullptr) const;
  Value intrinsic(std::string_view name, std::vector<Type> overloads, Values arguments) const;

  // A scalar in every lane. A vector stays as it is, and so does anything if `lanes` is 0.
  Value splat(Value value, int64_t lanes) const;
  Value shuffle(Value a, Value b, const std::vector<int64_t>& lanes) const;

 private:
  explicit Builder(const Module& module);

  const Module& module_;
  Value function_ = nullptr;
  Owned<LLVMBuilderRef, LLVMDisposeBuilder> builder_;
};

// 0 for a scalar.
int64_t lanes_of(Value value);
Type widen(Type element, int64_t lanes);
Value constant_vector(Values elements);

}  // namespace burnish::llvm
