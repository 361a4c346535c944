#include "codegen/link.h"

#include <fmt/format.h>

#include "runtime/abi.h"
#include "support/error.h"
#include "support/fields.h"
#include "support/library_format.h"
#include "support/process.h"

namespace burnish {
namespace {

using Words = std::vector<std::string>;

// macOS loads no library that does not name this one. We take nothing from it, so the linker need
// know nothing but its name.
constexpr const char* system_stub = R"(--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: '/usr/lib/libSystem.B.dylib'
...
)";

// Among the bundled tools, if this installation has any. Otherwise with the LLVM that we link to.
Path find_tool(std::string_view name, std::string_view package) {
  const Path bundle = own_executable().parent_path().parent_path() / "lib" / "burnish";
  std::error_code ignored;
  const bool is_bundled = std::filesystem::is_directory(bundle, ignored);
  if (const std::optional<Path> found =
          find_program(name, is_bundled ? bundle : to_path(BURNISH_LLVM_BINDIR)))
    return *found;
  throw UserError(
      {.cause = fmt::format("LLVM's {} is not installed", name),
       .cure = fmt::format("install {0} (on Debian: apt-get install {0}-22)", package)});
}

void run_tool(const Path& tool, Words words) {
  words.insert(words.begin(), to_text(tool));
  const ProgramResult result = run_program(words);
  if (result.status.ok()) return;
  if (result.output.find(" symbol") != std::string::npos) throw InternalError(result.output);
  throw UserError(
      {.where = name_of(tool.filename()),
       .cause = fmt::format("linking ended with {}: {}", to_string(result.status), result.output),
       .cure = "check that the disk has room"});
}

// So that it is not taken for a flag.
std::string word_for(const Path& path) { return to_text(std::filesystem::absolute(path)); }

// lld takes the place of each system's linker.
Words linker_words(Platform platform, const Path& object, const Path& output) {
  const std::string in = word_for(object), out = word_for(output);
  if (platform.system == System::windows)
    return {"-flavor",
            "link",
            "-dll",
            "-noentry",
            "-nodefaultlib",
            "-threads:1",
            "-timestamp:0",
            "-out:" + out,
            "-implib:" + word_for(import_library_path(output)),
            in};
  if (platform.system == System::macos) {
    const Path stub = object.parent_path() / "libSystem.tbd";
    write_file(stub, system_stub);
    const char* arch = platform.arch == Arch::x86_64 ? "x86_64" : "arm64";
    // clang-format off
    return {"-flavor", "darwin", "-dylib", "--threads=1", "-arch", arch,
            "-platform_version", "macos", "11.0", "11.0",
            "-install_name", "@rpath/" + to_text(output.filename()), "-o", out, in, word_for(stub)};
    // clang-format on
  }
  ensure(platform.system == System::gnu_linux, "the system loads libraries");
  return {"-shared", "--no-undefined", "--threads=1", "-o", out, in};
}

// The words that export `symbol` as the main module too.
Words alias_words(System system, const std::string& symbol) {
  const std::string alias(abi::main_module);
  if (system == System::windows) return {fmt::format("-export:{}={},DATA", alias, symbol)};
  if (system == System::macos) return {"-alias", "_" + symbol, "_" + alias};
  return {fmt::format("--defsym={}={}", alias, symbol)};
}

struct Member {
  std::string module;
  std::string_view object;
};

// Each member of an archive has a header of 60 bytes: its name first, and its size at 48. A name of
// over 15 letters lies in the member "//", or on macOS in front of the contents.
Member find_object(std::string_view archive) {
  const Fields file(archive, [] {
    return UserError({.cause = "the library is truncated", .cure = "copy or compile it again"});
  });
  if (!archive.starts_with("!<arch>\n")) throw foreign_library();
  const auto first_word = [](std::string_view text) {
    return std::string(text.substr(0, text.find_first_of(std::string_view(" \0\n", 3))));
  };
  std::string long_name;
  for (uint64_t at = 8; at < file.size();) {
    std::string name = first_word(file.text(at, 16));
    std::string_view contents =
        file.text(at + 60, parse_integer(first_word(file.text(at + 48, 10))).value_or(-1));
    at += 60 + contents.size() + contents.size() % 2;
    if (name == "//") long_name = first_word(contents);
    if (name == "/0") name = long_name;
    if (name.starts_with("#1/")) {
      const size_t length =
          std::min<size_t>(parse_integer(name.substr(3)).value_or(0), contents.size());
      name = first_word(contents.substr(0, length));
      contents.remove_prefix(length);
    }
    if (const size_t dot = name.find(".o"); dot != std::string::npos)
      return {name.substr(0, dot), contents};
  }
  throw foreign_library();
}

// By the target string in its abi::Module.
Platform platform_of_object(std::string_view object) {
  for (const Platform platform : all_platforms())
    if (object.find(fmt::format("llvm -mtriple={} ", *triple_of(platform))) != std::string::npos)
      return platform;
  throw foreign_library();
}

}  // namespace

Path find_linker() { return find_tool("ld.lld", "lld"); }

Path import_library_path(const Path& library) { return Path(library).replace_extension(".lib"); }

void link_shared_library(Platform platform, const Path& object, const Path& output) {
  run_tool(find_linker(), linker_words(platform, object, output));
}

void make_static_library(System system, const Path& object, const Path& output) {
  run_tool(find_tool("llvm-ar", "llvm"),
           {system == System::macos ? "--format=darwin" : "--format=gnu", "rcsD", word_for(output),
            word_for(object)});
}

void relink_static_library(const Path& archive, const Path& output) {
  const MappedFile file(archive);
  try {
    const auto [module, object] = find_object(file.text());
    require_this_platform(platform_of_object(object));
    const TempDir folder;
    write_file(folder.path() / "library.o", object);
    const std::string symbol = module + std::string(abi::module_suffix);
    if (object.find(symbol) == std::string_view::npos) throw foreign_library();
    Words words = linker_words(this_platform, folder.path() / "library.o", output);
    for (const std::string& word : alias_words(this_platform.system, symbol)) words.push_back(word);
    run_tool(find_linker(), words);
  } catch (const UserError& error) {
    throw error.within(name_of(archive));
  }
}

}  // namespace burnish
