#include "codegen/llvm/function.h"

#include <algorithm>
#include <array>

#include "codegen/llvm/expression.h"

namespace burnish::llvm {

FunctionEmitter::FunctionEmitter(const Module& module, Value function, Values callees)
    : builder_(module, function),
      scopes_(builder_),
      memory_(builder_, scopes_),
      callees_(std::move(callees)) {}

void FunctionEmitter::finish(const Stmt& body, const Thread& thread) {
  thread_ = thread;
  emit(expand_unrolled_loops(body));
  LLVMBuildRetVoid(builder_);
}

void FunctionEmitter::emit(const Stmt& stmt) {
  std::visit([&](const auto& node) { emit(node); }, stmt.node().value);
}

void FunctionEmitter::emit(const Block& block) {
  for (const Stmt& step : block.steps) emit(step);
}

void FunctionEmitter::emit(const For& loop) {
  if (loop.kind == LoopKind::vector) return emit_vector(loop);
  if (loop.kind != LoopKind::parallel)
    return emit_range(loop, scopes_.index(0), scopes_.index(loop.extent));
  // Shares are contiguous, so a thread meets the same part of an image in one kernel after another.
  const auto bound = [&](Value thread) {
    return LLVMBuildSDiv(builder_, LLVMBuildMul(builder_, scopes_.index(loop.extent), thread, ""),
                         thread_.count, "");
  };
  Value begin = bound(thread_.number);
  emit_range(loop, begin, bound(LLVMBuildAdd(builder_, thread_.number, scopes_.index(1), "")));
}

void FunctionEmitter::emit_range(const For& loop, Value begin, Value end) {
  const auto run = [&]() -> Value {
    LLVMBasicBlockRef before = builder_.block(), top = builder_.begin_block("loop");
    Value counter = LLVMBuildPhi(builder_, LLVMTypeOf(begin), "i");
    scopes_.enter(loop.var, counter);
    emit(loop.body);
    scopes_.leave();
    std::array values{begin, LLVMBuildNSWAdd(builder_, counter, scopes_.index(1), "")};
    std::array sources{before, builder_.block()};
    LLVMAddIncoming(counter, values.data(), sources.data(), 2);
    LLVMBasicBlockRef after = builder_.add_block("done");
    LLVMBuildCondBr(builder_, LLVMBuildICmp(builder_, LLVMIntNE, values[1], end, ""), top, after);
    LLVMPositionBuilderAtEnd(builder_, after);
    return nullptr;
  };
  if (loop.kind == LoopKind::serial && always_at_most(1, loop.extent))
    run();
  else
    builder_.branch(LLVMBuildICmp(builder_, LLVMIntSLT, begin, end, ""), run, nullptr);
}

void FunctionEmitter::emit_vector(const For& loop) {
  Lanes lanes{loop.var, std::min(loop.extent.bounds().high, loop.var.bounds().high + 1)};
  Values numbers;
  for (int64_t lane = 0; lane < lanes.width(); ++lane) numbers.push_back(scopes_.index(lane));
  if (!loop.extent.is_constant()) {
    Type narrow = widen(builder_.module().integer_type(32), lanes.width());
    Value extent = LLVMBuildTrunc(
        builder_, builder_.splat(scopes_.index(loop.extent), lanes.width()), narrow, "");
    lanes.mask =
        LLVMBuildICmp(builder_, LLVMIntSLT,
                      LLVMBuildTrunc(builder_, constant_vector(numbers), narrow, ""), extent, "");
  }
  scopes_.enter(loop.var, constant_vector(numbers));
  emit(*loop.body.as<Store>(), lanes);
  scopes_.leave();
}

void FunctionEmitter::emit(const Store& store, const std::optional<Lanes>& lanes) {
  ExpressionEmitter(builder_, scopes_, memory_, lanes).emit(store);
}

void FunctionEmitter::emit(const If& branch) {
  const auto arm = [&](const Stmt& stmt) {
    return [&]() -> Value {
      emit(stmt);
      return nullptr;
    };
  };
  Value condition =
      ExpressionEmitter(builder_, scopes_, memory_, std::nullopt).emit(branch.condition);
  builder_.branch(condition, arm(branch.then), arm(branch.otherwise));
}

void FunctionEmitter::emit(const Let& let) {
  scopes_.enter(let.var, scopes_.index(let.value));
  emit(let.body);
  scopes_.leave();
}

void FunctionEmitter::emit(const Allocate& allocate) {
  const Buffer& buffer = allocate.buffer;
  const Module& module = builder_.module();
  const bool is_on_stack = allocate.storage == Storage::stack;
  const Index offset_bytes = scratch_used_bytes_;
  memory_.bind(buffer, scopes_.at_entry([&] {
    if (!is_on_stack) return scopes_.address(thread_.scratch, module.integer_type(8), offset_bytes);
    Value slot = LLVMBuildAlloca(
        builder_, LLVMArrayType2(memory_.element_type(buffer), buffer.span().constant()), "");
    LLVMSetAlignment(slot, module.target().vector_bits / 8);
    return slot;
  }),
               is_on_stack);
  scratch_used_bytes_ = offset_bytes + scratch_bytes(allocate);
  emit(allocate.body);
  scratch_used_bytes_ = offset_bytes;
}

void FunctionEmitter::emit(const Prefetch& prefetch) {
  const Module& module = builder_.module();
  Value for_reading = module.integer(0, 32), into_l2 = module.integer(2, 32),
        data = module.integer(1, 32);
  builder_.intrinsic(
      "llvm.prefetch", {module.pointer_type()},
      {memory_.address(prefetch.buffer, prefetch.position), for_reading, into_l2, data});
}

void FunctionEmitter::emit(const Barrier& /*barrier*/) {
  const auto wait = [&]() -> Value {
    std::array arguments{thread_.barrier, thread_.number, thread_.step};
    std::array<Type, arguments.size()> types{};
    std::ranges::transform(arguments, types.begin(), LLVMTypeOf);
    Type type = LLVMFunctionType(LLVMVoidTypeInContext(builder_.module().context()), types.data(),
                                 types.size(), 0);
    Value callee = LLVMBuildLoad2(builder_, builder_.module().pointer_type(), thread_.barrier, "");
    LLVMBuildCall2(builder_, type, callee, arguments.data(), arguments.size(), "");
    return nullptr;
  };
  builder_.branch(LLVMBuildIsNotNull(builder_, thread_.barrier, ""), wait, nullptr);
}

void FunctionEmitter::emit(const Call& call) {
  Values arguments;
  for (const auto& [buffer, offset_bytes] : call.buffers)
    arguments.push_back(
        scopes_.address(memory_.base(buffer), builder_.module().integer_type(8), offset_bytes));
  for (const Index& symbol : call.symbols) arguments.push_back(scopes_.index(symbol));
  arguments.insert(arguments.end(), {thread_.scratch, thread_.number, thread_.count,
                                     thread_.barrier, scopes_.index(call.step)});
  Value callee = callees_.at(call.function);
  LLVMBuildCall2(builder_, LLVMGlobalGetValueType(callee), callee, arguments.data(),
                 arguments.size(), "");
}

Value emit_kernel(const Module& module, const std::string& name, const Function& function) {
  Type pointer = module.pointer_type(), integer = module.integer_type(64);
  std::vector<Type> types(function.buffers.size(), pointer);
  types.insert(types.end(), function.symbols.size(), integer);
  types.insert(types.end(), {pointer, integer, integer, pointer, integer});
  Value kernel = module.add_function(name, types);

  unsigned next = 0;
  const auto parameter = [&] { return LLVMGetParam(kernel, next++); };
  const auto own_memory = [&] {
    module.add_attribute(kernel, next + 1, "noalias");
    return parameter();
  };
  FunctionEmitter emitter(module, kernel);
  for (const Buffer& buffer : function.buffers) emitter.memory().bind(buffer, own_memory());
  for (const Var& symbol : function.symbols) emitter.scopes().bind_at_entry(symbol, parameter());
  emitter.finish(function.body, {own_memory(), parameter(), parameter(), parameter(), parameter()});
  return kernel;
}

}  // namespace burnish::llvm
