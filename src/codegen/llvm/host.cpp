#include "codegen/llvm/host.h"

#include <cstddef>
#include <set>

#include "codegen/llvm/expression.h"
#include "codegen/llvm/function.h"
#include "runtime/abi.h"

namespace burnish::llvm {
namespace {

// What both functions are written with: the symbols, and values computed from them.
class HostFunction {
 public:
  HostFunction(const Module& module, const std::string& name, std::vector<Type> parameters)
      : module_(module),
        function_(module.add_function(name, std::move(parameters))),
        builder_(module, function_),
        scopes_(builder_),
        memory_(builder_, scopes_),
        pointer_(module.pointer_type()),
        integer_(module.integer_type(64)) {
    // It does no work worth optimising, and may have a call for each of many thousand nodes.
    module.add_attribute(function_, LLVMAttributeFunctionIndex, "noinline");
    module.add_attribute(function_, LLVMAttributeFunctionIndex, "optnone");
  }

 protected:
  Value element(Value array, Type type, int64_t number) const {
    Value position = module_.integer(number);
    return LLVMBuildGEP2(builder_, type, array, &position, 1, "");
  }

  Value read(Value array, Type type, int64_t number) const {
    return LLVMBuildLoad2(builder_, type, element(array, type, number), "");
  }

  Value read_at_entry(Value array, Type type, int64_t number) {
    return scopes_.at_entry([&] { return read(array, type, number); });
  }

  void bind_symbols(const HostProgram& host, Value array) {
    for (int64_t i = 0; i < std::ssize(host.symbols); ++i)
      scopes_.bind_at_entry(host.symbols[i], read_at_entry(array, integer_, i));
    for (const auto& [var, value] : host.offsets) scopes_.bind_at_entry(var, scopes_.index(value));
  }

  Value variable(const Var& var) {
    Value& slot = variables_[var];
    if (!slot) slot = scopes_.at_entry([&] { return LLVMBuildAlloca(builder_, integer_, ""); });
    return slot;
  }

  // With the variables as they are now.
  Value evaluate(const Expr& x) {
    std::set<Var> current;
    for_each_var(x, [&](const Var& var) {
      if (variables_.contains(var) && current.insert(var).second)
        scopes_.enter(var, LLVMBuildLoad2(builder_, integer_, variable(var), ""));
    });
    Value value = ExpressionEmitter(builder_, scopes_, memory_, std::nullopt).emit(x);
    for (size_t i = 0; i < current.size(); ++i) scopes_.leave();
    return value;
  }

  Value evaluate(const Index& index) { return evaluate(index_value(index)); }

  Value finish() const {
    LLVMBuildRetVoid(builder_);
    return function_;
  }

  const Module& module_;
  Value function_;
  Builder builder_;
  Scopes scopes_;
  MemoryEmitter memory_;
  Type pointer_;
  Type integer_;
  std::map<Var, Value> variables_;
};

class Resolve : HostFunction {
 public:
  Resolve(const Module& module, const Program& program)
      : HostFunction(module, program.name + "_resolve",
                     {module.pointer_type(), module.pointer_type()}),
        program_(program) {}

  Value emit() {
    const HostProgram& host = program_.host;
    bind_symbols(host, LLVMGetParam(function_, 0));
    // Backwards, so that the first that is broken is the one left.
    Value broken = module_.integer(-1);
    for (auto check = host.entry_checks.rbegin(); check != host.entry_checks.rend(); ++check)
      broken = LLVMBuildSelect(builder_, evaluate(host.requirements[*check].condition), broken,
                               module_.integer(*check), "");
    write(abi::broken_requirement, broken);
    write(abi::arena_bytes, evaluate(host.arena_bytes));
    write(abi::scratch_bytes, evaluate(program_.scratch_bytes));
    int64_t next = abi::first_dim;
    for (const Buffer& output : host.outputs)
      for (const Index& dim : output.shape())
        write(next++, evaluate(host.is_known_at_entry(dim) ? dim : -1));
    return finish();
  }

 private:
  void write(int64_t number, Value value) const {
    LLVMBuildStore(builder_, value, element(LLVMGetParam(function_, 1), integer_, number));
  }

  const Program& program_;
};

class Entry : HostFunction {
 public:
  Entry(const Module& module, const Program& program)
      : HostFunction(module, program.name + "_entry",
                     {module.pointer_type(), module.integer_type(64), module.integer_type(64),
                      module.pointer_type()}),
        program_(program),
        thread_{.number = LLVMGetParam(function_, 1),
                .count = LLVMGetParam(function_, 2),
                .barrier = LLVMGetParam(function_, 3),
                .step = module.integer(abi::no_step)} {}

  Value emit() {
    const HostProgram& host = program_.host;
    for (const Function& function : program_.functions)
      kernels_.push_back(emit_kernel(module_, program_.name + "_" + function.name, function));

    const auto arg = [&](int64_t number) {
      return read_at_entry(LLVMGetParam(function_, 0), pointer_, number);
    };
    bind_symbols(host, arg(abi::symbols_arg));
    arena_ = arg(abi::arena_arg);
    caller_ = arg(abi::caller_arg);
    bases_.emplace(program_.weights, arg(abi::weights_arg));
    int64_t next = abi::first_tensor_arg;
    for (const auto* tensors : {&host.inputs, &host.outputs})
      for (const Buffer& tensor : *tensors) bases_.emplace(tensor, arg(next++));
    for (const Region& region : host.regions) regions_.emplace(region.buffer, &region);
    thread_.scratch =
        offset(arg(abi::scratch_arg),
               LLVMBuildMul(builder_, thread_.number, evaluate(program_.scratch_bytes), ""));
    emit(host.body);
    return finish();
  }

