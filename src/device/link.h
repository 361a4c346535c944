// The way to one worker, which is replaced whenever it dies.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "device/protocol.h"
#include "support/error.h"

namespace burnish {

// Neither of these is a candidate's fault, and after either the link is of no more use.
struct OutOfTime : std::exception {};  // The caller's deadline has passed.

class Lost : public UserError {  // The device has gone, or the way to it has.
 public:
  using UserError::UserError;
};

class Link {
 public:
  virtual ~Link() = default;

  virtual const std::string& name() const = 0;
  virtual const protocol::Machine& machine() const = 0;

  // That its blobs may come to.
  virtual int64_t most_held_bytes() const { return INT64_MAX; }

  // A worker that crashes or outlasts the question's timeout gives a reply that says so.
  virtual protocol::Reply ask(const protocol::Question& question,
                              std::span<const std::byte> payload, protocol::Payload& received,
                              Deadline deadline) = 0;

  // Throws Lost, if that is known without asking.
  virtual void require_alive() {}
};

// Starts a worker with `command`, or with none this program's own. One that cannot be started is a
// UserError. While a reply is awaited, `watch` is called twice a second, and may throw. Its machine
// has its GPUs only if it `lists_gpus`.
std::unique_ptr<Link> link_to_worker(std::vector<std::string> command = {},
                                     std::function<void()> watch = {}, bool lists_gpus = false);

}  // namespace burnish
