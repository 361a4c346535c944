// Every command, flag and help text of `burnish`.
#pragma once

#include "runner/command.h"

namespace burnish::cli {

void add_commands(const Command& root);

}  // namespace burnish::cli
