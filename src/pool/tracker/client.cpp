#include "pool/tracker/client.h"

#include "pool/explain.h"

namespace burnish {

using protocol::Broken;

template <class Step>
auto TrackerClient::explained(const Step& step) const {
  return explaining("the tracker at " + to_string(address_),
                    "check that 'burnish tracker' runs there", step);
}

template <class Wanted>
Wanted TrackerClient::ask(const std::optional<tracker::Request>& request) {
  return explained([&] {
    if (request) tracker::send(*connection_, *request);
    tracker::Answer answer = tracker::receive_answer(*connection_);
    if (!std::holds_alternative<Wanted>(answer)) throw Broken(Broken::Reason::garbled);
    return std::get<Wanted>(std::move(answer));
  });
}

TrackerClient::TrackerClient(Endpoint address, const std::optional<Secret>& secret)
    : address_(std::move(address)) {
  explained([&] {
    connection_ = std::make_unique<Connection>(Socket::connect(address_, silence_seconds), secret,
                                               Role::caller);
    protocol::write_number(*connection_, tracker::magic, no_deadline);
    const uint32_t answer = protocol::read_number(*connection_, no_deadline);
    connection_->require_no_secret_wanted(answer);
    if (answer != tracker::magic) throw Broken(Broken::Reason::garbled);
  });
}

// A server on the tracker's own machine is known there by a loopback address.
void TrackerClient::make_reachable(Endpoint& server) const {
  const std::string& tracker = socket().peer().host;
  if (is_wildcard(server.host) || (is_loopback(server.host) && !is_loopback(tracker)))
    server.host = tracker;
}

tracker::Summary TrackerClient::summarize(const std::optional<std::string>& key) {
  auto summary = ask<tracker::Summary>(tracker::Summarize{key});
  // TVM's tracker lists those of every key.
  std::erase_if(summary.servers, [&](const auto& server) { return key && server.key != *key; });
  for (tracker::Server& server : summary.servers) make_reachable(server.address);
  return summary;
}

void TrackerClient::claim(const std::string& key, double priority) {
  explained([&] { tracker::send(*connection_, tracker::Claim{key, priority}); });
}

std::optional<tracker::Offer> TrackerClient::await_grant(Deadline deadline) {
  if (!connection_->has_news_by(deadline)) return std::nullopt;
  auto grant = ask<tracker::Offer>(std::nullopt);
  make_reachable(grant.address);
  return grant;
}

void TrackerClient::describe(const tracker::Server& server) {
  ask<tracker::Done>(tracker::Describe{server});
}

void TrackerClient::offer(const std::string& key, const tracker::Offer& offer) {
  ask<tracker::Done>(tracker::Put{key, offer});
}

tracker::Tickets TrackerClient::unclaimed() {
  return ask<tracker::Tickets>(tracker::ListUnclaimed{});
}

}  // namespace burnish
