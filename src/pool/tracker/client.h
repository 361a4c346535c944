// Calling a tracker.
#pragma once

#include <memory>
#include <optional>

#include "pool/net/connection.h"
#include "pool/tracker/messages.h"

namespace burnish {

// Every failure is a UserError that names the tracker, and ends the connection's use.
class TrackerClient {
 public:
  TrackerClient(Endpoint address, const std::optional<Secret>& secret);

  const Socket& socket() const { return connection_->socket(); }

  tracker::Summary summarize(const std::optional<std::string>& key = std::nullopt);

  // Joins a queue, and leaves it when this is destroyed. Until the grant, ask nothing else.
  void claim(const std::string& key, double priority);
  std::optional<tracker::Offer> await_grant(Deadline deadline);

  void describe(const tracker::Server& server);
  void offer(const std::string& key, const tracker::Offer& offer);
  tracker::Tickets unclaimed();

 private:
  template <class Wanted>
  Wanted ask(const std::optional<tracker::Request>& request);
  template <class Step>
  auto explained(const Step& step) const;
  void make_reachable(Endpoint& server) const;

  Endpoint address_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace burnish
