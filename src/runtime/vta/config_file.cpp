#include "runtime/vta/config_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace burnish::vta {
namespace {

constexpr std::string_view hardware_version = "0.0.2";
constexpr int ultra96_mhz = 333;

const std::string& text_of(const std::string& name, const nlohmann::json& value) {
  if (!value.is_string()) throw UserError({.cause = fmt::format("{} is not a string", name)});
  return value.get_ref<const std::string&>();
}

int32_t integer_of(const Key& key, const nlohmann::json& value) {
  if (value.is_number_integer() && value.get<double>() == value.get<int32_t>())
    return value.get<int32_t>();
  throw UserError({.cause = fmt::format("{} is not a small whole number", key.name),
                   .cure = fmt::format("give one, such as {}", Config{}.*key.member)});
}

const Key& key_named(const std::string& name) {
  std::vector<std::string> names{"TARGET", "HW_VER"};
  for (const Key& key : config_keys()) {
    if (key.name == name) return key;
    names.emplace_back(key.name);
  }
  throw UserError({.cause = fmt::format("there is no key {}", quote(name)),
                   .cure = fmt::format("the nearest is {}", nearest(name, names))});
}

nlohmann::json parse_object(std::string_view text) {
  nlohmann::json json;
  try {
    json = nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view what = error.what();  // "[json.exception.parse_error.101] parse ...".
    throw UserError(
        {.cause = "it is not JSON: " + printable(what.substr(what.find(' ') + 1, 200))});
  }
  if (!json.is_object())
    throw UserError({.cause = "it is not a JSON object", .cure = R"(write {"LOG_BLOCK": 4, ...})"});
  return json;
}

}  // namespace

Config parse_config(std::string_view text) {
  const nlohmann::json json = parse_object(text);
  Config config;
  for (const auto& [name, value] : json.items()) {
    if (name == "TARGET") {
      // A board's name says nothing of the architecture but its clock.
      if (text_of(name, value) == "ultra96" && !json.contains("HW_FREQ"))
        config.hw_freq = ultra96_mhz;
    } else if (name == "HW_VER") {
      if (text_of(name, value) != hardware_version)
        throw UserError({
            .cause = fmt::format("HW_VER is {}", quote(text_of(name, value))),
            .cure = fmt::format("make it \"{}\", whose instructions Burnish has", hardware_version),
        });
    } else {
      const Key& key = key_named(name);
      config.*key.member = integer_of(key, value);
    }
  }
  validate(config);
  return config;
}

Config read_config(const Path& path) {
  const std::string text = read_file(path);
  return at_place(name_of(path), [&] { return parse_config(text); });
}

}  // namespace burnish::vta
