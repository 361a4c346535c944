// The host program does no work worth optimising, but it may have a call for each of many thousand
// nodes, and LLVM's time grows faster than the size of a function. So its variables live in a frame
// in memory, no value outlives the action that uses it, and long runs of actions become functions.
#include "codegen/llvm/host.h"

#include <algorithm>
#include <cstddef>
#include <set>

#include "codegen/llvm/expression.h"
#include "codegen/llvm/function.h"
#include "runtime/abi.h"

namespace burnish::llvm {
namespace {

constexpr ptrdiff_t most_actions_in_a_part = 32;

bool writes_to(const Stmt& stmt, const Buffer& buffer) {
  if (const auto* store = stmt.as<Store>())
    return std::ranges::count(store->writes, buffer, &Write::buffer) > 0;
  return std::ranges::any_of(parts_of(stmt),
                             [&](const Stmt& part) { return writes_to(part, buffer); });
}

// What the parts of one function have in common.
struct Shared {
  Values kernels;  // Null for those that are offloaded.
  std::span<const OffloadedCode> codes;
  std::vector<int64_t> first_routines;  // Of each function.
  std::map<Var, int64_t> variables;     // Their places in the frame.
  std::map<Buffer, int64_t> args;
  std::map<Buffer, const Region*> regions;
};

class HostEmitter {
 public:
  HostEmitter(const Module& module, const Program& program, Shared& shared, const std::string& name,
              const std::vector<Type>& parameters)
      : module_(module),
        program_(program),
        shared_(shared),
        function_(module.add_function(program.name + name, parameters)),
        builder_(module, function_),
        scopes_(builder_),
        memory_(builder_, scopes_),
        pointer_(module.pointer_type()),
        integer_(module.integer_type(64)) {
    module.add_attribute(function_, LLVMAttributeFunctionIndex, "noinline");
    module.add_attribute(function_, LLVMAttributeFunctionIndex, "optnone");
  }

  Value entry() {
    args_ = parameter(0);
    thread_ = {.number = parameter(1),
               .count = parameter(2),
               .barrier = parameter(3),
               .step = module_.integer(abi::no_step)};
    return with_frame(arg(abi::symbols_arg), [&] { emit(program_.host.body); });
  }

  Value resolve(const Indices& sizes) {
    args_ = thread_.barrier = LLVMConstNull(pointer_);
    thread_.number = thread_.count = module_.integer(0);
    const auto write = [&](int64_t number, Value value) {
      LLVMBuildStore(builder_, value, element(parameter(1), integer_, number));
    };
    const HostProgram& host = program_.host;
    return with_frame(parameter(0), [&] {
      for (const int check : host.entry_checks)
        return_unless(evaluate(host.requirements[check].condition),
                      [&] { write(abi::broken_requirement, module_.integer(check)); });
      write(abi::broken_requirement, module_.integer(-1));
      int64_t next = abi::broken_requirement;
      for (const Index& size : sizes) write(++next, evaluate(size));
    });
  }

 private:
  using Actions = std::span<const host::Action>;

  Value with_frame(Value symbols, const std::function<void()>& body) {
    const HostProgram& host = program_.host;
    frame_ = scopes_.at_entry(
        [&] { return LLVMBuildArrayAlloca(builder_, integer_, module_.integer(0), "frame"); });
    for (int64_t i = 0; i < std::ssize(host.symbols); ++i)
      LLVMBuildStore(builder_, read(symbols, integer_, i), variable(host.symbols[i]));
    host::Actions offsets;
    for (const auto& offset : host.offsets) offsets.push_back({host::Assign{{offset}}});
    emit(offsets);
    body();
    LLVMSetOperand(frame_, 0, module_.integer(std::ssize(shared_.variables)));
    LLVMBuildRetVoid(builder_);
    return function_;
  }

  // Actions that cannot end the run may be in a function of their own.
  void emit(Actions actions) {
    const auto is_plain = [&](const host::Action& action) {
      if (const auto* run = std::get_if<host::Run>(&action.value))
        return !borrows(program_.steps[run->step]);
      return std::holds_alternative<host::Assign>(action.value);
    };
    while (!actions.empty()) {
      const Actions next = actions.first(std::min(std::ssize(actions), most_actions_in_a_part));
      const bool is_part =
          std::ssize(next) == most_actions_in_a_part && std::ranges::all_of(next, is_plain);
      if (is_part)
        emit_part(next);
      else
        emit(actions.front());
      actions = actions.subspan(is_part ? next.size() : 1);
    }
  }

