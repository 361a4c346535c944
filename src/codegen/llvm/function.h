// The code for the statements of one function.
#pragma once

#include "codegen/llvm/memory.h"

namespace burnish::llvm {

// What a thread brings to every kernel, after the kernel's own buffers and symbols.
struct Thread {
  Value scratch = nullptr;
  Value number = nullptr;
  Value count = nullptr;
  Value barrier = nullptr;
  Value step = nullptr;
};

class FunctionEmitter {
 public:
  // `callees` are the functions that a Call may name.
  FunctionEmitter(const Module& module, Value function, Values callees = {});

  const Builder& builder() const { return builder_; }
  Scopes& scopes() { return scopes_; }
  MemoryEmitter& memory() { return memory_; }

  // Emits the whole body, and the return.
  void finish(const Stmt& body, const Thread& thread = {});

 private:
  void emit(const Stmt& stmt);
  void emit(const Block& block);
  void emit(const For& loop);
  void emit(const Store& store, const std::optional<Lanes>& lanes = std::nullopt);
  void emit(const If& branch);
  void emit(const Let& let);
  void emit(const Allocate& allocate);
  void emit(const Prefetch& prefetch);
  void emit(const Barrier& barrier);
  void emit(const Call& call);
  void emit_range(const For& loop, Value begin, Value end);
  void emit_vector(const For& loop);

  Builder builder_;
  Scopes scopes_;
  MemoryEmitter memory_;
  Values callees_;
  Thread thread_;
  Index scratch_used_bytes_;
};

Value emit_kernel(const Module& module, const std::string& name, const Function& function);

}  // namespace burnish::llvm
