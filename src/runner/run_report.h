// What `run` prints.
#pragma once

#include "runner/run.h"

namespace burnish::cli {

// An output's name in --outputs.
std::string output_key(size_t index);

void print_run(const RunResult& result, const RunOptions& options, Format format);

}  // namespace burnish::cli
