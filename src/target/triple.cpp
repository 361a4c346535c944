#include "target/triple.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "support/error.h"
#include "support/text.h"
#include "target/options.h"

namespace burnish {
namespace {

std::optional<Arch> parse_arch(std::string_view word, std::string_view cpu) {
  if (is_listed("x86_64 amd64", word)) return Arch::x86_64;
  if (is_listed("aarch64 arm64", word)) return Arch::aarch64;
  // ARMv8-M runs ARMv7E-M's code.
  if (is_listed("thumbv7em armv7em thumbv8m.main armv8m.main thumbv8.1m.main armv8.1m.main",
                word) ||
      (is_listed("arm thumb", word) && cpu.starts_with("cortex-m")))
    return Arch::thumbv7em;
  if (is_listed("arm armv7 armv7a armv7l armv7hl armv7ve armv8l thumbv7 thumbv7a thumbv7neon",
                word))
    return Arch::armv7;
  return std::nullopt;
}

// Generated code calls no C library, and no float passes through its entry points, so one kind of
// code serves all of a system's environments.
std::optional<System> parse_system(const std::vector<std::string>& parts) {
  const auto has = [&](std::string_view start) {
    return std::ranges::any_of(parts, [&](const auto& part) { return part.starts_with(start); });
  };
  if (has("linux"))
    return is_listed("linux gnu musl gnueabihf musleabihf", parts.back())
               ? std::optional(System::gnu_linux)
               : std::nullopt;
  if (has("windows") || has("mingw") || has("win32")) return System::windows;
  if (has("macos") || has("darwin")) return System::macos;
  if (is_listed("none elf eabi eabihf", parts.back())) return System::bare_metal;
  return std::nullopt;
}

}  // namespace

Platform parse_triple(const std::string& triple, std::string_view cpu) {
  const std::vector<std::string> parts = split(triple, "-");
  const std::optional<Arch> arch = parts.empty() ? std::nullopt : parse_arch(parts[0], cpu);
  const std::optional<System> system = parts.empty() ? std::nullopt : parse_system(parts);
  if (arch && system && triple_of({*arch, *system})) return {*arch, *system};

  const Arch near = arch                          ? *arch
                    : triple.starts_with("thumb") ? Arch::thumbv7em
                    : triple.starts_with("aarch") ? Arch::aarch64
                    : triple.starts_with("arm")   ? Arch::armv7
                                                  : Arch::x86_64;
  throw UserError({.cause = fmt::format("Burnish cannot compile for {}", quote(triple)),
                   .cure = fmt::format("the nearest is -mtriple={}", usual_triple(near, system))});
}

std::string_view usual_triple(Arch arch, std::optional<System> system) {
  const System usual = arch == Arch::thumbv7em ? System::bare_metal : System::gnu_linux;
  return triple_of({arch, system.value_or(usual)}).value_or(*triple_of({arch, usual}));
}

}  // namespace burnish
