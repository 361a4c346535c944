// What the tracker and the server share: a port, a secret, a log, and a thread for each caller.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "pool/net/connection.h"

namespace burnish {

struct Security {
  std::optional<Path> secret_file;
  bool is_insecure = false;  // The user trusts the network.

  std::optional<Secret> read_secret() const;
  void warn_if_exposed(const Endpoint& peer) const;
};

struct DaemonOptions {
  std::string host = "127.0.0.1";
  std::optional<uint16_t> port;  // Exactly this, unless there is a last. Zero is any.
  std::optional<uint16_t> last_port;
  Security security;
};

struct PortRange {
  uint16_t first;
  uint16_t last;
};

inline constexpr PortRange tracker_ports{9190, 9199};
inline constexpr PortRange server_ports{9090, 9189};

// A line on standard error, after the time.
void log_event(std::string_view text);

class Daemon {
 public:
  // Listens. Beyond loopback, that takes a secret or the user's word. Throws a UserError.
  Daemon(const DaemonOptions& options, PortRange usual_ports);

  const Endpoint& address() const { return listener_.address(); }
  const std::optional<Secret>& secret() const { return secret_; }

  // Until a caller is welcomed, it may be dropped to make room for a newer one. So callers that say
  // nothing, or lack the secret, cannot keep others out. What this throws ends only that
  // connection.
  using Attend = std::function<void(Connection& caller, const std::function<void()>& welcome)>;

  // The process ends when it is told to terminate, and with status 0.
  [[noreturn]] void serve(int most_callers, const Attend& attend) const;

 private:
  std::optional<Secret> secret_;
  Listener listener_;
};

}  // namespace burnish
