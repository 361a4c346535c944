#include "pool/net/socket.h"

#include <fmt/format.h>

#include <algorithm>
#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/host_name.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ip/v6_only.hpp>
#include <asio/post.hpp>
#include <asio/write.hpp>
#include <future>
#include <thread>

#include "support/error.h"
#include "support/platform.h"
#include "support/text.h"

namespace burnish {
namespace {

using Tcp = asio::ip::tcp;

// It is never destroyed, since other threads may still use sockets while the process exits.
asio::io_context& network() {
  static asio::io_context* const context = [] {
    auto* made = new asio::io_context;
    std::thread([made, work = asio::make_work_guard(*made)] { made->run(); }).detach();
    return made;
  }();
  return *context;
}

struct Outcome {
  std::error_code error;
  size_t bytes;
};

using Handler = std::function<void(std::error_code, size_t)>;

// Starts an operation on the network's thread. What `start` holds is kept until it has ended.
std::future<Outcome> begin(std::function<void(Handler)> start) {
  const auto promise = std::make_shared<std::promise<Outcome>>();
  const auto kept = std::make_shared<decltype(start)>(std::move(start));
  std::future<Outcome> outcome = promise->get_future();
  asio::post(network(), [=] {
    (*kept)([promise, kept](std::error_code error, size_t bytes) {
      promise->set_value({error, bytes});
    });
  });
  return outcome;
}

bool ends_before(const std::future<Outcome>& outcome, Deadline deadline) {
  for (;;) {
    const std::chrono::milliseconds wait = wait_until(deadline);
    if (outcome.wait_for(wait) == std::future_status::ready) return true;
    if (wait.count() == 0) return false;
  }
}

Endpoint to_address(const Tcp::endpoint& endpoint) {
  asio::ip::address host = endpoint.address();
  if (host.is_v6() && host.to_v6().is_v4_mapped())
    host = asio::ip::make_address_v4(asio::ip::v4_mapped, host.to_v6());
  return {host.to_string(), endpoint.port()};
}

// IPv4 comes first, so that a name means the same to those who listen and those who call.
std::vector<Tcp::endpoint> resolve(const Endpoint& address) {
  std::error_code error;
  std::vector<Tcp::endpoint> endpoints;
  for (const auto& found : Tcp::resolver(network()).resolve(
           address.host, std::to_string(address.port), Tcp::resolver::numeric_service, error))
    endpoints.insert(found.endpoint().address().is_v4() ? endpoints.begin() : endpoints.end(),
                     found);
  if (endpoints.empty())
    throw UserError({.where = printable(address.host),
                     .cause = fmt::format("there is no such host ({})", error.message()),
                     .cure = "check its spelling, or give its number"});
  return endpoints;
}

}  // namespace

struct Socket::State {
  static constexpr size_t buffer_bytes = size_t{64} << 10;

  Tcp::socket socket{network()};  // Once it is connected, only the network's thread touches it.
  Endpoint peer;
  Endpoint self;
  std::unique_ptr<char[]> buffer{new char[buffer_bytes]};
  std::future<Outcome> receiving;  // It may outlast a call that ran out of time.

  static void close(const std::shared_ptr<State>& state) {
    asio::post(network(), [state] {
      std::error_code ignored;
      std::ignore = state->socket.close(ignored);
    });
  }
};

Socket::Socket(const std::shared_ptr<State>& state)
    : state_(state), closer_(nullptr, [state](void* /*none*/) { State::close(state); }) {
  std::error_code ignored;  // One that has ended already shows that when it is used.
  std::ignore = state->socket.set_option(Tcp::no_delay(true), ignored);
  state->peer = to_address(state->socket.remote_endpoint(ignored));
  state->self = to_address(state->socket.local_endpoint(ignored));
}

Socket Socket::connect(const Endpoint& address, double timeout_seconds) {
  const std::string host = !is_wildcard(address.host) ? address.host
                           : address.host == "::"     ? "::1"
                                                      : "127.0.0.1";
  std::string reason;
  for (const Tcp::endpoint& endpoint : resolve({host, address.port})) {
    const auto state = std::make_shared<State>();
    std::future<Outcome> outcome = begin([=](const Handler& done) {
      state->socket.async_connect(endpoint, [done](std::error_code error) { done(error, 0); });
    });
    const std::error_code error = ends_before(outcome, deadline_after(timeout_seconds))
                                      ? outcome.get().error
                                      : asio::error::timed_out;
    if (!error) {
      // A port that nobody listens on can be the very one that the system lends to the caller.
      if (Socket socket(state); socket.peer() != socket.self()) return socket;
    }
    State::close(state);
    if (reason.empty())
      reason = !error || error == asio::error::connection_refused ? "nothing listens there"
               : error == asio::error::timed_out                  ? "it does not answer"
                                                                  : error.message();
  }
  throw UserError({.where = to_string(address), .cause = reason});
}

const Endpoint& Socket::peer() const { return state_->peer; }

const Endpoint& Socket::self() const { return state_->self; }

Channel::Result Socket::receive(std::string& bytes, Deadline deadline) const {
  if (!state_->receiving.valid())
    state_->receiving = begin([state = state_](Handler done) {
      state->socket.async_read_some(asio::buffer(state->buffer.get(), State::buffer_bytes),
                                    std::move(done));
    });
  if (!ends_before(state_->receiving, deadline)) return Channel::Result::timed_out;
  const Outcome outcome = state_->receiving.get();
  bytes.append(state_->buffer.get(), outcome.bytes);
  return outcome.error ? Channel::Result::closed : Channel::Result::done;
}

Channel::Result Socket::send(std::string bytes, Deadline deadline) const {
  std::future<Outcome> outcome = begin([state = state_, bytes = std::move(bytes)](Handler done) {
    asio::async_write(state->socket, asio::buffer(bytes), std::move(done));
  });
  if (ends_before(outcome, deadline))
    return outcome.get().error ? Channel::Result::closed : Channel::Result::done;
  close();
  return Channel::Result::timed_out;
}

void Socket::close() const { State::close(state_); }

std::string resolve_host(const std::string& host) {
  return to_address(resolve({host}).front()).host;
}

std::string host_name() {
  std::error_code error;
  const std::string name = asio::ip::host_name(error);
  return error ? "localhost" : name;
}

struct Listener::State {
  Tcp::acceptor acceptor{network()};
};

std::optional<Listener> Listener::open(const Endpoint& address) {
  const Tcp::endpoint endpoint = resolve(address).front();
  Listener listener;
  listener.state_ = std::make_shared<State>();
  Tcp::acceptor& acceptor = listener.state_->acceptor;
  try {
    acceptor.open(endpoint.protocol());
    // For a quick restart. On Windows that needs nothing, and this would share a port that is
    // taken.
    if (this_platform.system != System::windows)
      acceptor.set_option(Tcp::socket::reuse_address(true));
    if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false));
    acceptor.bind(endpoint);
    acceptor.listen();
  } catch (const std::system_error& error) {
    if (error.code() == asio::error::address_in_use) return std::nullopt;
    throw UserError({.where = to_string(address),
                     .cause = fmt::format("cannot listen there ({})", error.code().message()),
                     .cure = "give a --host that is this machine's, and a --port above 1023"});
  }
  listener.address_ = to_address(acceptor.local_endpoint());
  return listener;
}

Socket Listener::accept() const {
  for (;;) {
    const auto state = std::make_shared<Socket::State>();
    std::error_code error;
    if (!state_->acceptor.accept(state->socket, error)) return Socket(state);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));  // Until a descriptor is free.
  }
}

}  // namespace burnish
