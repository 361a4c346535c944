// A VTA routine, as a library holds it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/vta/driver.h"

namespace burnish::vta {

struct Executable {
  // Where the program expects one of the routine's buffers.
  struct Home {
    uint64_t address;
    uint64_t size_bytes;
    bool is_written;
  };

  Config config;
  Model model = Model::sim;
  std::vector<Home> homes;
  std::vector<uint32_t> uops;  // At address 0.
  std::vector<Word> program;
};

std::string to_bytes(const Executable& executable);

// Throws a UserError if the bytes are cut short, or of a later version.
Executable read_executable(std::string_view bytes);

}  // namespace burnish::vta
