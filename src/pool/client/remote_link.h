// A link to the worker behind a server.
#pragma once

#include <memory>

#include "device/link.h"
#include "pool/session.h"
#include "pool/tracker/messages.h"

namespace burnish {

struct Visit {
  Welcome welcome;
  std::unique_ptr<Link> link;  // If the client was admitted.
};

// As its link is named.
std::string server_name(const Endpoint& address);

// An empty ticket asks a server directly. One that cannot be reached, or is not a server of our
// version, is a UserError that names it.
Visit call_server(const tracker::Offer& offer, const std::optional<Secret>& secret);

}  // namespace burnish
