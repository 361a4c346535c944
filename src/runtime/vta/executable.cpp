// Little-endian numbers of 8 bytes, but for the micro-ops, which have 4:
//
//   version, model, the configuration's members, and then each list after its length
#include "runtime/vta/executable.h"

#include "support/fields.h"

namespace burnish::vta {
namespace {

constexpr uint64_t executable_version = 1;

// Their order is part of the format.
constexpr std::array stored_members{
    &Config::log_inp_width,     &Config::log_wgt_width,     &Config::log_acc_width,
    &Config::log_batch,         &Config::log_block,         &Config::log_uop_buff_size,
    &Config::log_inp_buff_size, &Config::log_wgt_buff_size, &Config::log_acc_buff_size,
    &Config::hw_freq,           &Config::dram_latency};

UserError damaged_routine() {
  return UserError({.cause = "a routine for VTA is damaged", .cure = "compile the model again"});
}

}  // namespace

std::string to_bytes(const Executable& executable) {
  std::string bytes;
  const auto put = [&](uint64_t number, int width = 8) { append_number(bytes, number, width); };
  put(executable_version);
  put(static_cast<uint64_t>(executable.model));
  for (const auto member : stored_members) put(executable.config.*member);
  put(executable.homes.size());
  for (const auto& [address, size_bytes, is_written] : executable.homes)
    for (const uint64_t number : {address, size_bytes, uint64_t{is_written}}) put(number);
  put(executable.uops.size());
  for (const uint32_t uop : executable.uops) put(uop, 4);
  put(executable.program.size());
  for (const Word& word : executable.program)
    for (const uint64_t half : word) put(half);
  return bytes;
}

Executable read_executable(std::string_view bytes) {
  const Fields fields(bytes, damaged_routine);
  uint64_t offset = 0;
  const auto next = [&](uint64_t width = 8) {
    offset += width;
    return fields.number(offset - width, width);
  };
  if (next() != executable_version)
    throw UserError({.cause = "its routines for VTA are from a newer Burnish",
                     .cure = "upgrade Burnish, or compile the model again"});
  Executable executable{.model = next() == 0 ? Model::sim : Model::tsim};
  for (const auto member : stored_members) executable.config.*member = static_cast<int32_t>(next());
  for (uint64_t left = next(); left > 0; --left)
    executable.homes.push_back({next(), next(), next() != 0});
  for (uint64_t left = next(); left > 0; --left)
    executable.uops.push_back(static_cast<uint32_t>(next(4)));
  for (uint64_t left = next(); left > 0; --left) executable.program.push_back({next(), next()});
  return executable;
}

}  // namespace burnish::vta
