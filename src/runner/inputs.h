// The inputs of a run: the user's, and made-up ones for the rest.
#pragma once

#include <optional>

#include "runtime/session.h"
#include "support/path.h"

namespace burnish::cli {

enum class FillMode : uint8_t { zeros, ones, random };

// A made-up input takes its dynamic dimensions from the file's inputs, or else the typical sizes.
void set_inputs(Session& session, const abi::Module& module, const std::optional<Path>& file,
                FillMode fill_mode);

}  // namespace burnish::cli
