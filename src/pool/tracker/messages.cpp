#include "pool/tracker/messages.h"

#include <fmt/format.h>

#include "device/json.h"
#include "pool/net/connection.h"
#include "support/error.h"
#include "support/fields.h"
#include "support/text.h"

namespace burnish::tracker {
namespace {

using Json = nlohmann::json;
using protocol::Broken;

constexpr int success = 0, failure = -1;
constexpr size_t longest_name_bytes = 255;
constexpr std::string_view server_prefix = "server:";

// However slowly its bytes trickle.
constexpr double most_seconds_a_message = 60;

void require_sense(bool holds) {
  if (!holds) throw Broken(Broken::Reason::garbled);
}

std::string to_name(const Json& json) {
  std::string name = json.is_null() ? "" : json.get<std::string>();
  require_sense(name.size() <= longest_name_bytes);
  return name;
}

Endpoint to_address(const Json& host, const Json& port) {
  require_sense(port.is_number_unsigned() && port <= UINT16_MAX);
  return {to_name(host), port.get<uint16_t>()};
}

Json host_json(const Endpoint& address) {
  return address.host.empty() ? Json() : Json(address.host);
}

Json server_json(const Server& server) {
  Json json{{"key", std::string(server_prefix) + server.key},
            {"addr", Json::array({host_json(server.address), server.address.port})}};
  if (server.machine) json["burnish"] = *server.machine;
  return json;
}

Server to_server(const Json& json) {
  Server server{.key = to_name(json.at("key"))};
  if (server.key.starts_with(server_prefix)) server.key.erase(0, server_prefix.size());
  if (json.contains("addr")) server.address = to_address(json["addr"].at(0), json["addr"].at(1));
  if (json.contains("burnish")) server.machine = json["burnish"].get<protocol::Machine>();
  return server;
}

// What follows a request's code.
struct Arguments {
  Json operator()(const auto& /*bare*/) const { return Json::array(); }
  Json operator()(const Put& put) const {
    const auto& [address, ticket] = put.offer;
    return Json::array({put.key, Json::array({address.port, ticket}), host_json(address)});
  }
  Json operator()(const Claim& claim) const { return Json::array({claim.key, "", claim.priority}); }
  Json operator()(const Describe& what) const { return Json::array({server_json(what.server)}); }
  Json operator()(const Summarize& which) const {
    return which.key ? Json::array({*which.key}) : Json::array();
  }
};

Request to_request(const Json& json) {
  const Json none;
  const auto optional = [&](size_t i) -> const Json& { return i < json.size() ? json[i] : none; };
  require_sense(json.at(0).is_number_integer());
  switch (json[0].get<int64_t>()) {
    case 1: return Ping{};
    case 2: return Stop{};
    case 3:
      return Put{to_name(json.at(1)),
                 {to_address(optional(3), json.at(2).at(0)), to_name(json.at(2).at(1))}};
    case 4: return Claim{to_name(json.at(1)), json.at(3).get<double>()};
    case 5: return Describe{to_server(json.at(1))};
    case 6: return optional(1).is_null() ? Summarize{} : Summarize{to_name(json[1])};
    case 7: return ListUnclaimed{};
    default: throw Broken(Broken::Reason::garbled);
  }
}

struct AnswerJson {
  Json operator()(Done /*done*/) const { return success; }
  Json operator()(Refused /*refused*/) const { return failure; }
  Json operator()(const Tickets& tickets) const { return tickets; }
  Json operator()(const Offer& offer) const {
    return Json::array(
        {success, Json::array({offer.address.host, offer.address.port, offer.ticket})});
  }
  Json operator()(const Summary& summary) const {
    Json json{{"server_info", Json::array()}, {"queue_info", Json::object()}};
    for (const Server& server : summary.servers) json["server_info"].push_back(server_json(server));
    for (const auto& [key, queue] : summary.queues)
      json["queue_info"][key] = {{"free", queue.free}, {"pending", queue.pending}};
    return Json::array({success, std::move(json)});
  }
};

int64_t to_count(const Json& json) {
  require_sense(json.is_number_unsigned() && json <= INT32_MAX);
  return json.get<int64_t>();
}

Summary to_summary(const Json& json) {
  Summary summary;
  for (const auto& [key, queue] : json.at("queue_info").items())
    summary.queues[key] = {.free = to_count(queue.at("free")),
                           .pending = to_count(queue.at("pending"))};
  for (const Json& server : json.at("server_info"))
    ++summary.queues[summary.servers.emplace_back(to_server(server)).key].total;
  return summary;
}

Answer to_answer(const Json& json) {
  if (json.is_number()) return json == success ? Answer(Done{}) : Refused{};
  if (json.empty() || json.at(0).is_string()) return json.get<Tickets>();
  if (json[0] != success) return Refused{};
  const Json& value = json.at(1);
  if (value.is_object()) return to_summary(value);
  return Offer{to_address(value.at(0), value.at(1)), to_name(value.at(2))};
}

void send_json(Channel& channel, const Json& json) {
  const std::string text = to_line(json);
  std::string message;
  append_number(message, text.size(), 4);
  protocol::write_text(channel, message + text, deadline_after(most_seconds_a_message));
}

template <class Message>
Message receive_json(Channel& channel, size_t longest_bytes, Message (*convert)(const Json&)) {
  const Deadline deadline = deadline_after(most_seconds_a_message);
  const size_t length = protocol::read_length(channel, longest_bytes, deadline);
  return parse_message(protocol::read_text(channel, length, deadline), convert);
}

}  // namespace

void require_key(const std::string& key) {
  // TVM's programs cut a key at a colon or a space.
  if (key.empty() || key.size() > longest_name_bytes / 2 || printable(key) != key ||
      key.find_first_of(": ") != std::string::npos)
    throw UserError({.cause = fmt::format("{} cannot be a key", quote(key)),
                     .cure = "give a short name, with no colon or space"});
}

void send(Channel& channel, const Request& request) {
  Json json = std::visit(Arguments(), request);
  json.insert(json.begin(), request.index() + 1);
  send_json(channel, json);
}

void send(Channel& channel, const Answer& answer) {
  send_json(channel, std::visit(AnswerJson(), answer));
}

Request receive_request(Channel& channel) {
  return receive_json(channel, longest_request_bytes, to_request);
}

Answer receive_answer(Channel& channel) {
  return receive_json(channel, longest_answer_bytes, to_answer);
}

}  // namespace burnish::tracker
