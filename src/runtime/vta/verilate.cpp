#include "runtime/vta/verilate.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <optional>
#include <system_error>

#include "support/cpu.h"
#include "support/error.h"
#include "support/file.h"
#include "support/hash.h"
#include "support/process.h"

namespace burnish::vta {
namespace {

struct HardwareFile {
  std::string_view name;
  std::string_view text;
};

constexpr HardwareFile hardware_files[] = {
#include "vta_hardware.inc"
};

// All that decides what Verilator makes. The clock and the DRAM are outside the RTL.
std::vector<std::string> verilator_flags(const Config& config) {
  std::vector<std::string> flags = split(
      "--cc --exe --build -O3 --top-module vta -Wno-fatal -o vta.so -MAKEFLAGS OPT_FAST=-O1 "
      "-MAKEFLAGS OPT_GLOBAL=-O0 -MAKEFLAGS VM_PARALLEL_BUILDS=0 -CFLAGS -std=c++17 -CFLAGS -fPIC "
      "-CFLAGS -fvisibility=hidden -LDFLAGS -shared",
      " ");
  for (const Key& key : config_keys())
    if (key.name.starts_with("LOG_") && key.least < key.most)
      flags.push_back(fmt::format("-G{}={}", key.name, config.*key.member));
  return flags;
}

std::string build_library(const std::vector<std::string>& flags) {
  const std::optional<Path> verilator = find_program("verilator");
  if (!verilator)
    throw UserError({.cause = "-model=tsim runs the RTL under Verilator, which is not installed",
                     .cure = "install version 5 or later (apt install verilator make g++), or "
                             "leave out -model=tsim for the fast simulator"});

  const TempDir folder;
  if (to_text(folder.path()).find(' ') != std::string::npos)
    throw UserError({.where = name_of(folder.path().parent_path()),
                     .cause = "Verilator cannot build the RTL in a folder whose path has a space",
                     .cure = fmt::format("set {} to another", native::temporary_variable)});
  const Path objects = folder.path() / "objects";
  std::vector<std::string> command{to_text(*verilator), "-j", std::to_string(usable_cores()),
                                   "--Mdir", to_text(objects)};
  command.insert(command.end(), flags.begin(), flags.end());
  for (const HardwareFile& file : hardware_files) {
    const Path path = folder.path() / file.name;
    write_file(path, file.text);
    if (!file.name.ends_with(".h")) command.push_back(to_text(path));
  }

  const ProgramResult result = run_program(command);
  if (result.status.ok()) return read_file(objects / "vta.so");
  std::vector<std::string> lines = split(result.output, "\n");
  std::erase_if(lines, [](const std::string& line) {
    return line.find("rror") == std::string::npos && line.find("No such") == std::string::npos &&
           line.find("not found") == std::string::npos;
  });
  throw UserError({
      .cause = fmt::format("Verilator could not build the RTL ({})",
                           lines.empty() ? to_string(result.status) : printable(lines.front())),
      .cure = "check that it is version 5 or later, and that make and g++ are installed",
  });
}

// Nothing, if the user has no home.
std::optional<Path> cache_folder() {
  const auto folder_in = [](const char* variable) {
    const char* value = std::getenv(variable);
    return value ? to_path(value) : Path();
  };
  Path root = folder_in("XDG_CACHE_HOME");
  if (!root.is_absolute()) root = folder_in("HOME") / ".cache";
  if (!root.is_absolute()) return std::nullopt;
  return root / "burnish" / "vta";
}

// A tuner's workers all want the same library at once. One builds it, while the rest wait here.
std::unique_ptr<native::File> try_to_lock(const Path& path) {
  try {
    std::filesystem::create_directories(path.parent_path());
    auto file = std::make_unique<native::File>(path, native::File::Mode::log);
    file->lock();
    return file;
  } catch (const std::system_error&) {
    return nullptr;
  }
}

}  // namespace

DynamicLibrary verilated_library(const Config& config) {
  const std::vector<std::string> flags = verilator_flags(config);
  const std::optional<Path> folder = cache_folder();
  if (!folder) return DynamicLibrary::from_bytes(build_library(flags));

  std::string recipe = fmt::format("{} {}", to_string(this_platform), fmt::join(flags, " "));
  for (const HardwareFile& file : hardware_files) recipe += file.text;
  const std::string name = hash_hex(recipe);
  const Path library = *folder / (name + ".so");

  const auto lock = try_to_lock(*folder / (name + ".lock"));
  std::error_code ignored;
  if (std::filesystem::exists(library, ignored)) {
    try {
      return DynamicLibrary::open(library);
    } catch (const UserError&) {  // NOLINT(bugprone-empty-catch): it is built anew.
    }
  }
  const std::string built = build_library(flags);
  if (lock) write_file(library, built);
  return DynamicLibrary::from_bytes(built);
}

}  // namespace burnish::vta
