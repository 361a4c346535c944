#include "driver/vta/simulators.h"

#include <fmt/format.h>

#include "support/console.h"
#include "target/vta/vta.h"

namespace burnish::vta {

std::shared_ptr<Devices> start_simulators(const Vta& vta, const std::vector<std::string>& command,
                                          int count, Deadline deadline) {
  // One that cannot be had here is refused before the log is touched.
  open_driver(vta.config, vta.model);
  std::vector<std::unique_ptr<Device>> devices;
  for (int i = 0; i < count; ++i)
    devices.push_back(
        std::make_unique<Device>(link_to_worker(command), DeviceOptions{.deadline = deadline}));
  return simulators(std::move(devices));
}

void prepare_measuring(const Vta& vta, Measuring& measuring) {
  constexpr double building_seconds = 300;
  notice(
      fmt::format("times are simulated cycles at {} MHz, and GFLOPS count integer operations, "
                  "the ALU's too",
                  vta.config.hw_freq));
  if (vta.model == Model::tsim) measuring.timeout_seconds += building_seconds;
}

}  // namespace burnish::vta
