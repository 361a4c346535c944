// The `vta` target: the accelerator, what stands in for it, and the options that say so.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "runtime/vta/driver.h"

namespace burnish {

struct Vta {
  static constexpr int most_virtual_threads = 4;

  vta::Config config;
  vta::Model model = vta::Model::sim;
  int virtual_threads = most_virtual_threads;  // That a schedule may use. One hides no latency.
};

namespace vta {

struct Parsed {
  std::shared_ptr<const Vta> vta;  // Null if the text names another kind of target.
  std::string host;                // The target string of the CPU.
};

// Throws a UserError.
Parsed parse_target(std::string_view text);

// It names no file, so it means the same on any machine. `host` is the CPU's target string.
std::string spell_target(const Vta& vta, std::string_view host);

// All that a kernel's cycles depend on. So neither the model nor the host is in it.
std::string hardware_key(const Vta& vta);

}  // namespace vta
}  // namespace burnish
