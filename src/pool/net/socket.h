// TCP, as calls that block until a deadline. Asio does the work, on one thread for all sockets.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "pool/net/address.h"
#include "support/channel.h"

namespace burnish {

// One thread may receive while another sends, and any may close it. Copies share one connection,
// which ends with the last of them.
class Socket {
 public:
  // A wildcard means this machine. Throws a UserError that says why it could not, and has no cure.
  static Socket connect(const Endpoint& address, double timeout_seconds);

  // Both are numbers, whatever name was asked for.
  const Endpoint& peer() const;
  const Endpoint& self() const;

  // Appends at least one byte, if it is `done`. Running out of time loses nothing.
  Channel::Result receive(std::string& bytes, Deadline deadline) const;

  // Running out of time closes the connection.
  Channel::Result send(std::string bytes, Deadline deadline) const;

  void close() const;

 private:
  friend class Listener;
  struct State;
  explicit Socket(const std::shared_ptr<State>& state);

  std::shared_ptr<State> state_;  // Operations that are under way hold it too.
  std::shared_ptr<void> closer_;
};

// The number that listening on `host` would use. Throws a UserError.
std::string resolve_host(const std::string& host);

std::string host_name();

class Listener {
 public:
  // The host is a number, and port 0 is any. Nothing, if the port is taken; else it throws a
  // UserError.
  static std::optional<Listener> open(const Endpoint& address);

  const Endpoint& address() const { return address_; }

  Socket accept() const;

 private:
  struct State;

  std::shared_ptr<State> state_;
  Endpoint address_;
};

}  // namespace burnish
