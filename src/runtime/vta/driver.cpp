#include "runtime/vta/driver.h"

#include "runtime/vta/rtl.h"
#include "runtime/vta/simulator.h"

namespace burnish::vta {

std::unique_ptr<Driver> open_driver(const Config& config, Model model) {
  validate(config);
  if (model == Model::sim) return open_simulator(config);
  return open_rtl(config);
}

}  // namespace burnish::vta