  void emit_part(Actions actions) const {
    HostEmitter part(module_, program_, shared_, "_part",
                     {pointer_, integer_, integer_, pointer_, pointer_});
    part.args_ = part.parameter(0);
    part.thread_ = {
        .number = part.parameter(1), .count = part.parameter(2), .barrier = part.parameter(3)};
    part.frame_ = part.parameter(4);
    for (const host::Action& action : actions) part.emit(action);
    LLVMBuildRetVoid(part.builder_);
    builder_.call(part.function_, {args_, thread_.number, thread_.count, thread_.barrier, frame_});
  }

  void emit(const host::Action& action) {
    std::visit([&](const auto& node) { emit(node); }, action.value);
  }

  void emit(const host::Run& run) {
    const Step& step = program_.steps.at(run.step);
    const Function& function = program_.functions[step.function];
    Values arguments, symbols;
    for (const Address& buffer : step.buffers) arguments.push_back(address(buffer));
    for (const Index& symbol : step.symbols) symbols.push_back(evaluate(symbol));
    if (function.is_offloaded) return emit_launches(run, arguments, symbols);
    for (size_t i = 0; borrows(step) && i < arguments.size(); ++i)
      arguments[i] = borrow(arguments[i], in_step(function.buffers[i].span_bytes(), step),
                            writes_to(function.body, function.buffers[i]));
    arguments.insert(arguments.end(), symbols.begin(), symbols.end());
    arguments.insert(arguments.end(), {scratch(), thread_.number, thread_.count, thread_.barrier,
                                       module_.integer(run.step)});
    builder_.call(shared_.kernels.at(step.function), arguments);
    if (borrows(step)) give_back(run.step);
  }

  void emit_launches(const host::Run& run, const Values& buffers, const Values& symbols) {
    const Step& step = program_.steps[run.step];
    int64_t number = shared_.first_routines[step.function];
    builder_.run_if(LLVMBuildIsNull(builder_, thread_.number, ""), [&] {
      Value buffer_array = array_of(pointer_, buffers), symbol_array = array_of(integer_, symbols);
      for (const Routine& routine : shared_.codes[step.function].routines)
        ask_accelerator(offsetof(abi::Accelerator, launch),
                        {module_.integer(run.step), module_.integer(number++),
                         evaluate(in_step(routine.blocks, step)), buffer_array, symbol_array});
    });
    Thread ending = thread_;
    ending.step = module_.integer(run.step);
    emit_barrier(builder_, ending);
  }

  // Whether the CPU runs it, on copies of what lies in a GPU's memory. It has one thread then.
  bool borrows(const Step& step) const {
    return module_.target().gpu && !program_.functions[step.function].is_offloaded;
  }

  Value borrow(Value place, const Index& bytes, bool is_written) {
    Value copy =
        ask_accelerator(offsetof(abi::Accelerator, lend),
                        {place, evaluate(bytes), module_.integer(is_written ? 1 : 0)}, pointer_);
    return_unless(LLVMBuildIsNotNull(builder_, copy, ""), [] {});
    return copy;
  }

  void give_back(int64_t step) const {
    ask_accelerator(offsetof(abi::Accelerator, take_back), {module_.integer(step)});
  }

  // An index over the symbols of the step's function, at their values in this call.
  Index in_step(const Index& index, const Step& step) const {
    Substitution values;
    for (size_t i = 0; i < step.symbols.size(); ++i)
      values.emplace(program_.functions[step.function].symbols[i], step.symbols[i]);
    return substitute(index, values);
  }

  void emit(const host::Assign& assign) {
    Values values;
    for (const auto& [var, value] : assign.values) values.push_back(evaluate(value));
    for (size_t i = 0; i < values.size(); ++i)
      LLVMBuildStore(builder_, values[i], variable(assign.values[i].first));
  }

  void emit(const host::Read& action) {
    const bool is_on_gpu = module_.target().gpu != nullptr;
    Value place = address(action.from);
    if (is_on_gpu) place = borrow(place, size_bytes(action.dtype), /*is_written=*/false);
    Value value = read(place, module_.integer_type(8 * size_bytes(action.dtype)), 0);
    if (is_on_gpu) give_back(abi::no_step);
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
    tell_caller(
        offsetof(abi::Caller, reserve),
        {module_.integer(*shared_.regions.at(reserve.region)->slot), evaluate(reserve.bytes)});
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
    Values dims;
    for (const Index& dim : program_.host.outputs[deliver.output].shape())
      dims.push_back(evaluate(dim));
    tell_caller(offsetof(abi::Caller, deliver),
                {module_.integer(deliver.output), address(deliver.from), array_of(integer_, dims)});
  }

  Value array_of(Type type, const Values& values) {
    Value array = scopes_.at_entry(
        [&] { return LLVMBuildAlloca(builder_, LLVMArrayType2(type, values.size()), ""); });
    for (int64_t i = 0; i < std::ssize(values); ++i)
      LLVMBuildStore(builder_, values[i], element(array, type, i));
    return array;
  }

