// Where a client's devices come from.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "pool/client/remote_devices.h"

namespace burnish {

// It is for one thread at a time.
class Source {
 public:
  virtual ~Source() = default;

  // What a client with no device waits for: "a device of key 'board' at host:9190".
  virtual std::string name() const = 0;

  // The kind of machine that it provides.
  virtual const protocol::Machine& machine() const = 0;

  // Takes a device up, or throws why it cannot. It may take long, and any thread may call it.
  using Offer = std::function<std::unique_ptr<Link>()>;

  struct Prospects {
    std::vector<Offer> offers;
    int64_t usable = 1;  // Devices of the right kind that are not shunned, free or not.
    bool others_wait = false;
    std::string state;  // "2 in all, 0 free, 1 waiting".
  };

  // Gives up to `wanted` offers, for a client that has `held` devices and offers already. It waits
  // only briefly, but a client that has none keeps its place in the queue from call to call. After
  // a UserError it may be called again.
  virtual Prospects look(int held, int wanted, const std::set<std::string>& shunned) = 0;
};

// The commonest kind that will do, so that one pool gives one answer whichever devices are free. If
// none will, it throws why. There must be a machine.
protocol::Machine choose_kind(std::span<const protocol::Machine> machines, const Needs& needs);

std::unique_ptr<Source> open_source(const RemoteOptions& options, const Needs& needs);

// As find_remote_devices() gives them, but from any source.
std::shared_ptr<Devices> devices_from(std::unique_ptr<Source> source, double wait_seconds,
                                      Needs needs);

}  // namespace burnish
