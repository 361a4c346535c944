#include "runtime/vta/driver.h"

#include "runtime/vta/rtl.h"
#include "runtime/vta/simulator.h"

namespace burnish::vta {

std::unique_ptr<Driver> open_driver(const Config& config, Model model) {
  validate(config);
  if (model == Model::sim) return open_simulator(config);
#ifdef BURNISH_VTA_RTL
  return open_rtl(config);
#else
  throw UserError({.cause = "this build of Burnish cannot run VTA's RTL",
                   .cure = "compile for the fast simulator, without -model=tsim"});
#endif
}

}  // namespace burnish::vta