  Value ask_accelerator(size_t function, Values arguments, Type result = nullptr) const {
    Value accelerator = caller_field(offsetof(abi::Caller, accelerator));
    arguments.insert(arguments.begin(), accelerator);
    return builder_.call(
        read(accelerator, pointer_, static_cast<int64_t>(function / sizeof(void*))), arguments,
        result);
  }

  Value offset(Value base, Value bytes) const {
    return LLVMBuildGEP2(builder_, module_.integer_type(8), base, &bytes, 1, "");
  }

  Value caller_field(size_t field) const {
    return read(arg(abi::caller_arg), pointer_, static_cast<int64_t>(field / sizeof(void*)));
  }

  Value address(const Address& place) {
    const auto found = shared_.regions.find(place.buffer);
    if (found == shared_.regions.end())
      return offset(arg(shared_.args.at(place.buffer)), evaluate(place.offset_bytes));
    const Region& region = *found->second;
    Value base = region.slot
                     ? read(caller_field(offsetof(abi::Caller, slots)), pointer_, *region.slot)
                     : arg(abi::arena_arg);
    return offset(base, evaluate(region.offset_bytes + place.offset_bytes));
  }

  void tell_caller(size_t function, Values arguments) const {
    arguments.insert(arguments.begin(), arg(abi::caller_arg));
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

  Value parameter(unsigned number) const { return LLVMGetParam(function_, number); }
  Value arg(int64_t number) const { return read(args_, pointer_, number); }

  Value scratch() {
    return offset(arg(abi::scratch_arg),
                  LLVMBuildMul(builder_, thread_.number, evaluate(program_.scratch_bytes), ""));
  }

  Value element(Value array, Type type, int64_t number) const {
    Value position = module_.integer(number);
    return LLVMBuildGEP2(builder_, type, array, &position, 1, "");
  }

  Value read(Value array, Type type, int64_t number) const {
    return LLVMBuildLoad2(builder_, type, element(array, type, number), "");
  }

  Value variable(const Var& var) const {
    return element(frame_, integer_,
                   shared_.variables.try_emplace(var, std::ssize(shared_.variables)).first->second);
  }

  // With the variables as they are now.
  Value evaluate(const Expr& x) {
    std::set<Var> used;
    for_each_var(x, [&](const Var& var) { used.insert(var); });
    for (const Var& var : used)
      scopes_.enter(var, LLVMBuildLoad2(builder_, integer_, variable(var), ""));
    Value value = ExpressionEmitter(builder_, scopes_, memory_, std::nullopt).emit(x);
    for (size_t i = 0; i < used.size(); ++i) scopes_.leave();
    return value;
  }

  Value evaluate(const Index& index) { return evaluate(index_value(index)); }

  const Module& module_;
  const Program& program_;
  Shared& shared_;
  Value function_;
  Builder builder_;
  Scopes scopes_;
  MemoryEmitter memory_;
  Type pointer_;
  Type integer_;
  Value args_ = nullptr;
  Value frame_ = nullptr;
  Thread thread_;
};

}  // namespace

Value emit_entry(const Module& module, const Program& program,
                 std::span<const OffloadedCode> codes) {
  Shared shared{
      .codes = codes, .first_routines = {0}, .args = {{program.weights, abi::weights_arg}}};
  for (const Function& function : program.functions)
    shared.kernels.push_back(
        function.is_offloaded ? nullptr
                              : emit_kernel(module, program.name + "_" + function.name, function));
  for (const OffloadedCode& code : codes)
    shared.first_routines.push_back(shared.first_routines.back() + std::ssize(code.routines));
  int64_t next = abi::first_tensor_arg;
  for (const auto* tensors : {&program.host.inputs, &program.host.outputs})
    for (const Buffer& tensor : *tensors) shared.args.emplace(tensor, next++);
  for (const Region& region : program.host.regions) shared.regions.emplace(region.buffer, &region);
  Type pointer = module.pointer_type(), integer = module.integer_type(64);
  return HostEmitter(module, program, shared, "_entry", {pointer, integer, integer, pointer})
      .entry();
}

Value emit_resolve(const Module& module, const Program& program) {
  Indices sizes = program.host.output_dims();
  sizes.insert(sizes.begin(), {program.host.arena_bytes, program.scratch_bytes});
  return emit_sizes(module, program, "_resolve", sizes);
}

Value emit_sizes(const Module& module, const Program& program, const std::string& suffix,
                 const Indices& sizes) {
  Shared shared;
  return HostEmitter(module, program, shared, suffix,
                     {module.pointer_type(), module.pointer_type()})
      .resolve(sizes);
}

}  // namespace burnish::llvm
