#include "support/host.h"

#include <algorithm>

namespace burnish {
namespace {

thread_local const std::shared_ptr<Host>* host_of_thread = nullptr;

Path& command_of_host() {
  static Path command;
  return command;
}

}  // namespace

Hosted::Hosted(std::shared_ptr<Host> host)
    : host_(std::move(host)), outer_(std::exchange(host_of_thread, host_ ? &host_ : nullptr)) {}

Hosted::~Hosted() { host_of_thread = outer_; }

std::shared_ptr<Host> current_host() { return host_of_thread ? *host_of_thread : nullptr; }

void poll_host() {
  if (host_of_thread) (*host_of_thread)->poll();
}

Deadline next_poll(Deadline deadline) {
  constexpr double unnoticed_seconds = 0.1;
  return host_of_thread ? std::min(deadline, deadline_after(unnoticed_seconds)) : deadline;
}

void set_own_executable(Path command) { command_of_host() = std::move(command); }

const Path& assigned_executable() { return command_of_host(); }

}  // namespace burnish
