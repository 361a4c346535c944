// `inspect`, for a library or a package.
#pragma once

#include "runner/command.h"
#include "runner/report.h"
#include "support/path.h"

namespace burnish::cli {

void inspect_compiled(const Path& path, Format format);

// Each has a "name" and a "type".
void print_ports(std::string_view title, const Json& ports);

}  // namespace burnish::cli
