#include "runner/pool_commands.h"

#include <fmt/format.h>

#include "pool/server/server.h"
#include "pool/tracker/messages.h"
#include "pool/tracker/tracker.h"
#include "runner/query.h"
#include "runner/values.h"

namespace burnish::cli {
namespace {

uint16_t port_number(Text text, int least = 1) { return whole_number(text, least, UINT16_MAX); }

int64_t mebibytes(Text text) { return whole_number(text, 0) << 20; }

std::string key_name(Text text) {
  tracker::require_key(text);
  return text;
}

void add_security_flags(const Command& command, Security& security) {
  command.flag("--secret-file", "FILE", "The pool's secret, which is the key of its TLS",
               [&](Text text) { security.secret_file = to_path(text); });
  command.toggle("--insecure", security.is_insecure, "Go beyond loopback with no secret");
}

void add_daemon_flags(const Command& command, DaemonOptions& options, PortRange usual) {
  command.flag("--host", "HOST", "Where to listen. Default: 127.0.0.1",
               [&](Text text) { options.host = parse_host(text); });
  command.flag("--port", "PORT",
               fmt::format("Exactly this one. Default: the first that is free from {} to {}",
                           usual.first, usual.last),
               [&](Text text) { options.port = port_number(text, 0); });
  command.flag("--port-end", "PORT", "Move on from a port that is taken, as far as this one",
               [&](Text text) { options.last_port = port_number(text); });
  add_security_flags(command, options.security);
}

void add_tracker(const Command& root) {
  const Command command =
      root.add("tracker", "Keep a pool of devices, by key", "tracker --port 9190");
  const auto options = std::make_shared<DaemonOptions>();
  add_daemon_flags(command, *options, tracker_ports);
  command.does(options, run_tracker);
}

void server_command(const ServerOptions& options) {
  if (options.tracker && options.key.empty())
    throw UsageError({.where = "--tracker",
                      .cause = "a tracker knows its devices by key",
                      .cure = "add --key, as in --key board"});
  if (!options.tracker && !(options.key.empty() && options.public_host.empty()))
    throw UsageError(
        {.where = options.key.empty() ? "--custom-addr" : "--key",
         .cause = "it is for a tracker",
         .cure = "add --tracker HOST:PORT, or leave it out to serve clients directly"});
  run_server(options);
}

void add_server(const Command& root) {
  const Command command = root.add("server", "Lend this machine to those who tune and run",
                                   "server --tracker 127.0.0.1:9190 --key board");
  const auto shared = std::make_shared<ServerOptions>();
  ServerOptions& options = *shared;
  command.flag("--tracker", "HOST:PORT", "Register there. Default: serve clients directly",
               [&](Text text) { options.tracker = parse_address(text, tracker_ports.first); });
  command.flag("--key", "KEY", "What clients ask the tracker for",
               [&](Text text) { options.key = key_name(text); });
  add_daemon_flags(command, options.daemon, server_ports);
  command.flag("--custom-addr", "HOST", "Where clients find it, if not where the tracker sees it",
               [&](Text text) { options.public_host = parse_host(text); });
  command.flag("--worker", "COMMAND", "Starts each session's worker. Default: this program",
               [&](Text text) { options.worker = command_words(text); });
  command.flag("--max-upload-mib", "N", "The most that a session may hold. Default: 4096",
               [&](Text text) { options.most_upload_bytes = mebibytes(text); });
  command.flag("--cache-mib", "N", "Memory for uploads, between sessions. Default: 256",
               [&](Text text) { options.cache_bytes = mebibytes(text); });
  command.does(shared, server_command);
}

void add_query(const Command& root) {
  const Command command =
      root.add("query", "List a tracker's servers and queues", "query --port 9190");
  const auto shared = std::make_shared<QueryOptions>();
  QueryOptions& options = *shared;
  command.flag("--host", "HOST", "The tracker's. Default: 127.0.0.1",
               [&](Text text) { options.tracker.host = parse_host(text); });
  command.flag("--port", "PORT", "Default: 9190",
               [&](Text text) { options.tracker.port = port_number(text); });
  add_security_flags(command, options.security);
  command.does(shared, query_command);
}

}  // namespace

void add_pool_commands(const Command& root) {
  for (const auto add : {add_tracker, add_server, add_query}) add(root);
}

void add_remote_flags(const Command& command, RemoteOptions& options) {
  command.flag("--rpc-tracker", "HOST:PORT", "Use this tracker's devices",
               [&](Text text) { options.tracker = parse_address(text, tracker_ports.first); });
  command.flag("--rpc-key", "KEY", "Which of them",
               [&](Text text) { options.key = key_name(text); });
  command.flag("--rpc-server", "HOST:PORT", "Use this server, with no tracker",
               [&](Text text) { options.server = parse_address(text, server_ports.first); });
  command.flag("--rpc-priority", "N", "A higher one goes first in the queue. Default: 1",
               [&](Text text) { options.priority = whole_number(text, -1'000'000); });
  command.flag("--rpc-timeout", "SECONDS", "How long to wait for a device. Default: 120",
               [&](Text text) { options.wait_seconds = duration(text); });
  add_security_flags(command, options.security);
}

void check_remote_flags(const RemoteOptions& options) {
  const auto require = [](bool holds, const char* flag, const char* cause, const char* cure) {
    if (!holds) throw UsageError({.where = flag, .cause = cause, .cure = cure});
  };
  const RemoteOptions usual;
  require(!options.tracker || !options.server, "--rpc-server", "--rpc-tracker is given too",
          "give one of them");
  require(!options.tracker || !options.key.empty(), "--rpc-tracker",
          "a tracker knows its devices by key", "add --rpc-key; 'burnish query' lists the keys");
  for (const auto& [flag, is_given] : {std::pair{"--rpc-key", !options.key.empty()},
                                       {"--rpc-priority", options.priority != usual.priority}})
    require(!is_given || options.tracker, flag, "it is for a tracker",
            "add --rpc-tracker HOST:PORT");
  for (const auto& [flag, is_given] :
       {std::pair{"--secret-file", options.security.secret_file.has_value()},
        {"--insecure", options.security.is_insecure},
        {"--rpc-timeout", options.wait_seconds != usual.wait_seconds}})
    require(!is_given || options.is_remote(), flag, "it is for remote devices",
            "add --rpc-tracker and --rpc-key, or --rpc-server");
}

}  // namespace burnish::cli
