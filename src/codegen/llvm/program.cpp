#include "codegen/llvm/program.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/llvm/host.h"
#include "codegen/llvm/standalone.h"
#include "runtime/abi.h"
#include "support/error.h"
#include "target/dot.h"

namespace burnish::llvm {
namespace {

std::vector<std::string> features_of(const Program& program, const Target& target) {
  std::vector<std::string> features = target.features;
  if (std::ranges::any_of(program.functions, has_tile_products, &Function::body))
    features.insert(features.begin(), amx_features.begin(), amx_features.end());
  return features;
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

Values describe_routines(const Data& data, const Program& program,
                         std::span<const OffloadedCode> codes) {
  Values routines;
  for (size_t i = 0; i < codes.size(); ++i) {
    if (codes[i].routines.empty()) continue;
    const Function& function = program.functions[i];
    Value code = data.text(codes[i].code);
    LLVMSetAlignment(code, abi::alignment_bytes);
    for (const Routine& routine : codes[i].routines)
      routines.push_back(data.structure(
          {data.text(routine.name), code, data.integer(std::ssize(codes[i].code)),
           data.integer(std::ssize(function.buffers)), data.integer(std::ssize(function.symbols)),
           data.integer(routine.threads), data.integer(routine.shared_bytes)}));
  }
  return routines;
}

}  // namespace

void emit_program(Module& module, const Program& program, std::span<const OffloadedCode> codes,
                  const WeightsPlace& weights, bool is_main) {
  const Data data(module);
  const HostProgram& host = program.host;
  const Target& target = module.target();
  const auto dimension = [&](const Index& dim) {
    if (dim.is_constant()) return data.integer(dim.constant());
    return data.integer(-1 -
                        (std::ranges::find(host.symbols, dim.as_var()) - host.symbols.begin()));
  };
  const auto tensor = [&](const Buffer& buffer) {
    return data.structure(
        {data.text(buffer.name()), data.integer(static_cast<int64_t>(buffer.dtype())),
         data.integer(std::ssize(buffer.shape())), data.array(buffer.shape(), dimension)});
  };
  const auto symbol = [&](const Var& var) {
    return data.structure({data.text(var.name()), data.integer(Index(var).typical()),
                           data.integer(var.bounds().low), data.integer(var.bounds().high)});
  };
  const auto requirement = [&](const Requirement& need) { return data.text(need.message); };
  const auto step = [&](const Step& info) {
    return data.structure({data.text(info.name), data.text(info.kernel), data.text(info.schedule),
                           data.integer(info.flops)});
  };

  Value entry = emit_entry(module, program, codes), embedded = data.null();
  if (weights.file_to_embed) {
    embedded = module.embed(program.name + "_weights", *weights.file_to_embed);
    if (!target.has_accelerator()) emit_standalone(module, program, entry, embedded);
  }

  // clang-format off
  Values fields{
      data.integer(target.has_accelerator() ? abi::version : abi::cpu_version),
      data.text(to_string(target)),
      data.text(fmt::format("{}", fmt::join(features_of(program, target), ","))),
      data.integer(target.threads),
      entry,
      emit_resolve(module, program),
      embedded,
      data.integer(program.weights.span_bytes().constant()),
      data.integer(std::ssize(host.inputs)), data.array(host.inputs, tensor),
      data.integer(std::ssize(host.outputs)), data.array(host.outputs, tensor),
      data.integer(std::ssize(host.symbols)), data.array(host.symbols, symbol),
      data.integer(std::ssize(host.requirements)), data.array(host.requirements, requirement),
      data.integer(std::ssize(program.steps)), data.array(program.steps, step),
      data.integer(host.slot_count),
      weights.params_hash ? data.text(*weights.params_hash) : data.null()};
  // clang-format on
  ensure(fields.size() * sizeof(int64_t) == offsetof(abi::Module, accelerator),
         "every field of abi::Module is given");
  if (target.has_accelerator()) {
    const Values routines = describe_routines(data, program, codes);
    fields.insert(fields.end(),
                  {data.text(accelerator_name(target)), data.integer(std::ssize(routines)),
                   data.array(routines, std::identity())});
  }

  const std::string name = program.name + std::string(abi::module_suffix),
                    main_name(abi::main_module);
  Value descriptor = data.global(data.structure(fields), name);
  module.export_symbol(descriptor);
  if (is_main && name != main_name)
    module.export_symbol(LLVMAddAlias2(module.get(), LLVMGlobalGetValueType(descriptor), 0,
                                       descriptor, main_name.c_str()));
}

}  // namespace burnish::llvm
