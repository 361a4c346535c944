#include "codegen/llvm/program.h"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/llvm/function.h"
#include "runtime/abi.h"
#include "support/error.h"

namespace burnish::llvm {
namespace {

// Element `number` of an array, read at the top of the function.
Value read_at_entry(FunctionEmitter& emitter, Value array, Type type, int64_t number) {
  return emitter.scopes().at_entry([&] {
    return LLVMBuildLoad2(emitter.builder(), type, emitter.scopes().address(array, type, number),
                          "");
  });
}

void bind_symbols(FunctionEmitter& emitter, const Program& program, Value array) {
  Scopes& scopes = emitter.scopes();
  for (int64_t i = 0; i < std::ssize(program.symbols); ++i)
    scopes.bind_at_entry(
        program.symbols[i],
        read_at_entry(emitter, array, emitter.builder().module().integer_type(64), i));
  for (const auto& [var, value] : program.offsets) scopes.bind_at_entry(var, scopes.index(value));
}

Value emit_entry(const Module& module, const Program& program) {
  Values kernels;
  for (const Function& function : program.functions)
    kernels.push_back(emit_kernel(module, program.name + "_" + function.name, function));

  Type pointer = module.pointer_type(), integer = module.integer_type(64);
  Value entry = module.add_function(program.name + "_entry", {pointer, integer, integer, pointer});
  FunctionEmitter emitter(module, entry, kernels);
  const auto arg = [&](int64_t number) {
    return read_at_entry(emitter, LLVMGetParam(entry, 0), pointer, number);
  };
  bind_symbols(emitter, program, arg(abi::symbols_arg));
  emitter.memory().bind(program.weights, arg(abi::weights_arg));
  emitter.memory().bind(program.arena, arg(abi::arena_arg));
  int64_t next = abi::first_tensor_arg;
  for (const auto* tensors : {&program.inputs, &program.outputs})
    for (const Buffer& tensor : *tensors) emitter.memory().bind(tensor, arg(next++));

  const Var thread = Var::unknown("thread", {.low = 0}, 0);
  emitter.scopes().bind_at_entry(thread, LLVMGetParam(entry, 1));
  Value scratch = emitter.scopes().address(arg(abi::scratch_arg), module.integer_type(8),
                                           thread * program.scratch_bytes);
  emitter.finish(program.body,
                 {scratch, LLVMGetParam(entry, 1), LLVMGetParam(entry, 2), LLVMGetParam(entry, 3)});
  return entry;
}

Value emit_resolve(const Module& module, const Program& program) {
  Indices values{-1, program.arena.span_bytes(), program.scratch_bytes};
  static_assert(abi::broken_requirement == 0 && abi::arena_bytes == 1 && abi::scratch_bytes == 2 &&
                abi::first_dim == 3);
  for (const Buffer& output : program.outputs)
    values.insert(values.end(), output.shape().begin(), output.shape().end());
  const Buffer sizes("sizes", DType::i64, {std::ssize(values)});
  std::vector<Stmt> steps;
  for (int64_t i = 0; i < std::ssize(values); ++i)
    steps.push_back(make_store({{sizes, {i}, index_value(values[i])}}));
  // Backwards, so that the first that is broken is the one left there.
  for (int64_t i = std::ssize(program.requirements); i-- > 0;)
    steps.push_back(make_if(program.requirements[i].condition, {},
                            make_store({{sizes, {abi::broken_requirement}, index_value(i)}})));

  Value resolve = module.add_function(program.name + "_resolve",
                                      {module.pointer_type(), module.pointer_type()});
  FunctionEmitter emitter(module, resolve);
  bind_symbols(emitter, program, LLVMGetParam(resolve, 0));
  emitter.memory().bind(sizes, LLVMGetParam(resolve, 1));
  emitter.finish(make_block(steps));
  return resolve;
}

// Constant data. Every field of the ABI's structures is an int64_t or a pointer.
class Data {
 public:
  explicit Data(const Module& module) : module_(module) {}

  Value integer(int64_t value) const { return module_.integer(value); }
  Value null() const { return LLVMConstNull(module_.pointer_type()); }

  Value text(std::string_view text) const {
    return global(LLVMConstStringInContext2(module_.context(), text.data(), text.size(), 0));
  }

  Value structure(Values fields) const {
    return LLVMConstStructInContext(module_.context(), fields.data(), fields.size(), 0);
  }

  template <class Item, class Describe>
  Value array(const std::vector<Item>& items, const Describe& describe) const {
    if (items.empty()) return null();
    Values values;
    for (const Item& item : items) values.push_back(describe(item));
    return global(LLVMConstArray2(LLVMTypeOf(values[0]), values.data(), values.size()));
  }

  Value global(Value contents, const std::string& exported_name = "") const {
    Value variable = LLVMAddGlobal(module_.get(), LLVMTypeOf(contents), exported_name.c_str());
    LLVMSetInitializer(variable, contents);
    LLVMSetGlobalConstant(variable, 1);
    if (exported_name.empty()) LLVMSetLinkage(variable, LLVMPrivateLinkage);
    return variable;
  }

 private:
  const Module& module_;
};

}  // namespace

void emit_program(Module& module, const Program& program, const std::optional<Path>& weights,
                  bool is_main) {
  const Data data(module);
  const Target& target = module.target();
  const auto dimension = [&](const Index& dim) {
    if (dim.is_constant()) return data.integer(dim.constant());
    return data.integer(
        -1 - (std::ranges::find(program.symbols, dim.as_var()) - program.symbols.begin()));
  };
  const auto tensor = [&](const Buffer& buffer) {
    return data.structure(
        {data.text(buffer.name()), data.integer(static_cast<int64_t>(buffer.dtype())),
         data.integer(std::ssize(buffer.shape())), data.array(buffer.shape(), dimension)});
  };
  const auto symbol = [&](const Var& var) {
    return data.structure({data.text(var.name()), data.integer(Index(var).typical())});
  };
  const auto requirement = [&](const Requirement& need) { return data.text(need.message); };
  const auto step = [&](const StepInfo& info) {
    return data.structure({data.text(info.name), data.text(info.kernel), data.text(info.schedule),
                           data.integer(info.flops)});
  };

  // clang-format off
  const Values fields{
      data.integer(abi::version),
      data.text(to_string(target)),
      data.text(fmt::format("{}", fmt::join(target.features, ","))),
      data.integer(target.threads),
      emit_entry(module, program),
      emit_resolve(module, program),
      weights ? module.embed(program.name + "_weights", *weights) : data.null(),
      data.integer(program.weights.span_bytes().constant()),
      data.integer(std::ssize(program.inputs)), data.array(program.inputs, tensor),
      data.integer(std::ssize(program.outputs)), data.array(program.outputs, tensor),
      data.integer(std::ssize(program.symbols)), data.array(program.symbols, symbol),
      data.integer(std::ssize(program.requirements)), data.array(program.requirements, requirement),
      data.integer(std::ssize(program.steps)), data.array(program.steps, step)};
  // clang-format on
  ensure(fields.size() * sizeof(int64_t) == sizeof(abi::Module),
         "every field of abi::Module is given");

  const std::string name = program.name + std::string(abi::module_suffix),
                    main_name(abi::main_module);
  Value descriptor = data.global(data.structure(fields), name);
  if (is_main && name != main_name)
    LLVMAddAlias2(module.get(), LLVMGlobalGetValueType(descriptor), 0, descriptor,
                  main_name.c_str());
}

}  // namespace burnish::llvm
