#include "pool/net/connection.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/error.h"
#include "support/fields.h"

namespace burnish {
namespace {

// What a listener says, in place of its greeting, to a caller that has a secret when it has none,
// or the other way round.
constexpr uint32_t secrecy_differs = 0x3f534c54;  // "TLS?"

// Small enough that even a slow line shows progress.
constexpr size_t piece_bytes = size_t{64} << 10;

Deadline unless_silent(Deadline deadline) {
  return std::min(deadline, deadline_after(silence_seconds));
}

}  // namespace

Connection::Connection(Socket socket, const std::optional<Secret>& secret, Role role)
    : socket_(std::move(socket)) {
  if (secret) {
    shake_hands(*secret, role);
  } else if (role == Role::listener && has_news_by(deadline_after(silence_seconds)) &&
             !unread_.empty() && Tls::may_start_with(unread_[0])) {
    turn_away();
    throw mismatch("it has a secret, and this end has none", "give both the same --secret-file");
  }
}

UserError Connection::mismatch(std::string cause, std::string cure) const {
  return UserError(
      {.where = to_string(socket_.peer()), .cause = std::move(cause), .cure = std::move(cure)});
}

void Connection::turn_away() {
  std::string answer;
  append_number(answer, secrecy_differs, sizeof secrecy_differs);
  socket_.send(answer, deadline_after(silence_seconds));
  // Closing with the caller's words unread could reset the connection before it has read ours.
  for (const Deadline end = deadline_after(1); socket_.receive(answer, end) == Result::done;)
    answer.clear();
}

void Connection::require_no_secret_wanted(uint32_t answer) const {
  if (answer == secrecy_differs)
    throw mismatch("it requires a secret", "give its secret with --secret-file");
}

void Connection::shake_hands(const Secret& secret, Role role) {
  constexpr const char* same_secret = "give both ends the same --secret-file";
  const Deadline deadline = deadline_after(silence_seconds);
  Tls& tls = tls_.emplace(secret, role);
  bool has_heard = false;
  for (std::string sealed;;) {
    const bool is_sound = tls.decrypt(sealed, unread_);
    if (std::string answer = tls.encrypt({}); !answer.empty())
      socket_.send(std::move(answer), deadline);
    if (!is_sound) throw mismatch("its secret is not this one", same_secret);
    if (tls.is_established()) return;

    sealed.clear();
    const Result result = socket_.receive(sealed, deadline);
    if (result == Result::timed_out || Deadline::clock::now() >= deadline)
      throw mismatch("it does not answer", "");
    if (result == Result::closed)
      throw mismatch("it hung up at the start of TLS",
                     "check that it is Burnish's, and not Apache TVM's");
    if (!std::exchange(has_heard, true) && !Tls::may_start_with(sealed[0])) {
      if (role == Role::listener) turn_away();
      throw mismatch("it has no secret, and this end has one", same_secret);
    }
  }
}

bool Connection::has_news_by(Deadline deadline) {
  while (unread_.empty() && !is_closed_) {
    std::string sealed;
    const Result result = socket_.receive(tls_ ? sealed : unread_, deadline);
    if (result == Result::timed_out) return false;
    const std::scoped_lock lock(ciphering_);
    is_closed_ = result == Result::closed || (tls_ && !tls_->decrypt(sealed, unread_));
  }
  return true;
}

Channel::Result Connection::read(std::span<std::byte> bytes, Deadline deadline) {
  while (!bytes.empty()) {
    if (!has_news_by(unless_silent(deadline))) return Result::timed_out;
    if (unread_.empty()) return Result::closed;
    const size_t count = unread_.copy(reinterpret_cast<char*>(bytes.data()), bytes.size());
    unread_.erase(0, count);
    bytes = bytes.subspan(count);
  }
  return Result::done;
}

Channel::Result Connection::write(std::span<const std::byte> bytes, Deadline deadline) {
  const std::scoped_lock writing(writing_);
  for (size_t at = 0; at < bytes.size(); at += piece_bytes) {
    std::string piece(reinterpret_cast<const char*>(&bytes[at]),
                      std::min(piece_bytes, bytes.size() - at));
    if (const std::scoped_lock lock(ciphering_); tls_) piece = tls_->encrypt(piece);
    const Result result = socket_.send(std::move(piece), unless_silent(deadline));
    if (result != Result::done) return result;
  }
  return Result::done;
}

}  // namespace burnish
