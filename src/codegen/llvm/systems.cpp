#include "codegen/llvm/systems.h"

#include <fmt/format.h>

namespace burnish::llvm {
namespace {

// Windows grows a stack only when the page just past its end is touched. A function whose frame is
// larger than a page first calls this, with the size in rax, and expects every register back. It is
// local, so it stands beside a C runtime's own.
constexpr const char* stack_probe = R"(
.text
___chkstk_ms:
  push %rcx
  push %rax
  lea 24(%rsp), %rcx
1:
  cmp $4096, %rax
  jb 2f
  sub $4096, %rcx
  test %rcx, (%rcx)
  sub $4096, %rax
  jmp 1b
2:
  sub %rax, %rcx
  test %rcx, (%rcx)
  pop %rax
  pop %rcx
  ret
)";

// Tag_ABI_VFP_args: no float passes through an entry point, so hard and soft callers may both link.
constexpr const char* any_float_convention = ".eabi_attribute 28, 3\n";

}  // namespace

std::string llvm_triple(Platform platform) {
  // MSVC's linker takes these objects too, and they refer to nothing of its runtime's.
  if (platform.system == System::windows) return "x86_64-w64-windows-gnu";
  return std::string(triple_of(platform).value()) + (platform.system == System::macos ? "11" : "");
}

std::string prelude(Platform platform) {
  if (platform.system == System::windows) return stack_probe;
  return platform.system == System::bare_metal && is_32_bit(platform.arch) ? any_float_convention
                                                                           : "";
}

std::string embedding(System system, const std::string& name, const Path& file) {
  std::string path;
  for (const unsigned char byte : to_text(file)) path += fmt::format("\\{:03o}", byte);
  const std::string symbol = (system == System::macos ? "_" : "") + name;
  const std::string section = system == System::windows ? ".section .weights,\"dr\""
                              : system == System::macos
                                  ? ".section __TEXT,__weights\n.private_extern " + symbol
                                  : ".section .rodata.weights,\"a\"\n.hidden " + symbol;
  // Whole pages of their own, which a runtime that copies them can give back.
  const int alignment_bits = system == System::bare_metal ? 6 : 12;
  // The last byte is there because Windows' linkers drop a section that is empty.
  return fmt::format("{0}\n.p2align {1}\n.globl {2}\n{2}:\n.incbin \"{3}\"\n.byte 0\n.text\n",
                     section, alignment_bits, symbol, path);
}

}  // namespace burnish::llvm
