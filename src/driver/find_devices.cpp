#include "driver/find_devices.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "driver/vta/simulators.h"
#include "support/cpu.h"
#include "support/text.h"
#include "target/gpu.h"

namespace burnish {
namespace {

// Each has two threads here, and no one machine builds fast enough for more.
constexpr int most_devices = 128;

void require_runnable(const protocol::Machine& machine, const TuneOptions& options) {
  const Target target = target_on(machine, options);
  const auto refusal = [&](std::string_view reason) {
    return UserError(
        {.where = "target " + quote(to_string(target)),
         .cause = fmt::format("{} cannot run it, {}",
                              options.measures_remotely() ? "the remote device" : "this machine",
                              reason),
         .cure = "tune on a machine that can run it, or with --target llvm"});
  };
  if (target.platform() != machine.cpu.platform)
    throw refusal("being " + to_string(machine.cpu.platform));
  std::vector<std::string> missing;
  std::ranges::set_difference(target.features, machine.cpu.features, std::back_inserter(missing));
  if (!missing.empty()) throw refusal("lacking " + quote_all(missing));
  if (const std::string mismatch = target.gpu ? find_mismatch(*target.gpu, machine.gpus) : "";
      !mismatch.empty())
    throw refusal(mismatch);
}

}  // namespace

std::shared_ptr<Devices> find_devices(const TuneOptions& options, Deadline deadline) {
  const Needs needs{.most_devices = most_devices,
                    .deadline = deadline,
                    .require_suitable = [&](const protocol::Machine& machine) {
                      require_runnable(machine, options);
                    }};
  if (options.cluster) return options.cluster->find_devices(needs);
  if (options.remote.is_remote()) return find_remote_devices(options.remote, needs);
  const std::optional<GpuApi> api = gpu_api_of(options.target);
  Device device(link_to_worker(options.worker, {}, api.has_value()), {.deadline = deadline});
  // The driver itself says best what is missing.
  if (api && options.worker.empty() &&
      std::ranges::count(device.link().machine().gpus, *api, &GpuDescription::api) == 0)
    list_gpus(*api);
  needs.require_suitable(device.link().machine());
  if (const Target target = target_on(device.link().machine(), options); target.vta)
    return vta::start_simulators(*target.vta, options.worker,
                                 options.parallel.value_or(usable_cores()), deadline);
  return one_device(std::move(device));
}

Target target_on(const protocol::Machine& machine, const TuneOptions& options) {
  return Target::parse(options.target, options.threads, machine.cpu, machine.cores, machine.gpus);
}

}  // namespace burnish
