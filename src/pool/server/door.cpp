#include "pool/server/door.h"

#include <fmt/format.h>

#include <random>

namespace burnish {

Door::Door(std::string key) : key_(std::move(key)) { renew(); }

void Door::renew() {
  std::random_device random;
  ticket_ = fmt::format("{}:{:08x}{:08x}", key_, random(), random());
}

Admission Door::enter(const std::string& ticket) {
  const std::scoped_lock lock(mutex_);
  if (!ticket_) return Admission::busy;
  if (!ticket.empty() && ticket != ticket_) return Admission::expired;
  ticket_.reset();
  return Admission::admitted;
}

void Door::leave() {
  const std::scoped_lock lock(mutex_);
  renew();
}

std::optional<std::string> Door::ticket() const {
  const std::scoped_lock lock(mutex_);
  return ticket_;
}

bool Door::revoke(const std::string& ticket) {
  const std::scoped_lock lock(mutex_);
  if (ticket != ticket_) return false;
  renew();
  return true;
}

}  // namespace burnish
