#include "pool/tracker/tracker.h"

#include <fmt/format.h>

#include "pool/tracker/ledger.h"

namespace burnish {
namespace {

using namespace tracker;
using protocol::Broken;

constexpr int most_callers = 4096;

// Our servers speak every second. Others' say nothing for as long as a session lasts.
constexpr double idle_client_seconds = 60;
constexpr double idle_foreign_server_seconds = 3600;

// How soon a client that has gone leaves its queue.
constexpr double glance_seconds = 0.1;

class Conversation {
 public:
  Conversation(Connection& caller, Ledger& ledger) : caller_(caller), ledger_(ledger) {}
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation() {
    if (!name_.empty()) log_event(name_ + " has left");
  }

  void answer_one() {
    if (!caller_.has_news_by(deadline_after(idle_seconds_)))
      throw Broken(Broken::Reason::timed_out);
    send(
        caller_,
        std::visit([&](auto&& request) { return answer(std::forward<decltype(request)>(request)); },
                   receive_request(caller_)));
  }

 private:
  static Answer answer(Ping /*ping*/) { return Done{}; }
  static Answer answer(Stop /*stop*/) { return Refused{}; }
  Answer answer(const Summarize& which) const { return ledger_.summarize(which.key); }
  Answer answer(ListUnclaimed /*list*/) const { return account_.unclaimed(); }

  Answer answer(Describe what) {
    tracker::Server& server = what.server;
    locate(server.address);
    idle_seconds_ = server.machine ? silence_seconds : idle_foreign_server_seconds;
    name_ = fmt::format("the server {} of key {}", to_string(server.address), quote(server.key));
    log_event(name_ + (server.machine ? " has joined" : " has joined, and is not Burnish's"));
    account_.describe(std::move(server));
    return Done{};
  }

  Answer answer(Put put) {
    locate(put.offer.address);
    if (name_.empty()) idle_seconds_ = idle_foreign_server_seconds;
    return account_.offer(put.key, put.offer) ? Answer(Done{}) : Refused{};
  }

  Answer answer(const Claim& claim) {
    account_.claim(claim.key, claim.priority);
    for (;;) {
      const std::optional<Offer> grant = account_.await_grant(deadline_after(glance_seconds));
      if (grant) return *grant;
      // It has gone, or has spoken out of turn.
      if (caller_.has_news_by({})) throw Broken(Broken::Reason::closed);
    }
  }

  void locate(Endpoint& address) const {
    if (address.host.empty() || is_wildcard(address.host))
      address.host = caller_.socket().peer().host;
  }

  Connection& caller_;
  Ledger& ledger_;
  Ledger::Account account_{ledger_};
  double idle_seconds_ = idle_client_seconds;
  std::string name_;  // Once it has said that it is a server.
};

void print_line_for_board(const Endpoint& address, const Security& security) {
  std::string flags =
      to_string({is_wildcard(address.host) ? host_name() : address.host, address.port});
  flags += " --key KEY";
  if (!is_loopback(address.host))
    flags += address.host.find(':') == std::string::npos ? " --host 0.0.0.0" : " --host ::";
  if (security.secret_file)
    flags += " --secret-file FILE";
  else if (!is_loopback(address.host))
    flags += " --insecure";
  fmt::print(
      "To add a device, run this on {} (burnish-runtime takes the same):\n  burnish server "
      "--tracker {}\n",
      is_loopback(address.host) ? "this machine" : "it", flags);
  if (is_loopback(address.host))
    fmt::print("For other machines, start the tracker with --host 0.0.0.0 --secret-file FILE.\n");
  std::fflush(stdout);
}

}  // namespace

void run_tracker(const DaemonOptions& options) {
  const Daemon daemon(options, tracker_ports);
  print_line_for_board(daemon.address(), options.security);
  Ledger ledger;
  daemon.serve(most_callers, [&](Connection& caller, const std::function<void()>& welcome) {
    const Deadline deadline = deadline_after(silence_seconds);
    if (protocol::read_number(caller, deadline) != magic) throw Broken(Broken::Reason::garbled);
    protocol::write_number(caller, magic, deadline);
    Conversation conversation(caller, ledger);
    if (caller.has_news_by(deadline_after(idle_client_seconds))) {
      welcome();
      for (;;) conversation.answer_one();
    }
  });
}

}  // namespace burnish
