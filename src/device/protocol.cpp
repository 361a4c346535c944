#include "device/protocol.h"

#include <array>
#include <nlohmann/json.hpp>

#include "support/error.h"

namespace burnish {

static void to_json(nlohmann::json& json, const Platform& platform) {
  json = triple_of(platform).value();
}

static void from_json(const nlohmann::json& json, Platform& platform) {
  platform = platform_of(json.get<std::string>()).value();
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostCpu, platform, brand, vendor, family, model, features,
                                   l1_bytes, l2_bytes, l3_bytes)

}  // namespace burnish

namespace burnish::protocol {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hello, version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Allocate, blob, size_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Write, blob, offset_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Release, blob)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Call, library, module, weights, inputs, threads)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, call)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Read, output, offset_bytes, size_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Check, call, expected)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sampling, number, least_ms, model_weights_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sample, ms, is_disturbed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Time, call, sampling)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Machine, version, cpu, cores)

namespace {

using Json = nlohmann::json;
using Length = std::array<std::byte, 4>;

// In the order of Request's alternatives. A request reads {"release": {"blob": "x"}}.
constexpr std::array<const char*, std::variant_size_v<Request>> verbs{
    "hello", "allocate", "write", "release", "run", "read", "check", "time"};

template <size_t index = 0>
Request to_request(const Json& json) {
  if constexpr (index < verbs.size()) {
    if (!json.contains(verbs[index])) return to_request<index + 1>(json);
    return json[verbs[index]].get<std::variant_alternative_t<index, Request>>();
  }
  throw Broken(Broken::Reason::garbled);
}

Reply to_reply(const Json& json) {
  Reply reply{.trouble = json.value("trouble", ""),
              .output_bytes = json.value("output_bytes", std::vector<int64_t>()),
              .sample = json.value("sample", Sample())};
  if (json.contains("machine")) reply.machine = json["machine"].get<Machine>();
  if (json.contains("failure"))
    reply.failure =
        Failure(parse_cause(json["failure"].get<std::string>()).value(), json.at("detail"));
  return reply;
}

void append_length(std::string& text, size_t length) {
  ensure(length <= longest_part_bytes, "a message is within the limit");
  for (size_t i = 0; i < sizeof(Length); ++i) text += static_cast<char>(length >> 8 * i);
}

size_t read_length(Channel& channel, Deadline deadline) {
  Length bytes;
  require_done(channel.read(bytes, deadline));
  size_t length = 0;
  for (size_t i = 0; i < bytes.size(); ++i) length |= std::to_integer<size_t>(bytes[i]) << 8 * i;
  if (length > longest_part_bytes) throw Broken(Broken::Reason::garbled);
  return length;
}

void send_message(Channel& channel, const Json& json, std::span<const std::byte> payload,
                  Deadline deadline) {
  const std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::string head;
  append_length(head, text.size());
  append_length(head, payload.size());
  head += text;
  require_done(channel.write(std::as_bytes(std::span(head)), deadline));
  require_done(channel.write(payload, deadline));
}

template <class Message>
Message receive_message(Channel& channel, Payload& payload, Deadline deadline,
                        Message (*convert)(const Json&)) {
  std::string text(read_length(channel, deadline), '\0');
  payload.resize(read_length(channel, deadline));
  require_done(channel.read(std::as_writable_bytes(std::span(text)), deadline));
  require_done(channel.read(payload, deadline));
  try {
    return convert(Json::parse(text));
  } catch (const std::exception&) {
    throw Broken(Broken::Reason::garbled);
  }
}

}  // namespace

void require_done(Channel::Result result) {
  if (result == Channel::Result::closed) throw Broken(Broken::Reason::closed);
  if (result == Channel::Result::timed_out) throw Broken(Broken::Reason::timed_out);
}

void send(Channel& channel, const Request& request, std::span<const std::byte> payload,
          Deadline deadline) {
  Json json;
  std::visit([&](const auto& fields) { json[verbs[request.index()]] = fields; }, request);
  send_message(channel, json, payload, deadline);
}

void send(Channel& channel, const Reply& reply, std::span<const std::byte> payload) {
  Json json{{"output_bytes", reply.output_bytes}, {"sample", reply.sample}};
  if (!reply.trouble.empty()) json["trouble"] = reply.trouble;
  if (reply.machine) json["machine"] = *reply.machine;
  if (reply.failure) {
    json["failure"] = to_string(reply.failure->cause());
    json["detail"] = reply.failure->what();
  }
  send_message(channel, json, payload, no_deadline);
}

Request receive_request(Channel& channel, Payload& payload) {
  return receive_message(channel, payload, no_deadline, to_request<>);
}

Reply receive_reply(Channel& channel, Payload& payload, Deadline deadline) {
  return receive_message(channel, payload, deadline, to_reply);
}

}  // namespace burnish::protocol
