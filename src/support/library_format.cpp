#include "support/library_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "support/fields.h"
#include "support/platform.h"

namespace burnish {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view elf_magic = "\177ELF";
constexpr std::string_view pe_magic = "MZ";
constexpr std::string_view mach_magic = "\xcf\xfa\xed\xfe";
constexpr const char* compile_it = "make one with 'burnish compile'";

struct Findings {
  System system;
  std::optional<Arch> arch;
  bool is_freestanding = true;
};

// The numbers by which a format knows x86_64, aarch64 and armv7.
std::optional<Arch> find_arch(uint32_t machine, std::array<uint32_t, 3> numbers) {
  const auto position = std::ranges::find(numbers, machine) - numbers.begin();
  if (position == std::ssize(numbers)) return std::nullopt;
  return static_cast<Arch>(position);
}

Findings read_elf(const Fields& file) {
  constexpr uint16_t shared_object = 3;
  constexpr uint32_t dynamic_segment = 2, interpreter_segment = 3;
  // NEEDED, INIT, FINI, INIT_ARRAY, FINI_ARRAY, AUXILIARY and FILTER.
  constexpr std::array<uint64_t, 7> active_tags{1, 12, 13, 25, 26, 0x7ffffffd, 0x7fffffff};

  const uint64_t word = file.u8(4) == 1 ? 4 : 8;
  const bool is_little_endian = file.u8(5) == 1;
  Findings found{System::gnu_linux, find_arch(file.u16(18), {62, 183, 40}),
                 file.u16(16) == shared_object};
  if (!found.arch || !is_little_endian || is_32_bit(*found.arch) != (word == 4))
    return {System::gnu_linux};

  const uint64_t counts = 30 + 3 * word;  // Size and number of segments, and then of sections.
  file.require(file.number(24 + 2 * word, word),
               uint64_t{file.u16(counts + 4)} * file.u16(counts + 6));
  for (uint64_t i = 0; i < file.u16(counts + 2); ++i) {
    const Fields segment = file.part(file.number(24 + word, word) + i * file.u16(counts), 5 * word);
    const Fields contents = file.part(segment.number(word, word), segment.number(4 * word, word));
    if (segment.u32(0) == interpreter_segment) found.is_freestanding = false;
    if (segment.u32(0) != dynamic_segment) continue;
    for (uint64_t at = 0; at < contents.size() && contents.number(at, word) != 0; at += 2 * word)
      if (std::ranges::count(active_tags, contents.number(at, word)) > 0)
        found.is_freestanding = false;
  }
  return found;
}

Findings read_pe(const Fields& file) {
  constexpr uint16_t dll_flag = 0x2000;
  constexpr uint64_t imports = 1, thread_storage = 9;

  const uint64_t header = file.u32(0x3c), optional = header + 24;
  if (file.text(header, 4) != "PE\0\0"sv) throw foreign_library();
  const auto has_directory = [&](uint64_t number) {
    return file.u32(optional + 116 + 8 * number) != 0;
  };
  const uint64_t sections = optional + file.u16(header + 20);
  for (uint64_t i = 0; i < file.u16(header + 6); ++i)
    file.require(file.u32(sections + 40 * i + 20), file.u32(sections + 40 * i + 16));
  const bool has_entry_point = file.u32(optional + 16) != 0;
  return {System::windows, find_arch(file.u16(header + 4), {0x8664, 0xaa64, 0x1c4}),
          (file.u16(header + 22) & dll_flag) != 0 && !has_entry_point && !has_directory(imports) &&
              !has_directory(thread_storage)};
}

Findings read_mach(const Fields& file) {
  constexpr uint32_t dylib = 6, segment = 0x19, load_dylib = 0xc;
  constexpr uint8_t initialisers = 9, initialiser_offsets = 0x16;

  Findings found{System::macos, find_arch(file.u32(4), {0x01000007, 0x0100000c, 12}),
                 file.u32(12) == dylib};
  for (uint64_t i = 0, at = 32; i < file.u32(16); ++i) {
    const Fields command = file.part(at, file.u32(at + 4));
    at += command.size();
    // Every library must name the system's own, though ours take nothing from it.
    if (command.u32(0) == load_dylib && command.text(command.u32(8), 19) != "/usr/lib/libSystem.")
      found.is_freestanding = false;
    if (command.u32(0) != segment) continue;
    file.require(command.u64(40), command.u64(48));
    for (uint64_t section = 0; section < command.u32(64); ++section)
      if (const uint8_t type = command.u8(72 + 80 * section + 64);
          type == initialisers || type == initialiser_offsets)
        found.is_freestanding = false;
  }
  return found;
}

UserError for_another_machine(const std::string& which) {
  return UserError(
      {.cause = fmt::format("the library is for {}, and this machine is {}", which,
                            to_string(this_platform)),
       .cure = fmt::format("run it there, or compile the model with -mtriple={} in its --target",
                           triple_of(this_platform).value_or(""))});
}

}  // namespace

void require_this_platform(Platform library) {
  if (library != this_platform) throw for_another_machine(to_string(library));
}

bool looks_like_library(std::string_view contents) {
  return contents.starts_with(elf_magic) || contents.starts_with(pe_magic) ||
         contents.starts_with(mach_magic);
}

UserError foreign_library() {
  return UserError({.cause = "it is not a library that Burnish compiled", .cure = compile_it});
}

void require_loadable(std::string_view contents) {
  if (contents.empty()) throw UserError({.cause = "the file is empty", .cure = compile_it});
  if (contents.starts_with("!<arch>"))
    throw UserError({.cause = "it is a static library, which cannot be loaded",
                     .cure = "link it into your program, or compile the model to a .tar"});
  if (!looks_like_library(contents)) throw foreign_library();

  const Fields file(contents, [] {
    return UserError({.cause = "the library is truncated", .cure = "copy or compile it again"});
  });
  const Findings found = contents.starts_with(elf_magic)  ? read_elf(file)
                         : contents.starts_with(pe_magic) ? read_pe(file)
                                                          : read_mach(file);
  if (!found.is_freestanding && contents.find("__tvm_") != std::string_view::npos)
    throw UserError({.cause = "Apache TVM built it, and Burnish runs only its own libraries",
                     .cure = "compile the model again with 'burnish compile'"});
  if (!found.arch) throw for_another_machine("another architecture");
  require_this_platform({*found.arch, found.system});
  if (!found.is_freestanding) throw foreign_library();
}

}  // namespace burnish
