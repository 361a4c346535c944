// How a session between a client and a server begins, and how each knows that the other still
// lives.
//
// A client opens as TVM's does: a magic number, a length and a key. Our key is "burnish:" and the
// ticket, if there is one. TVM's server answers that with its number for a wrong key, and ours
// answers TVM's client in the same way, so each is told apart. To a client of ours, a server says a
// magic number of its own, and an Admission. From there on the two speak
// device/protocol.h, and each sends a pulse every second. The server begins, once it has a worker,
// as if it had been asked Hello.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "device/protocol.h"
#include "pool/chore.h"
#include "pool/net/connection.h"

namespace burnish {

enum class Admission : uint8_t { admitted, busy, expired };

struct Welcome {
  Admission admission;
  protocol::Machine machine;
  int64_t most_held_bytes;
};

// These throw protocol::Broken, or a UserError if the peer is not Burnish's. A client that comes
// directly has an empty ticket.
Welcome greet_server(Connection& server, const std::string& ticket);
std::string receive_ticket(Channel& client);
void send_admission(Channel& client, Admission admission);

class Pulse {
 public:
  explicit Pulse(Connection& peer);
  Pulse(const Pulse&) = delete;
  Pulse& operator=(const Pulse&) = delete;
  ~Pulse();  // Closes the connection.

  // For when the peer has no message to send: takes in its pulses, and throws protocol::Broken if
  // it has gone or fallen silent. It waits only for a last chance.
  void feel();

  // Call it after a message has come.
  void note_life() { silent_at_ = deadline_after(silence_seconds); }

 private:
  Connection& peer_;
  Deadline silent_at_ = deadline_after(silence_seconds);
  Chore beating_;
};

}  // namespace burnish
