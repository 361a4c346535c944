// A program that has Burnish inside it, as Python has. The terminal and the signals are that
// program's own, so notices go to it, and long work asks it whether to go on.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "support/channel.h"
#include "support/path.h"

namespace burnish {

// It is no std::exception, so that nothing takes it for a failure of the work in hand.
struct Interrupted {};

// Any thread may call these.
class Host {
 public:
  virtual ~Host() = default;

  virtual void write(std::string text) = 0;        // In place of standard error.
  virtual std::optional<int> columns() const = 0;  // As terminal_columns() gives them.
  virtual void poll() = 0;                         // Throws Interrupted to end the work.
};

// While it lives, this thread works for `host`.
class Hosted {
 public:
  explicit Hosted(std::shared_ptr<Host> host);
  Hosted(const Hosted&) = delete;
  Hosted& operator=(const Hosted&) = delete;
  ~Hosted();

 private:
  std::shared_ptr<Host> host_;
  const std::shared_ptr<Host>* outer_;
};

// Null in the `burnish` command.
std::shared_ptr<Host> current_host();

// For wherever work waits, or is between two steps.
void poll_host();

// When a wait for `deadline` should break off to do that.
Deadline next_poll(Deadline deadline);

// `work`, for another thread to do for this thread's host.
template <class Work>
auto for_this_host(Work work) {
  return [host = current_host(), work = std::move(work)] {
    const Hosted hosted(host);
    return work();
  };
}

// Has own_executable() give the `burnish` command, and not the host. Call it before any other work.
void set_own_executable(Path command);
const Path& assigned_executable();  // Empty until then.

}  // namespace burnish
