#include "codegen/llvm/module.h"

#include <fmt/format.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <mutex>

#include "codegen/llvm/arm32.h"
#include "codegen/llvm/systems.h"
#include "support/error.h"
#include "target/dot.h"

namespace burnish::llvm {
namespace {

// Schedules have already tiled, unrolled and vectorised, and indices are hoisted as they are
// emitted. What is left is to put the tiles in registers and to share loads.
constexpr const char* passes = "function(sroa,early-cse<memssa>,simplifycfg,loop-mssa(licm),adce)";

void initialize_targets() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    LLVMInitializeAllAsmParsers();
    // By default LLVM ends the process, with no word of what it was compiling.
    LLVMInstallFatalErrorHandler(
        [](const char* reason) { throw InternalError(fmt::format("LLVM gave up: {}", reason)); });
  });
}

std::string take(char* message) {
  const Owned<char*, LLVMDisposeMessage> owned(message);
  return message ? message : "";
}

const char* baseline_cpu(const Target& target) {
  return target.arch == Arch::x86_64 ? "x86-64" : "generic";
}

Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> emit(LLVMTargetMachineRef machine,
                                                         LLVMModuleRef module,
                                                         LLVMCodeGenFileType type) {
  char* message = nullptr;
  LLVMMemoryBufferRef buffer = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &message, &buffer) != 0)
    throw InternalError(take(message));
  return Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer>(buffer);
}

std::string_view contents(LLVMMemoryBufferRef buffer) {
  return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

}  // namespace

Module::Module(const Target& target, bool is_static)
    : target_(target),
      is_static_(is_static),
      context_(LLVMContextCreate()),
      module_(LLVMModuleCreateWithNameInContext("burnish", context())) {
  initialize_targets();
  const std::string triple = llvm_triple(target.platform());
  LLVMTargetRef back_end = nullptr;
  char* message = nullptr;
  if (LLVMGetTargetFromTriple(triple.c_str(), &back_end, &message) != 0)
    throw UserError(
        {.where = triple, .cause = take(message), .cure = "install an LLVM that has this target"});
  for (const std::string& feature : target.features)
    features_ += (features_.empty() ? "+" : ",+") + feature;
  if (has_amx(target))
    for (const std::string_view feature : amx_features) features_.append(",+").append(feature);
  machine_.reset(LLVMCreateTargetMachine(
      back_end, triple.c_str(), baseline_cpu(target), features_.c_str(), LLVMCodeGenLevelDefault,
      target.system == System::bare_metal ? LLVMRelocStatic : LLVMRelocPIC, LLVMCodeModelDefault));
  LLVMSetTarget(get(), triple.c_str());
  const Owned<LLVMTargetDataRef, LLVMDisposeTargetData> layout(
      LLVMCreateTargetDataLayout(machine_.get()));
  LLVMSetModuleDataLayout(get(), layout.get());
}

Type Module::type_of(DType dtype) const {
  if (dtype == DType::f32) return LLVMFloatTypeInContext(context());
  if (dtype == DType::f64) return LLVMDoubleTypeInContext(context());
  // A half-precision value is only ever moved, so its bits will do.
  return integer_type(dtype == DType::boolean ? 1 : 8 * size_bytes(dtype));
}

Value Module::add_function(const std::string& name, std::vector<Type> parameters,
                           Type result) const {
  Type type = LLVMFunctionType(result ? result : LLVMVoidTypeInContext(context()),
                               parameters.data(), parameters.size(), 0);
  Value function = LLVMAddFunction(get(), name.c_str(), type);
  LLVMSetLinkage(function, LLVMInternalLinkage);
  add_attribute(function, LLVMAttributeFunctionIndex, "nounwind");
  // Windows finds a crash's handler by unwinding, and takes a function with no table for a leaf.
  if (target_.system == System::windows) {
    constexpr std::string_view tables = "uwtable";
    constexpr uint64_t at_every_instruction = 2;
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(context(),
                                LLVMGetEnumAttributeKindForName(tables.data(), tables.size()),
                                at_every_instruction));
  }
  // Without both widths, LLVM splits 512-bit vectors in two on Intel.
  const std::string width = std::to_string(target_.vector_bits);
  for (const auto& [key, value] : {std::pair{"target-features", features_},
                                   {"tune-cpu", target_.cpu},
                                   {"no-builtins", ""},
                                   {"min-legal-vector-width", width},
                                   {"prefer-vector-width", width}})
    LLVMAddTargetDependentFunctionAttr(function, key, value.c_str());
  return function;
}

void Module::export_symbol(Value global) const {
  LLVMSetLinkage(global, LLVMExternalLinkage);
  if (target_.system == System::windows && !is_static_)
    LLVMSetDLLStorageClass(global, LLVMDLLExportStorageClass);
}

void Module::add_attribute(Value function, LLVMAttributeIndex where, std::string_view name) const {
  const unsigned kind = LLVMGetEnumAttributeKindForName(name.data(), name.size());
  LLVMAddAttributeAtIndex(function, where, LLVMCreateEnumAttribute(context(), kind, 0));
}

Value Module::embed(const std::string& name, const Path& file) {
  embedded_ += embedding(target_.system, name, file);
  Value symbol = LLVMAddGlobal(get(), integer_type(8), name.c_str());
  LLVMSetVisibility(symbol, LLVMHiddenVisibility);
  return symbol;
}

void Module::optimize() {
  if (is_32_bit(target_.arch)) respell_for_arm32(*this);
  char* message = nullptr;
  const bool is_broken = LLVMVerifyModule(get(), LLVMReturnStatusAction, &message) != 0;
  if (const std::string problem = take(message); is_broken) throw InternalError(problem);
  const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(
      LLVMCreatePassBuilderOptions());
  if (LLVMErrorRef error = LLVMRunPasses(get(), passes, machine_.get(), options.get())) {
    const Owned<char*, LLVMDisposeErrorMessage> text(LLVMGetErrorMessage(error));
    throw InternalError(text.get());
  }
}

std::string Module::text() const { return take(LLVMPrintModuleToString(get())); }

std::string Module::assembly() const {
  // Emitting changes a module.
  const Owned<LLVMModuleRef, LLVMDisposeModule> copy(LLVMCloneModule(get()));
  return std::string(contents(emit(machine_.get(), copy.get(), LLVMAssemblyFile).get()));
}

std::string Module::object() {
  const std::string text = prelude(target_.platform()) + embedded_;
  LLVMAppendModuleInlineAsm(get(), text.data(), text.size());
  return std::string(contents(emit(machine_.get(), get(), LLVMObjectFile).get()));
}

std::string Module::bitcode() const {
  const Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> buffer(
      LLVMWriteBitcodeToMemoryBuffer(get()));
  return std::string(contents(buffer.get()));
}

void Module::load(std::string_view bitcode) {
  const Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> buffer(
      LLVMCreateMemoryBufferWithMemoryRange(bitcode.data(), bitcode.size(), "burnish", 0));
  LLVMModuleRef loaded = nullptr;
  ensure(LLVMParseBitcodeInContext2(context(), buffer.get(), &loaded) == 0, "our bitcode parses");
  module_.reset(loaded);
}

}  // namespace burnish::llvm
