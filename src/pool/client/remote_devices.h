// Devices on other machines: all the free ones of a tracker's key, or one server's.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "device/devices.h"
#include "pool/daemon.h"

namespace burnish {

// A tracker and a key, or a server, or neither.
struct RemoteOptions {
  std::optional<Endpoint> tracker;
  std::string key;
  std::optional<Endpoint> server;
  Security security;
  int64_t priority = 1;
  double wait_seconds = 120;  // With no device.

  bool is_remote() const { return tracker || server; }
};

struct Needs {
  int most_devices = 1;
  Deadline deadline = no_deadline;  // After which they throw OutOfTime.
  // Throws a UserError if such a machine will not do.
  std::function<void(const protocol::Machine&)> require_suitable = [](const auto& /*any*/) {};
};

// Settles what kind of machine they are to be, or throws a UserError. None is leased until one is
// wanted. From then on more are taken as they become free, and those that are lost are replaced.
std::shared_ptr<Devices> find_remote_devices(const RemoteOptions& options, Needs needs);

}  // namespace burnish
