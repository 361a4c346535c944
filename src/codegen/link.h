// From an object file to a library, for any system and with none of its files.
#pragma once

#include "support/file.h"
#include "support/platform.h"

namespace burnish {

// Throws a UserError if there is none.
Path find_linker();

// The library may import nothing, so a call that LLVM slipped in fails here, not on the user's
// device. A .dll and a .dylib hold their own file's name. A .dll's import library goes beside it.
void link_shared_library(Platform platform, const Path& object, const Path& output);

Path import_library_path(const Path& library);

// The one member has the name of the object's file, which is that of its module.
void make_static_library(System system, const Path& object, const Path& output);

// Makes a shared library of such a static one, so that it can be loaded.
void relink_static_library(const Path& archive, const Path& output);

}  // namespace burnish
