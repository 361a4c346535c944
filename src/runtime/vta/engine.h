#pragma once

#include "runtime/engine.h"

namespace burnish::vta {

// Runs the module's routines on the simulator that they were compiled for. Their time is their
// cycles at the configured clock, and never how long they took to simulate.
std::unique_ptr<Engine> open_engine(const abi::Module& module);

}  // namespace burnish::vta
