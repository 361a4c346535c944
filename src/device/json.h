// For the few files that turn messages into JSON and back.
#pragma once

#include <nlohmann/json.hpp>

#include "device/framing.h"
#include "device/machine.h"

namespace burnish {

namespace protocol {
void to_json(nlohmann::json& json, const Machine& machine);
void from_json(const nlohmann::json& json, Machine& machine);
}  // namespace protocol

std::string to_line(const nlohmann::json& json);

// Throws protocol::Broken if it is no JSON, or is nested deeply enough to threaten the stack.
nlohmann::json parse_json(std::string_view text);

// Whatever `convert` cannot make sense of is protocol::Broken too.
template <class Convert>
auto parse_message(std::string_view text, const Convert& convert) {
  try {
    return convert(parse_json(text));
  } catch (const std::exception&) {
    throw protocol::Broken(protocol::Broken::Reason::garbled);
  }
}

}  // namespace burnish