 private:
  void emit(const host::Actions& actions) {
    for (const host::Action& action : actions)
      std::visit([&](const auto& node) { emit(node); }, action.value);
  }

  void emit(const host::Run& run) {
    const Step& step = program_.steps.at(run.step);
    Values arguments;
    for (const Address& buffer : step.buffers) arguments.push_back(address(buffer));
    for (const Index& symbol : step.symbols) arguments.push_back(evaluate(symbol));
    arguments.insert(arguments.end(), {thread_.scratch, thread_.number, thread_.count,
                                       thread_.barrier, module_.integer(run.step)});
    builder_.call(kernels_.at(step.function), arguments);
  }

  void emit(const host::Assign& assign) {
    Values values;
    for (const auto& [var, value] : assign.values) values.push_back(evaluate(value));
    for (size_t i = 0; i < values.size(); ++i)
      LLVMBuildStore(builder_, values[i], variable(assign.values[i].first));
  }

  void emit(const host::Read& action) {
    Value value = read(address(action.from), module_.integer_type(8 * size_bytes(action.dtype)), 0);
    if (action.dtype == DType::boolean)
      value = LLVMBuildZExt(builder_, LLVMBuildIsNotNull(builder_, value, ""), integer_, "");
    LLVMBuildStore(builder_, value, variable(action.var));
    // The next kernel may write where the value was.
    emit_barrier(builder_, thread_);
  }

  void emit(const host::Check& check) {
    return_unless(evaluate(program_.host.requirements[check.requirement].condition), [&] {
      tell_caller(offsetof(abi::Caller, refuse), {module_.integer(check.requirement)});
    });
  }

  void emit(const host::Reserve& reserve) {
    tell_caller(offsetof(abi::Caller, reserve),
                {module_.integer(*regions_.at(reserve.region)->slot), evaluate(reserve.bytes)});
    emit_barrier(builder_, thread_);
    return_unless(LLVMBuildIsNotNull(builder_, address({reserve.region, 0}), ""), [] {});
    // Nothing may change the slot again before every thread has looked at it.
    emit_barrier(builder_, thread_);
  }

  void emit(const host::Branch& branch) {
    builder_.run_if(
        evaluate(branch.condition), [&] { emit(branch.then); }, [&] { emit(branch.otherwise); });
  }

  void emit(const host::While& loop) {
    LLVMBasicBlockRef test = builder_.begin_block("while");
    builder_.run_if(evaluate(loop.condition), [&] {
      emit(loop.body);
      LLVMBuildBr(builder_, test);
      LLVMPositionBuilderAtEnd(builder_, builder_.add_block("unreached"));
    });
  }

  void emit(const host::Deliver& deliver) {
    const Shape& shape = program_.host.outputs[deliver.output].shape();
    Value dims = scopes_.at_entry(
        [&] { return LLVMBuildAlloca(builder_, LLVMArrayType2(integer_, shape.size()), ""); });
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
      LLVMBuildStore(builder_, evaluate(shape[axis]), element(dims, integer_, axis));
    tell_caller(offsetof(abi::Caller, deliver),
                {module_.integer(deliver.output), address(deliver.from), dims});
  }

  Value offset(Value base, Value bytes) const {
    return LLVMBuildGEP2(builder_, module_.integer_type(8), base, &bytes, 1, "");
  }

  Value caller_field(size_t field) const {
    return read(caller_, pointer_, static_cast<int64_t>(field / sizeof(void*)));
  }

  Value address(const Address& place) {
    const auto found = regions_.find(place.buffer);
    if (found == regions_.end())
      return offset(bases_.at(place.buffer), evaluate(place.offset_bytes));
    const Region& region = *found->second;
    Value base = region.slot
                     ? read(caller_field(offsetof(abi::Caller, slots)), pointer_, *region.slot)
                     : arena_;
    return offset(base, evaluate(region.offset_bytes + place.offset_bytes));
  }

  void tell_caller(size_t function, Values arguments) const {
    arguments.insert(arguments.begin(), caller_);
    builder_.run_if(LLVMBuildIsNull(builder_, thread_.number, ""),
                    [&] { builder_.call(caller_field(function), arguments); });
  }

  void return_unless(Value condition, const std::function<void()>& last_words) const {
    builder_.run_if(LLVMBuildNot(builder_, condition, ""), [&] {
      last_words();
      LLVMBuildRetVoid(builder_);
      LLVMPositionBuilderAtEnd(builder_, builder_.add_block("unreached"));
    });
  }

  const Program& program_;
  Thread thread_;
  Values kernels_;
  Value arena_ = nullptr;
  Value caller_ = nullptr;
  std::map<Buffer, Value> bases_;
  std::map<Buffer, const Region*> regions_;
};

}  // namespace

Value emit_entry(const Module& module, const Program& program) {
  return Entry(module, program).emit();
}
Value emit_resolve(const Module& module, const Program& program) {
  return Resolve(module, program).emit();
}

}  // namespace burnish::llvm
