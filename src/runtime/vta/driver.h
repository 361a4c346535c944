// What runs a VTA program. A board's driver would be one more of these.
#pragma once

#include <memory>
#include <span>

#include "runtime/vta/dram.h"
#include "runtime/vta/profile.h"

namespace burnish::vta {

// One accelerator, for one thread at a time.
class Driver {
 public:
  virtual ~Driver() = default;

  // Returns after FINISH. A program begins with no tokens, and with whatever the last one left in
  // the scratchpads. One that check() refuses throws its Fault, and changes nothing.
  virtual Profile run(std::span<const Word> program, Dram dram) = 0;
};

enum class Model : uint8_t {
  sim,   // The fast simulator.
  tsim,  // The RTL under Verilator, which is built the first time that a configuration needs it.
};

// A UserError if the configuration is not valid, or the model cannot be had here.
std::unique_ptr<Driver> open_driver(const Config& config, Model model);

}  // namespace burnish::vta
