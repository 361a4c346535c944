// Keeping a server on its tracker's list, and its device on offer whenever it is free.
#pragma once

#include <optional>
#include <string>

#include "pool/server/door.h"
#include "pool/tracker/client.h"

namespace burnish {

class Registration {
 public:
  // The door outlives it.
  Registration(Endpoint tracker, std::optional<Secret> secret, tracker::Server server, Door& door);

  // Call it when a session begins or ends.
  void wake() { chore_.wake(); }

 private:
  double step();
  void join();
  void keep_offering();

  Endpoint address_;
  std::optional<Secret> secret_;
  tracker::Server server_;
  Door& door_;

  std::optional<TrackerClient> tracker_;
  std::optional<std::string> offered_;  // To this connection's tracker.
  Deadline lapses_at_ = no_deadline;    // Once that has been granted.
  double back_off_seconds_ = 0;
  std::string complaint_;  // The last in the log.
  Chore chore_;
};

}  // namespace burnish
