// The C header for a program that links a library.
#pragma once

#include <string>
#include <string_view>

#include "ir/program.h"
#include "target/target.h"

namespace burnish {

// Every such header begins with this.
inline constexpr std::string_view header_opening = "// Written by `burnish compile`";

// A library whose weights lie elsewhere has no entry point of its own, and gets no header.
std::string write_header(const Program& program, const Target& target, bool is_shared);

}  // namespace burnish
