#include "codegen/llvm/function.h"

#include <algorithm>
#include <array>

#include "codegen/llvm/amx.h"
#include "codegen/llvm/expression.h"
#include "support/error.h"

namespace burnish::llvm {
namespace {

class KernelEmitter {
 public:
  KernelEmitter(const Module& module, Value kernel)
      : module_(module),
        kernel_(kernel),
        builder_(module, kernel),
        scopes_(builder_),
        memory_(builder_, scopes_) {}

  void emit(const Function& function) {
    unsigned next = 0;
    const auto parameter = [&] { return LLVMGetParam(kernel_, next++); };
    const auto own_memory = [&] {
      module_.add_attribute(kernel_, next + 1, "noalias");
      return parameter();
    };
    for (const Buffer& buffer : function.buffers) memory_.bind(buffer, own_memory());
    for (const Var& symbol : function.symbols) scopes_.bind_at_entry(symbol, parameter());
    thread_ = {own_memory(), parameter(), parameter(), parameter(), parameter()};
    const bool has_tiles = has_tile_products(function.body);
    if (has_tiles) emit_tiles_start(builder_);
    emit(expand_unrolled_loops(function.body));
    if (has_tiles) emit_tiles_end(builder_);
    LLVMBuildRetVoid(builder_);
  }

 private:
  ExpressionEmitter expressions(std::optional<Lanes> lanes = std::nullopt) {
    return {builder_, scopes_, memory_, std::move(lanes)};
  }

  void emit(const Stmt& stmt) {
    std::visit([&](const auto& node) { emit(node); }, stmt.node().value);
  }

  void emit(const Block& block) {
    for (const Stmt& step : block.steps) emit(step);
  }

  void emit(const For& loop) {
    if (loop.kind == LoopKind::vector) return emit_vector(loop);
    const auto body = [&] { emit(loop.body); };
    if (loop.kind != LoopKind::parallel)
      return emit_range(loop, module_.integer(0), scopes_.index(loop.extent), body);
    // Shares are contiguous, so a thread meets the same part of an image in one kernel after
    // another.
    const auto bound = [&](Value thread) {
      return LLVMBuildSDiv(builder_, LLVMBuildMul(builder_, scopes_.index(loop.extent), thread, ""),
                           thread_.count, "");
    };
    Value begin = bound(thread_.number);
    emit_range(loop, begin, bound(LLVMBuildAdd(builder_, thread_.number, module_.integer(1), "")),
               body);
  }

  void emit_range(const For& loop, Value begin, Value end, const std::function<void()>& body) {
    const auto run = [&] {
      // Where addresses have 32 bits, a counter of 64 would take two registers.
      Type type = module_.size_type();
      Value first = LLVMBuildTruncOrBitCast(builder_, begin, type, ""),
            last = LLVMBuildTruncOrBitCast(builder_, end, type, "");
      LLVMBasicBlockRef before = builder_.block(), top = builder_.begin_block("loop");
      Value counter = LLVMBuildPhi(builder_, type, "i");
      scopes_.enter(loop.var, LLVMBuildZExtOrBitCast(builder_, counter, LLVMTypeOf(begin), ""));
      body();
      scopes_.leave();
      std::array values{first, LLVMBuildNSWAdd(builder_, counter, LLVMConstInt(type, 1, 0), "")};
      std::array sources{before, builder_.block()};
      LLVMAddIncoming(counter, values.data(), sources.data(), 2);
      LLVMBasicBlockRef after = builder_.add_block("done");
      LLVMBuildCondBr(builder_, LLVMBuildICmp(builder_, LLVMIntNE, values[1], last, ""), top,
                      after);
      LLVMPositionBuilderAtEnd(builder_, after);
    };
    if (loop.kind == LoopKind::serial && always_at_most(1, loop.extent))
      run();
    else
      builder_.run_if(LLVMBuildICmp(builder_, LLVMIntSLT, begin, end, ""), run);
  }

