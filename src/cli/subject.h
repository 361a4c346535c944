// Telling models, libraries and record logs apart.
#pragma once

#include <cstdint>

#include "cli/commands.h"

namespace burnish::cli {

// A library is a shared one, or a package.
enum class Kind : uint8_t { model, library, static_library, records };

// By content, and by suffix where that says nothing, so that a damaged file gets the errors of the
// kind that it was meant to be. A model's flag with any other kind is a UsageError.
Kind kind_of(const Subject& subject);

// The library or package to load. A model is compiled, and a static library linked, into `folder`.
Path loadable(const Subject& subject, std::optional<TempDir>& folder);

}  // namespace burnish::cli
