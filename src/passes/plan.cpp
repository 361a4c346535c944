#include "passes/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/print.h"

namespace burnish {
namespace {

std::string show(const Address& address) {
  return fmt::format("{:?} + {}", address.buffer.name(), to_string(address.offset_bytes));
}

}  // namespace

int64_t constant_bytes(const PlannedKernel& planned) {
  int64_t bytes = 0;
  for (const auto& input : planned.inputs)
    if (const auto* constant = std::get_if<Tensor>(&input)) bytes += std::ssize(constant->bytes());
  return bytes;
}

int64_t constant_bytes(const Plan& plan) {
  int64_t bytes = 0;
  for (const PlannedKernel& planned : plan.kernels) bytes += constant_bytes(planned);
  return bytes;
}

std::string to_string(const Plan& plan) {
  std::string text = to_string(plan.host);
  for (const PlannedKernel& planned : plan.kernels) {
    std::vector<std::string> reads, writes;
    for (const auto& input : planned.inputs)
      reads.push_back(std::holds_alternative<Tensor>(input) ? "a constant"
                                                            : show(std::get<Address>(input)));
    for (const Address& output : planned.outputs) writes.push_back(show(output));
    text += fmt::format("\n# kernel {}, {:?}: {}\n# reads {}; writes {}\n{}",
                        &planned - plan.kernels.data(), planned.name, planned.description,
                        fmt::join(reads, ", "), fmt::join(writes, ", "), to_string(planned.kernel));
  }
  return text;
}

}  // namespace burnish
