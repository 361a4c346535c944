#include "runner/query.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "pool/tracker/client.h"
#include "runner/report.h"

namespace burnish::cli {
namespace {

Json as_json(const std::vector<GpuDescription>& gpus) {
  Json list = Json::array();
  for (const GpuDescription& gpu : gpus)
    list.push_back({{"api", to_string(gpu.api)}, {"name", gpu.name}});
  return list;
}

Json as_json(const tracker::Summary& summary) {
  Json object{{"servers", Json::array()}, {"queues", Json::object()}};
  for (const auto& [key, address, machine] : summary.servers) {
    Json server{{"key", key}, {"host", address.host}, {"port", address.port}, {"machine", nullptr}};
    if (machine && machine->version == protocol::version)
      server["machine"] = {{"triple", triple_of(machine->cpu.platform).value()},
                           {"cpu", machine->cpu.brand},
                           {"cores", machine->cores},
                           {"features", machine->cpu.features},
                           {"gpus", as_json(machine->gpus)}};
    object["servers"].push_back(server);
  }
  for (const auto& [key, queue] : summary.queues)
    object["queues"][key] = {
        {"total", queue.total}, {"free", queue.free}, {"pending", queue.pending}};
  return object;
}

// The widest vectors that it has. --json has all its features.
std::string vectors_of(const HostCpu& cpu) {
  for (const char* feature : {"avx512f", "avx2", "avx", "sse4.2", "neon"})
    if (std::ranges::binary_search(cpu.features, feature)) return fmt::format(", {}", feature);
  return "";
}

// As TVM lays it out, for the scripts that read it.
void print_text(const Endpoint& tracker, const tracker::Summary& summary) {
  const std::string rule(30, '-');
  fmt::print("Tracker address {0}\n\nServer List\n{1}\nserver-address           key\n{1}\n",
             to_string(tracker), rule);
  for (const auto& [key, address, machine] : summary.servers)
    fmt::print("{:<21}    server:{}    {}\n", to_string(address), printable(key),
               machine ? to_string(*machine) + vectors_of(machine->cpu)
                       : "not Burnish's: Apache TVM's server, or another");

  size_t width = 3;
  for (const auto& [key, queue] : summary.queues) width = std::max(width, printable(key).size());
  const auto row = [&](std::string_view key, auto total, auto free, auto pending) {
    return fmt::format("{:<{}}   {:<5}  {:<4}  {:<7}\n", key, width, total, free, pending);
  };
  const std::string heading = row("key", "total", "free", "pending");
  const std::string queue_rule = std::string(heading.size(), '-') + '\n';
  fmt::print("{}\n\nQueue Status\n{}{}{}", rule, queue_rule, heading, queue_rule);
  for (const auto& [key, queue] : summary.queues)
    fmt::print("{}", row(printable(key), queue.total, queue.free, queue.pending));
  fmt::print("{}", queue_rule);
}

}  // namespace

void query_command(const QueryOptions& options, Format format) {
  TrackerClient tracker(options.tracker, options.security.read_secret());
  options.security.warn_if_exposed(tracker.socket().peer());
  tracker::Summary summary = tracker.summarize();
  std::ranges::sort(summary.servers, {}, [](const tracker::Server& server) {
    return std::tie(server.key, server.address.host, server.address.port);
  });
  if (format == Format::json)
    print_json(as_json(summary));
  else
    print_text(options.tracker, summary);
}

}  // namespace burnish::cli
