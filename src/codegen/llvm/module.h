// An LLVM module for one target, from empty to object code.
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

#include <memory>
#include <string>
#include <vector>

#include "support/file.h"
#include "target/target.h"

namespace burnish::llvm {

using Value = LLVMValueRef;
using Values = std::vector<Value>;
using Type = LLVMTypeRef;

// Owns what one of LLVM's functions made, and gives it back through `Dispose`.
template <auto Dispose>
struct Disposer {
  void operator()(auto* handle) const { Dispose(handle); }
};
template <class Ref, auto Dispose>
using Owned = std::unique_ptr<std::remove_pointer_t<Ref>, Disposer<Dispose>>;

// Each has a context of its own, so threads may build modules side by side.
class Module {
 public:
  explicit Module(const Target& target, bool is_static = false);

  const Target& target() const { return target_; }
  LLVMContextRef context() const { return context_.get(); }
  LLVMModuleRef get() const { return module_.get(); }

  Type pointer_type() const { return LLVMPointerTypeInContext(context(), 0); }
  Type integer_type(int bits) const { return LLVMIntTypeInContext(context(), bits); }
  Type size_type() const { return integer_type(is_32_bit(target_.arch) ? 32 : 64); }
  Type type_of(DType dtype) const;  // In a register, where a boolean is one bit.
  Value integer(int64_t value, int bits = 64) const {
    return LLVMConstInt(integer_type(bits), value, 1);
  }

  // A private function, compiled for the target. With no `result`, it returns nothing.
  Value add_function(const std::string& name, std::vector<Type> parameters,
                     Type result = nullptr) const;
  void export_symbol(Value global) const;
  void add_attribute(Value function, LLVMAttributeIndex where, std::string_view name) const;

  // Makes the contents of a file a read-only symbol, and returns its address. LLVM's IR never holds
  // them.
  Value embed(const std::string& name, const Path& file);

  void optimize();
  std::string text() const;
  std::string assembly() const;
  std::string object();

  std::string bitcode() const;
  void load(std::string_view bitcode);  // In place of all that it holds.

 private:
  const Target& target_;
  bool is_static_;
  std::string features_;
  std::string embedded_;  // Assembler directives.
  Owned<LLVMContextRef, LLVMContextDispose> context_;
  Owned<LLVMModuleRef, LLVMDisposeModule> module_;
  Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine> machine_;
};

}  // namespace burnish::llvm
