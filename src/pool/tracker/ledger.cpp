#include "pool/tracker/ledger.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace burnish::tracker {
namespace {

constexpr size_t most_offers_a_server = 64;

}  // namespace

Ledger::Account::~Account() {
  const std::scoped_lock lock(ledger_.mutex_);
  ledger_.servers_.erase(this);
  for (auto& [key, desk] : ledger_.desks_) {
    std::erase_if(desk.offers, [&](const Offered& offered) { return offered.server == this; });
    std::erase_if(desk.claims, [&](const auto& claim) { return claim.second == this; });
  }
  std::erase_if(ledger_.desks_, [](const auto& entry) {
    return entry.second.offers.empty() && entry.second.claims.empty();
  });
}

void Ledger::Account::describe(Server server) {
  const std::scoped_lock lock(ledger_.mutex_);
  ledger_.servers_[this] = std::move(server);
}

bool Ledger::Account::offer(const std::string& key, const Offer& offer) {
  const std::scoped_lock lock(ledger_.mutex_);
  const Tickets tickets = ledger_.tickets_of(*this);
  if (std::ranges::count(tickets, offer.ticket) > 0) return true;
  if (tickets.size() == most_offers_a_server) return false;
  // A server need not describe itself, and its address is wherever it last offered a device.
  ledger_.servers_.try_emplace(this, Server{key}).first->second.address = offer.address;
  ledger_.desks_[key].offers.push_back({this, offer});
  ledger_.match(key);
  return true;
}

Tickets Ledger::Account::unclaimed() const {
  const std::scoped_lock lock(ledger_.mutex_);
  return ledger_.tickets_of(*this);
}

void Ledger::Account::claim(const std::string& key, double priority) {
  const std::scoped_lock lock(ledger_.mutex_);
  ledger_.desks_[key].claims.emplace(priority, this);
  ledger_.match(key);
}

std::optional<Offer> Ledger::Account::await_grant(Deadline deadline) {
  std::unique_lock lock(ledger_.mutex_);
  is_granted_.wait_until(lock, deadline, [&] { return grant_.has_value(); });
  return std::exchange(grant_, std::nullopt);
}

Tickets Ledger::tickets_of(const Account& server) const {
  Tickets tickets;
  for (const auto& [key, desk] : desks_)
    for (const Offered& offered : desk.offers)
      if (offered.server == &server) tickets.push_back(offered.offer.ticket);
  return tickets;
}

void Ledger::match(const std::string& key) {
  auto& [offers, claims] = desks_.at(key);
  for (; !offers.empty() && !claims.empty(); offers.pop_front()) {
    Account* client = claims.extract(claims.begin()).mapped();
    client->grant_ = std::move(offers.front().offer);
    client->is_granted_.notify_one();
  }
  if (offers.empty() && claims.empty()) desks_.erase(key);
}

Summary Ledger::summarize(const std::optional<std::string>& key) const {
  const std::scoped_lock lock(mutex_);
  Summary summary;
  for (const auto& [name, desk] : desks_)
    summary.queues[name] = {.free = std::ssize(desk.offers), .pending = std::ssize(desk.claims)};
  for (const auto& [account, server] : servers_) {
    ++summary.queues[server.key].total;
    if (!key || server.key == *key) summary.servers.push_back(server);
  }
  return summary;
}

}  // namespace burnish::tracker
