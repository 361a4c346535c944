#include "device/protocol.h"

#include "device/json.h"
#include "support/error.h"
#include "support/fields.h"

namespace burnish {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunSettings, inputs_name, fill_mode, threads, times,
                                                profiles, repeat, number, device, device_id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Statistics, mean_ms, median_ms, std_ms, min_ms, max_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimedStep, name, kernel, schedule, flops, median_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Activity, cycles, gemm_cycles, multiply_adds, bytes_read,
                                   bytes_written, timeline)

}  // namespace burnish

namespace burnish::protocol {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Hello, version, lists_gpus)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Allocate, blob, size_bytes, is_named_by_content)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Write, blob, offset_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Release, blob)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Call, library, module, weights, inputs, threads)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, call)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Read, output, offset_bytes, size_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Check, call, expected, rounds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sampling, number, least_ms, model_weights_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Sample, ms, is_disturbed, timeline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Time, call, sampling)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Perform, name, library, params, inputs, settings)

namespace {

using Json = nlohmann::json;

// In the order of Request's alternatives. A question reads
// {"release": {"blob": "x"}, "timeout_seconds": 60}.
constexpr std::array<const char*, std::variant_size_v<Request>> verbs{
    "hello", "allocate", "write", "release", "run", "read", "check", "time", "perform"};

template <size_t index = 0>
Request to_request(const Json& json) {
  if constexpr (index < verbs.size()) {
    if (!json.contains(verbs[index])) return to_request<index + 1>(json);
    return json[verbs[index]].get<std::variant_alternative_t<index, Request>>();
  }
  throw Broken(Broken::Reason::garbled);
}

Question to_question(const Json& json) {
  return {to_request(json), json.value("timeout_seconds", patience_seconds)};
}

Reply to_reply(const Json& json) {
  Reply reply{.has_forgotten = json.value("has_forgotten", false),
              .notices = json.value("notices", std::vector<std::string>()),
              .trouble = json.value("trouble", ""),
              .is_filled = json.value("is_filled", false),
              .output_bytes = json.value("output_bytes", std::vector<int64_t>()),
              .sample = json.value("sample", Sample())};
  if (json.contains("most_held_bytes"))
    reply.most_held_bytes = json["most_held_bytes"].get<int64_t>();
  if (json.contains("machine")) reply.machine = json["machine"].get<Machine>();
  if (json.contains("failure"))
    reply.failure =
        Failure(parse_cause(json["failure"].get<std::string>()).value(), json.at("detail"));
  return reply;
}

// In one write, so that no pulse can fall inside it.
void send_message(Channel& channel, const Json& json, std::span<const std::byte> payload,
                  Deadline deadline) {
  const std::string text = to_line(json);
  std::string message;
  for (const size_t length : {text.size(), payload.size()}) {
    ensure(length <= longest_part_bytes, "a message is within the limit");
    append_number(message, length, 4);
  }
  message.append(text).append(reinterpret_cast<const char*>(payload.data()), payload.size());
  write_text(channel, message, deadline);
}

template <class Message>
Message receive_message(Channel& channel, Payload& payload, Deadline deadline,
                        Message (*convert)(const Json&)) {
  size_t text_bytes = 0;
  for (payload.clear(); text_bytes == 0 && payload.empty();) {
    text_bytes = read_length(channel, longest_part_bytes, deadline);
    payload.resize(read_length(channel, longest_part_bytes, deadline));
  }
  const std::string text = read_text(channel, text_bytes, deadline);
  require_done(channel.read(payload, deadline));
  return parse_message(text, convert);
}

NamedTensor to_output(const Json& json, const Tensor& bytes) {
  const auto type = json.at("dtype").get<uint64_t>();
  if (type > static_cast<uint64_t>(DType::f64)) throw Broken(Broken::Reason::garbled);
  const Tensor tensor(static_cast<DType>(type), json.at("shape").get<std::vector<int64_t>>(),
                      {std::make_shared<Tensor>(bytes), bytes.bytes().data()});
  if (tensor.bytes().size() != bytes.bytes().size()) throw Broken(Broken::Reason::garbled);
  return {json.at("name"), tensor};
}

}  // namespace

void send(Channel& channel, const Question& question, std::span<const std::byte> payload,
          Deadline deadline) {
  const auto& [request, timeout_seconds] = question;
  Json json{{"timeout_seconds", std::min(timeout_seconds, longest_timeout_seconds)}};
  json[verbs[request.index()]] =
      std::visit([](const auto& fields) { return Json(fields); }, request);
  send_message(channel, json, payload, deadline);
}

void send(Channel& channel, const Reply& reply, std::span<const std::byte> payload) {
  Json json{{"output_bytes", reply.output_bytes}, {"sample", reply.sample}};
  if (reply.has_forgotten) json["has_forgotten"] = true;
  if (reply.most_held_bytes) json["most_held_bytes"] = *reply.most_held_bytes;
  if (reply.is_filled) json["is_filled"] = true;
  if (!reply.notices.empty()) json["notices"] = reply.notices;
  if (!reply.trouble.empty()) json["trouble"] = reply.trouble;
  if (reply.machine) json["machine"] = *reply.machine;
  if (reply.failure) {
    json["failure"] = to_string(reply.failure->cause());
    json["detail"] = reply.failure->what();
  }
  send_message(channel, json, payload, no_deadline);
}

Question receive_question(Channel& channel, Payload& payload, Deadline deadline) {
  return receive_message(channel, payload, deadline, to_question);
}

Reply receive_reply(Channel& channel, Payload& payload, Deadline deadline) {
  return receive_message(channel, payload, deadline, to_reply);
}

std::string describe(const RunResult& result) {
  Json json{{"outputs", Json::array()},
            {"steps", result.steps},
            {"has_fixed_sizes", result.has_fixed_sizes}};
  for (const auto& [name, tensor] : result.outputs)
    json["outputs"].push_back(
        {{"name", name}, {"dtype", tensor.dtype()}, {"shape", tensor.shape()}});
  if (result.time) json["time"] = *result.time;
  if (!result.activity.empty()) json["activity"] = result.activity;
  return to_line(json);
}

RunResult assemble_result(std::span<const Tensor> outputs) {
  if (outputs.empty()) throw Broken(Broken::Reason::garbled);
  const std::span text = outputs.back().elements<const char>();
  return parse_message({text.data(), text.size()}, [&](const Json& json) {
    RunResult result{.steps = json.at("steps").get<std::vector<TimedStep>>(),
                     .has_fixed_sizes = json.at("has_fixed_sizes").get<bool>()};
    if (json.contains("activity")) {
      json["activity"].get_to(result.activity);
      if (result.activity.size() != result.steps.size()) throw Broken(Broken::Reason::garbled);
    }
    if (json.contains("time")) result.time = json["time"].get<Statistics>();
    for (size_t i = 0; i + 1 < outputs.size(); ++i)
      result.outputs.push_back(to_output(json.at("outputs").at(i), outputs[i]));
    return result;
  });
}

}  // namespace burnish::protocol
