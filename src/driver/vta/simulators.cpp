#include "driver/vta/simulators.h"

#include "target/vta/vta.h"

namespace burnish::vta {

std::shared_ptr<Devices> start_simulators(const Vta& vta, const std::vector<std::string>& command,
                                          int count, Deadline deadline) {
  // The RTL is built at its first use, which would outlast a trial's timeout.
  open_driver(vta.config, vta.model);
  std::vector<std::unique_ptr<Device>> devices;
  for (int i = 0; i < count; ++i)
    devices.push_back(
        std::make_unique<Device>(link_to_worker(command), DeviceOptions{.deadline = deadline}));
  return simulators(std::move(devices));
}

}  // namespace burnish::vta
