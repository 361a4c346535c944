// The tracker's protocol, which is Apache TVM's.
//
// A caller sends a magic number, and hears it back. After that it asks and the tracker answers,
// each with a length of four bytes and that much JSON. A request is a list that starts with its
// code. Two things are added, in ways that TVM's programs pass over: a server says what machine it
// is, and a summary may be of one key.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "device/protocol.h"
#include "pool/net/address.h"

namespace burnish::tracker {

inline constexpr uint32_t magic = 0x2f271;
inline constexpr size_t longest_request_bytes = size_t{16} << 10;
inline constexpr size_t longest_answer_bytes = size_t{64} << 20;

// A device that is free. Its ticket is good for one session, and TVM calls it a match key.
struct Offer {
  Endpoint address;
  std::string ticket;
};

struct Server {
  std::string key;
  Endpoint address;
  std::optional<protocol::Machine> machine;  // None: it is not Burnish's.
};

struct Queue {
  int64_t total = 0;
  int64_t free = 0;
  int64_t pending = 0;
};

struct Summary {
  std::vector<Server> servers;
  std::map<std::string, Queue> queues;
};

// In these, an empty host is the caller's own.
struct Ping {};
struct Stop {};
struct Put {
  std::string key;
  Offer offer;
};
struct Claim {  // It is answered when a device is free.
  std::string key;
  double priority;
};
struct Describe {
  Server server;
};
struct Summarize {
  std::optional<std::string> key;  // Whose servers to list. None: all.
};
struct ListUnclaimed {};  // The caller's own tickets.

// In the order of their codes, which start at 1.
using Request = std::variant<Ping, Stop, Put, Claim, Describe, Summarize, ListUnclaimed>;

struct Done {};
struct Refused {};
using Tickets = std::vector<std::string>;
using Answer = std::variant<Done, Refused, Offer, Summary, Tickets>;

// Throws a UserError unless every program of a pool can take it for a key.
void require_key(const std::string& key);

// These throw protocol::Broken.
void send(Channel& channel, const Request& request);
void send(Channel& channel, const Answer& answer);
Request receive_request(Channel& channel);
Answer receive_answer(Channel& channel);

}  // namespace burnish::tracker
