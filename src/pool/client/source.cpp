#include "pool/client/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>

#include "pool/client/remote_link.h"
#include "pool/tracker/client.h"
#include "support/console.h"
#include "support/error.h"

namespace burnish {
namespace {

using protocol::Machine;

// Long enough for a server that has just started, or is backing off, to register.
constexpr double unknown_key_seconds = 3;
constexpr double brief_seconds = 0.25;

// No server has it, so it learns what the device is without taking it.
constexpr const char* void_ticket = "none";

Source::Offer call_later(const tracker::Offer& offer, const std::optional<Secret>& secret,
                         const Machine& wanted) {
  return [=] {
    Visit visit = call_server(offer, secret);
    const Machine& machine = visit.welcome.machine;
    if (machine != wanted)
      throw UserError({.cause = fmt::format("the device at {} is {}", to_string(offer.address),
                                            protocol::describe_difference(machine, wanted))});
    if (!visit.link) throw UserError({.cause = "another client is using it"});
    return std::move(visit.link);
  };
}

class DirectSource : public Source {
 public:
  DirectSource(const RemoteOptions& options, const std::optional<Secret>& secret,
               const Needs& needs)
      : address_(*options.server),
        secret_(secret),
        machine_(call_server({address_, void_ticket}, secret).welcome.machine) {
    needs.require_suitable(machine_);
    options.security.warn_if_exposed(address_);
  }

  std::string name() const override { return server_name(address_); }
  const Machine& machine() const override { return machine_; }

  Prospects look(int held, int wanted, const std::set<std::string>& /*shunned*/) override {
    if (held > 0 || wanted == 0) return {};
    return {.offers = {call_later({address_}, secret_, machine_)}};
  }

 private:
  Endpoint address_;
  std::optional<Secret> secret_;
  Machine machine_;
};

class TrackerSource : public Source {
 public:
  TrackerSource(RemoteOptions options, const std::optional<Secret>& secret, const Needs& needs)
      : options_(std::move(options)), secret_(secret) {
    const std::vector<tracker::Server> servers = await_servers();
    options_.security.warn_if_exposed(watcher_->socket().peer());
    machine_ = choose_machine(servers, needs);
  }

  std::string name() const override {
    return fmt::format("a device of key {} at {}", quote(options_.key),
                       to_string(*options_.tracker));
  }
  const Machine& machine() const override { return machine_; }

  Prospects look(int held, int wanted, const std::set<std::string>& shunned) override {
    try {
      return consult(held, wanted, shunned);
    } catch (const UserError&) {
      watcher_.reset();
      claimant_.reset();
      throw;
    }
  }

 private:
  tracker::Summary summarize() {
    if (!watcher_) watcher_.emplace(*options_.tracker, secret_);
    return watcher_->summarize(options_.key);
  }

  std::vector<tracker::Server> await_servers() {
    const Deadline deadline = deadline_after(std::min(unknown_key_seconds, options_.wait_seconds));
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
      const tracker::Summary summary = summarize();
      if (!summary.servers.empty()) return summary.servers;
      if (Deadline::clock::now() < deadline) continue;
      std::vector<std::string> keys;
      for (const auto& [key, queue] : watcher_->summarize().queues)
        if (queue.total > 0) keys.push_back(key);
      throw UserError(
          {.where = "--rpc-key",
           .cause = fmt::format("the tracker at {} has no server of key {}, {}",
                                to_string(*options_.tracker), quote(options_.key),
                                keys.empty() ? "nor of any other" : "only of " + quote_all(keys)),
           .cure = fmt::format("start 'burnish server' with that --key{}",
                               keys.empty() ? "" : ", or use one of those")});
    }
  }

  static void require_ours(const tracker::Server& server) {
    const std::string where = server_name(server.address);
    if (!server.machine)
      throw UserError(
          {.where = where,
           .cause = "it is Apache TVM's device server, or another that is not Burnish's",
           .cure = "run 'burnish server' or 'burnish-runtime server' on the device"});
    try {
      protocol::require_our_version(*server.machine);
    } catch (const UserError& error) {
      throw error.within(where);
    }
  }

