#include "pool/daemon.h"

#include <fmt/format.h>

#include <condition_variable>
#include <map>
#include <thread>

#include "device/protocol.h"
#include "support/console.h"
#include "support/error.h"
#include "support/program.h"

namespace burnish {
namespace {

// For the files that are not sockets.
constexpr int spare_descriptors = 32;

Listener listen(const DaemonOptions& options, PortRange usual) {
  const std::string host = resolve_host(options.host);
  if (!is_loopback(host) && !options.security.secret_file && !options.security.is_insecure)
    throw UserError(
        {.where = "--host " + printable(options.host),
         .cause = "anyone who can reach this address could run code on the pool's devices",
         .cure = "give --secret-file, or --insecure if you trust the whole network"});

  const int first = options.port.value_or(usual.first);
  const int last = options.last_port.value_or(options.port.value_or(usual.last));
  if (last < first)
    throw UserError({.where = "--port-end",
                     .cause = fmt::format("it is below the first port, {}", first),
                     .cure = "give a later one"});
  for (int port = first; port <= last; ++port) {
    std::optional<Listener> listener = Listener::open({host, static_cast<uint16_t>(port)});
    if (!listener) continue;
    if (port != first) log_event(fmt::format("port {} is taken, so this uses {}", first, port));
    return *listener;
  }
  throw UserError({.where = printable(options.host),
                   .cause = first == last
                                ? fmt::format("port {} is in use", first)
                                : fmt::format("ports {} to {} are all in use", first, last),
                   .cure = "stop the program that listens there, or give another --port"});
}

// The callers, by their order of arrival.
class Lobby {
 public:
  explicit Lobby(int capacity) : capacity_(capacity) {}

  // Nothing, if all the room is taken by those who were welcomed.
  std::optional<int64_t> enter(const Socket& socket) {
    std::unique_lock lock(mutex_);
    if (callers_ == capacity_) {
      if (strangers_.empty()) return std::nullopt;
      strangers_.extract(strangers_.begin()).mapped().close();
      has_left_.wait(lock, [&] { return callers_ < capacity_; });
    }
    ++callers_;
    strangers_.emplace(++arrivals_, socket);
    return arrivals_;
  }

  void welcome(int64_t number) {
    const std::scoped_lock lock(mutex_);
    strangers_.erase(number);
  }

  void leave(int64_t number) {
    const std::scoped_lock lock(mutex_);
    strangers_.erase(number);
    --callers_;
    has_left_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable has_left_;
  std::map<int64_t, Socket> strangers_;
  int capacity_;
  int callers_ = 0;
  int64_t arrivals_ = 0;
};

void attend_to(const Socket& socket, const std::optional<Secret>& secret,
               const Daemon::Attend& attend, const std::function<void()>& welcome) {
  const std::string caller = to_string(socket.peer());
  try {
    Connection connection(socket, secret, Role::listener);
    attend(connection, welcome);
  } catch (const protocol::Broken& broken) {
    if (broken.reason != protocol::Broken::Reason::closed)
      log_event(fmt::format("dropped {}: {}", caller, broken.what()));
  } catch (const UserError& error) {
    log_event(fmt::format("dropped {}: {}", caller, error.diagnosis().cause));
  } catch (const std::exception& error) {
    log_event(fmt::format("dropped {}: {}", caller, error.what()));
  }
}

}  // namespace

std::optional<Secret> Security::read_secret() const {
  return secret_file ? std::optional(Secret(*secret_file)) : std::nullopt;
}

void Security::warn_if_exposed(const Endpoint& peer) const {
  if (!secret_file && !is_insecure && !is_loopback(peer.host) && !is_wildcard(peer.host))
    notice("this crosses the network in the clear; give --secret-file, or --insecure");
}

void log_event(std::string_view text) {
  using namespace std::chrono;
  const auto now = floor<milliseconds>(system_clock::now());
  const year_month_day date(floor<days>(now));
  const hh_mm_ss time(now - floor<days>(now));
  const std::string line = fmt::format(
      "{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z {}\n", int{date.year()}, unsigned{date.month()},
      unsigned{date.day()}, time.hours().count(), time.minutes().count(), time.seconds().count(),
      time.subseconds().count(), printable(text));
  std::fwrite(line.data(), 1, line.size(), stderr);
  std::fflush(stderr);
}

Daemon::Daemon(const DaemonOptions& options, PortRange usual_ports)
    : secret_(options.security.read_secret()), listener_(listen(options, usual_ports)) {
  treat_termination_as_success([] { log_event("shutting down"); });
  log_event(fmt::format("listening on {}, {}", to_string(address()),
                        secret_ ? "with TLS"
                        : is_loopback(address().host)
                            ? "for this machine only"
                            : "with no secret: anyone there can run code"));
}

void Daemon::serve(int most_callers, const Attend& attend) const {
  Lobby lobby(allow_open_files(most_callers + spare_descriptors) - spare_descriptors);
  for (;;) {
    const Socket socket = listener_.accept();
    const std::optional<int64_t> number = lobby.enter(socket);
    if (!number) {
      log_event(
          fmt::format("dropped {}: there are too many connections", to_string(socket.peer())));
      continue;
    }
    try {
      std::thread([&, socket, number] {
        attend_to(socket, secret_, attend, [&] { lobby.welcome(*number); });
        lobby.leave(*number);
      }).detach();
    } catch (const std::system_error&) {
      lobby.leave(*number);
      log_event(fmt::format("dropped {}: there are too many threads", to_string(socket.peer())));
    }
  }
}

}  // namespace burnish
