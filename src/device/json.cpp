#include "device/json.h"

#include <algorithm>

namespace burnish {

static void to_json(nlohmann::json& json, const Platform& platform) {
  json = triple_of(platform).value();
}

static void from_json(const nlohmann::json& json, Platform& platform) {
  platform = platform_of(json.get<std::string>()).value();
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostCpu, platform, brand, vendor, family, model, features,
                                   l1_bytes, l2_bytes, l3_bytes)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuDescription, api, name, arch, multiprocessors, block_threads,
                                   shared_bytes, cache_bytes, has_float64)

void protocol::to_json(nlohmann::json& json, const Machine& machine) {
  json = {{"version", machine.version}};
  if (machine.version != version) return;
  json["cpu"] = machine.cpu;
  json["cores"] = machine.cores;
  if (!machine.gpus.empty()) json["gpus"] = machine.gpus;
}

void protocol::from_json(const nlohmann::json& json, Machine& machine) {
  json.at("version").get_to(machine.version);
  if (machine.version != version) return;
  json.at("cpu").get_to(machine.cpu);
  json.at("cores").get_to(machine.cores);
  if (json.contains("gpus")) json["gpus"].get_to(machine.gpus);
  std::ranges::sort(machine.cpu.features);
}

std::string to_line(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

nlohmann::json parse_json(std::string_view text) {
  constexpr int deepest = 16;
  const auto check = [](int depth, nlohmann::json::parse_event_t /*event*/, nlohmann::json& value) {
    // No number of ours is so large, and converting one to an integer would be undefined.
    if (depth > deepest || (value.is_number_float() && std::abs(value.get<double>()) > INT32_MAX))
      throw protocol::Broken(protocol::Broken::Reason::garbled);
    return true;
  };
  return nlohmann::json::parse(text, check);
}

}  // namespace burnish