  static Machine choose_machine(const std::vector<tracker::Server>& servers, const Needs& needs) {
    std::vector<Machine> ours;
    std::optional<UserError> refusal;
    for (const tracker::Server& server : servers) {
      try {
        require_ours(server);
        ours.push_back(*server.machine);
      } catch (const UserError& error) {
        if (!refusal || server.machine) refusal = error;
      }
    }
    if (ours.empty()) throw UserError(*refusal);
    return choose_kind(ours, needs);
  }

  void report_strangers(const std::vector<tracker::Server>& servers) {
    for (const auto& [key, address, machine] : servers)
      if (machine != machine_ && reported_.insert(to_string(address)).second)
        notice(fmt::format("the devices of key {} differ, so {} is left out: it is {}", quote(key),
                           to_string(address),
                           machine ? protocol::describe_difference(*machine, machine_)
                                   : "not Burnish's server, but Apache TVM's or another"));
  }

  Prospects consult(int held, int wanted, std::set<std::string> unwanted) {
    tracker::Summary summary = summarize();
    report_strangers(summary.servers);
    const auto [total, free, pending] = summary.queues[options_.key];
    const int64_t others = std::max<int64_t>(pending - (claimant_ ? 1 : 0), 0);
    Prospects prospects{.others_wait = others > 0,
                        .state = fmt::format("{} in all, {} free, and {} waiting", total, free,
                                             count_of(others, "other client"))};
    for (const tracker::Server& server : summary.servers)
      if (server.machine != machine_) unwanted.insert(server_name(server.address));
    prospects.usable = std::ranges::count_if(summary.servers, [&](const tracker::Server& server) {
      return !unwanted.contains(server_name(server.address));
    });
    // With a device in hand it takes only what nobody else wants.
    int64_t claims = held == 0 ? free + 1 : prospects.usable > held ? free : 0;
    for (; claims > 0 && std::ssize(prospects.offers) < wanted; --claims) {
      if (claims == 1 && held == 0 && !prospects.offers.empty()) break;
      if (!claimant_)
        claimant_.emplace(*options_.tracker, secret_).claim(options_.key, options_.priority);
      const std::optional<tracker::Offer> grant =
          claimant_->await_grant(deadline_after(brief_seconds));
      if (!grant) break;
      claimant_.reset();
      // An unwanted grant is left to lapse. Given back, it would come again at once, and this
      // client would never be seen to wait.
      if (!unwanted.contains(server_name(grant->address)))
        prospects.offers.push_back(call_later(*grant, secret_, machine_));
    }
    if (held > 0 || wanted == 0 || !prospects.offers.empty()) claimant_.reset();
    return prospects;
  }

  RemoteOptions options_;
  std::optional<Secret> secret_;
  Machine machine_;
  std::optional<TrackerClient> watcher_;
  std::optional<TrackerClient> claimant_;  // While it is in the queue.
  std::set<std::string> reported_;
};

}  // namespace

Machine choose_kind(std::span<const Machine> machines, const Needs& needs) {
  std::vector<Machine> kinds;
  std::optional<UserError> refusal;
  for (const Machine& machine : machines) {
    if (&*std::ranges::find(machines, machine) != &machine) continue;
    try {
      needs.require_suitable(machine);
      kinds.push_back(machine);
    } catch (const UserError& error) {
      refusal = error;
    }
  }
  if (kinds.empty()) throw UserError(refusal.value());
  return std::ranges::max(kinds, {}, [&](const Machine& kind) {
    return std::pair(std::ranges::count(machines, kind), to_string(kind));
  });
}

std::unique_ptr<Source> open_source(const RemoteOptions& options, const Needs& needs) {
  const std::optional<Secret> secret = options.security.read_secret();
  if (options.server) return std::make_unique<DirectSource>(options, secret, needs);
  return std::make_unique<TrackerSource>(options, secret, needs);
}

}  // namespace burnish