  void emit_vector(const For& loop) {
    Lanes lanes{loop.var, std::min(loop.extent.bounds().high, loop.var.bounds().high + 1)};
    Values numbers;
    for (int64_t lane = 0; lane < lanes.width(); ++lane) numbers.push_back(module_.integer(lane));
    if (!loop.extent.is_constant()) {
      const auto narrow = [&](Value value) {
        return LLVMBuildTrunc(builder_, value, widen(module_.integer_type(32), lanes.width()), "");
      };
      Value extent = narrow(builder_.splat(scopes_.index(loop.extent), lanes.width()));
      lanes.mask =
          LLVMBuildICmp(builder_, LLVMIntSLT, narrow(constant_vector(numbers)), extent, "");
    }
    scopes_.enter(loop.var, constant_vector(numbers));
    expressions(lanes).emit(*loop.body.as<Store>());
    scopes_.leave();
  }

  void emit(const Store& store) { expressions().emit(store); }

  void emit(const If& branch) {
    builder_.run_if(
        expressions().emit(branch.condition), [&] { emit(branch.then); },
        [&] { emit(branch.otherwise); });
  }

  void emit(const Let& let) {
    scopes_.enter(let.var, expressions().emit_position(let.position, let.var));
    emit(let.body);
    scopes_.leave();
  }

  void emit(const Allocate& allocate) {
    const Buffer& buffer = allocate.buffer;
    const Index offset_bytes = scratch_used_bytes_;
    if (allocate.storage == Storage::stack) {
      Type type = LLVMArrayType2(memory_.element_type(buffer), buffer.span().constant());
      Value slot = scopes_.at_entry([&] { return LLVMBuildAlloca(builder_, type, ""); });
      LLVMSetAlignment(slot, module_.target().vector_bits / 8);
      memory_.bind(buffer, slot, true);
    } else {
      memory_.bind(buffer, scopes_.at_entry([&] {
        return scopes_.address(thread_.scratch, module_.integer_type(8), offset_bytes);
      }));
    }
    scratch_used_bytes_ = offset_bytes + scratch_bytes(allocate);
    emit(allocate.body);
    scratch_used_bytes_ = offset_bytes;
  }

  void emit(const Prefetch& prefetch) {
    Value for_reading = module_.integer(0, 32), into_l2 = module_.integer(2, 32),
          data = module_.integer(1, 32);
    builder_.intrinsic(
        "llvm.prefetch", {module_.pointer_type()},
        {memory_.address(prefetch.buffer, prefetch.position), for_reading, into_l2, data});
  }

  void emit(const TileProduct& product) {
    emit_tile_product(product, builder_, memory_, [&](const auto& multiply) {
      const Var& step = product.step;
      emit_range({step, step.extent(), LoopKind::serial}, module_.integer(0),
                 scopes_.index(step.extent()), [&] {
                   multiply();
                   emit(product.meanwhile);
                 });
    });
  }

  static void emit(const Intrinsic& /*intrinsic*/) { throw InternalError("a CPU has none"); }

  void emit(const Barrier& /*barrier*/) { emit_barrier(builder_, thread_); }

  const Module& module_;
  Value kernel_;
  Builder builder_;
  Scopes scopes_;
  MemoryEmitter memory_;
  Thread thread_;
  Index scratch_used_bytes_;
};

}  // namespace

Value emit_kernel(const Module& module, const std::string& name, const Function& function) {
  Type pointer = module.pointer_type(), integer = module.integer_type(64);
  std::vector<Type> types(function.buffers.size(), pointer);
  types.insert(types.end(), function.symbols.size(), integer);
  types.insert(types.end(), {pointer, integer, integer, pointer, integer});
  Value kernel = module.add_function(name, types);
  KernelEmitter(module, kernel).emit(function);
  return kernel;
}

void emit_barrier(const Builder& builder, const Thread& thread) {
  builder.run_if(LLVMBuildIsNotNull(builder, thread.barrier, ""), [&] {
    Value wait = LLVMBuildLoad2(builder, builder.module().pointer_type(), thread.barrier, "");
    builder.call(wait, {thread.barrier, thread.number, thread.step});
  });
}

}  // namespace burnish::llvm
