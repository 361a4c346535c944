// Loading no more than once what can stay in a scratchpad.
#pragma once

#include "codegen/vta/operation.h"

namespace burnish::vta {

// Drops each LOAD whose entries are still there. No LOAD reads what a STORE writes.
void drop_repeated_loads(Operations& operations);

// Gives each GEMM and ALU its range of micro-ops, and adds the LOADs that bring them. Returns the
// micro-ops as they lie in DRAM, from address 0.
//
// A LOAD of micro-ops stalls the compute module for the DRAM's whole latency. So each fills the
// scratchpad with those of as many instructions as it can, and most programs have only one.
std::vector<MicroOp> place_micro_ops(Operations& operations, const Config& config);

}  // namespace burnish::vta
