#include "driver/vta/simulators.h"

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

double startup_seconds(const Vta& vta) { return vta.model == Model::tsim ? 300 : 0; }

}  // namespace burnish::vta
