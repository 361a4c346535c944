#include "device/machine.h"

#include <fmt/format.h>

#include <tuple>

#include "support/error.h"
#include "support/text.h"

namespace burnish::protocol {

bool Machine::operator==(const Machine& other) const {
  const auto traits = [](const Machine& machine) {
    const HostCpu& cpu = machine.cpu;
    return std::tie(machine.version, machine.cores, cpu.platform, cpu.brand, cpu.family, cpu.model,
                    cpu.features, cpu.l1_bytes, cpu.l2_bytes, machine.gpus);
  };
  return traits(*this) == traits(other);
}

std::string to_string(const Machine& machine) {
  if (machine.version != version) return fmt::format("of protocol version {}", machine.version);
  const std::string& brand = machine.cpu.brand;
  // OpenCL names the CPU again, or CUDA's GPUs.
  const bool has_cuda = !machine.gpus.empty() && machine.gpus[0].api == GpuApi::cuda;
  return fmt::format("{}, {}{}{}", to_string(machine.cpu.platform),
                     brand.empty() ? "" : printable(brand) + ", ", count_of(machine.cores, "core"),
                     has_cuda ? ", " + printable(machine.gpus[0].name) : "");
}

std::string describe_difference(const Machine& machine, const Machine& usual) {
  const std::string text = to_string(machine), usual_text = to_string(usual);
  return text +
         (text == usual_text ? ", with other features, caches or GPUs" : ", and not " + usual_text);
}

void require_our_version(const Machine& machine) {
  if (machine.version != version)
    throw UserError({.cause = fmt::format("it speaks version {} of the protocol, and not {}",
                                          machine.version, version),
                     .cure = "use the same release of Burnish at both ends"});
}

}  // namespace burnish::protocol
