// Who may use a server's device next. It has one client at a time, or their times would mean
// nothing.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "pool/session.h"

namespace burnish {

// Any number of threads may use one.
class Door {
 public:
  explicit Door(std::string key);

  // A client that comes directly has no ticket. One that is admitted must leave().
  Admission enter(const std::string& ticket);
  void leave();

  // The one that would admit a client. None during a session.
  std::optional<std::string> ticket() const;

  // Ends a lease that was never taken up. False if it has been.
  bool revoke(const std::string& ticket);

 private:
  void renew();

  std::string key_;
  mutable std::mutex mutex_;
  std::optional<std::string> ticket_;
};

}  // namespace burnish
