// A channel over TCP, inside TLS if there is a secret.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "pool/net/socket.h"
#include "pool/net/tls.h"
#include "support/error.h"

namespace burnish {

// How long a peer may take to connect, to greet, or to show any sign of life when one is due.
inline constexpr double silence_seconds = 8;

// One thread may read while others write, and each write goes out in one piece.
class Connection : public Channel {
 public:
  // A secret that one end lacks, or that differs, is a UserError that says which.
  Connection(Socket socket, const std::optional<Secret>& secret, Role role);

  const Socket& socket() const { return socket_; }

  // Whatever the deadline, these also time out when nothing moves for `silence_seconds`.
  Result write(std::span<const std::byte> bytes, Deadline deadline) override;
  Result read(std::span<std::byte> bytes, Deadline deadline) override;

  // Waits until there is something to read, or the connection has ended. It takes nothing.
  bool has_news_by(Deadline deadline);

  // Throws a UserError if these, the first four bytes of its answer, are a listener's way of saying
  // that it wants a secret.
  void require_no_secret_wanted(uint32_t answer) const;

 private:
  void shake_hands(const Secret& secret, Role role);
  void turn_away();
  UserError mismatch(std::string cause, std::string cure) const;

  Socket socket_;
  std::mutex writing_;
  std::mutex ciphering_;
  std::optional<Tls> tls_;
  std::string unread_;
  bool is_closed_ = false;
};

}  // namespace burnish
