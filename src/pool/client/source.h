// Where a client's devices come from.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "pool/client/remote_devices.h"
#include "pool/tracker/messages.h"

namespace burnish {

// It is for one thread at a time.
class Source {
 public:
  virtual ~Source() = default;

  // What a client with no device waits for: "a device of key 'board' at host:9190".
  virtual std::string name() const = 0;

  // The kind of machine that it provides.
  virtual const protocol::Machine& machine() const = 0;

  struct Prospects {
    std::vector<tracker::Offer> offers;
    int64_t usable = 1;  // Devices of the right kind that are not shunned, free or not.
    bool others_wait = false;
    std::string state;  // "2 in all, 0 free, 1 waiting".
  };

  // Gives up to `wanted` offers, for a client that has `held` devices and offers already. It waits
  // only briefly, but a client that has none keeps its place in the queue from call to call. After
  // a UserError it may be called again.
  virtual Prospects look(int held, int wanted, const std::set<std::string>& shunned) = 0;
};

std::unique_ptr<Source> open_source(const RemoteOptions& options,
                                    const std::optional<Secret>& secret, const Needs& needs);

}  // namespace burnish
