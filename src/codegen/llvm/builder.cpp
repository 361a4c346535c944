#include "codegen/llvm/builder.h"

#include <array>

#include "support/error.h"

namespace burnish::llvm {

Builder::Builder(const Module& module)
    : module_(module), builder_(LLVMCreateBuilderInContext(module.context())) {}

Builder::Builder(const Module& module, Value function) : Builder(module) {
  function_ = function;
  LLVMPositionBuilderAtEnd(*this, add_block("entry"));
}

Builder Builder::before(const Module& module, Value instruction) {
  Builder builder(module);
  LLVMPositionBuilderBefore(builder, instruction);
  return builder;
}

LLVMBasicBlockRef Builder::add_block(const char* name) const {
  return LLVMAppendBasicBlockInContext(module_.context(), function_, name);
}

LLVMBasicBlockRef Builder::begin_block(const char* name) const {
  LLVMBasicBlockRef next = add_block(name);
  LLVMBuildBr(*this, next);
  LLVMPositionBuilderAtEnd(*this, next);
  return next;
}

Value Builder::at_end_of(LLVMBasicBlockRef earlier, const std::function<Value()>& emit) const {
  LLVMBasicBlockRef here = block();
  Value here_end = LLVMGetBasicBlockTerminator(here);
  LLVMPositionBuilder(*this, earlier, LLVMGetBasicBlockTerminator(earlier));
  Value result = emit();
  LLVMPositionBuilder(*this, here, here_end);
  return result;
}

Value Builder::branch(Value condition, const std::function<Value()>& then,
                      const std::function<Value()>& otherwise) const {
  std::array arms{add_block("then"), add_block("else")};
  LLVMBasicBlockRef join = add_block("join");
  LLVMBuildCondBr(*this, condition, arms[0], arms[1]);
  std::array<Value, 2> results{};
  for (const int arm : {0, 1}) {
    LLVMPositionBuilderAtEnd(*this, arms[arm]);
    if (const auto& emit = arm == 0 ? then : otherwise) results[arm] = emit();
    arms[arm] = block();
    LLVMBuildBr(*this, join);
  }
  LLVMMoveBasicBlockAfter(join, arms[1]);
  LLVMPositionBuilderAtEnd(*this, join);
  if (!results[0]) return nullptr;
  const int64_t lanes = std::max(lanes_of(results[0]), lanes_of(results[1]));
  for (const int arm : {0, 1})
    results[arm] = at_end_of(arms[arm], [&] { return splat(results[arm], lanes); });
  Value merged = LLVMBuildPhi(*this, LLVMTypeOf(results[0]), "");
  LLVMAddIncoming(merged, results.data(), arms.data(), 2);
  return merged;
}

void Builder::run_if(Value condition, const std::function<void()>& then,
                     const std::function<void()>& otherwise) const {
  const auto without_value = [](const std::function<void()>& emit) {
    return [&emit]() -> Value {
      if (emit) emit();
      return nullptr;
    };
  };
  branch(condition, without_value(then), without_value(otherwise));
}

Value Builder::call(Value callee, Values arguments, Type result) const {
  std::vector<Type> types;
  for (Value argument : arguments) types.push_back(LLVMTypeOf(argument));
  Type type = LLVMFunctionType(result ? result : LLVMVoidTypeInContext(module_.context()),
                               types.data(), types.size(), 0);
  return LLVMBuildCall2(*this, type, callee, arguments.data(), arguments.size(), "");
}

Value Builder::intrinsic(std::string_view name, std::vector<Type> overloads,
                         Values arguments) const {
  const unsigned id = LLVMLookupIntrinsicID(name.data(), name.size());
  ensure(id != 0, "LLVM knows the intrinsic");
  Value callee = LLVMGetIntrinsicDeclaration(module_.get(), id, overloads.data(), overloads.size());
  // What the lanes of a processor's own intrinsics are called differs between LLVM's releases.
  for (unsigned i = 0; i < arguments.size(); ++i)
    arguments[i] = LLVMBuildBitCast(*this, arguments[i], LLVMTypeOf(LLVMGetParam(callee, i)), "");
  return LLVMBuildCall2(*this, LLVMGlobalGetValueType(callee), callee, arguments.data(),
                        arguments.size(), "");
}

Value Builder::splat(Value value, int64_t lanes) const {
  if (lanes == 0 || lanes_of(value) != 0) return value;
  Value empty = LLVMGetPoison(widen(LLVMTypeOf(value), lanes));
  return shuffle(LLVMBuildInsertElement(*this, empty, value, module_.integer(0), ""), empty,
                 std::vector<int64_t>(lanes));
}

Value Builder::shuffle(Value a, Value b, const std::vector<int64_t>& lanes) const {
  Values mask;
  for (const int64_t lane : lanes) mask.push_back(module_.integer(lane, 32));
  return LLVMBuildShuffleVector(*this, a, b, constant_vector(mask), "");
}

int64_t lanes_of(Value value) {
  Type type = LLVMTypeOf(value);
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 0;
}

Type widen(Type element, int64_t lanes) {
  return lanes == 0 ? element : LLVMVectorType(element, lanes);
}

Value constant_vector(Values elements) { return LLVMConstVector(elements.data(), elements.size()); }

}  // namespace burnish::llvm
