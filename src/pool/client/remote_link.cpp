#include "pool/client/remote_link.h"

#include "pool/explain.h"

namespace burnish {
namespace {

using protocol::Broken;

class RemoteLink : public Link {
 public:
  RemoteLink(std::unique_ptr<Connection> server, std::string name, Welcome welcome)
      : server_(std::move(server)), name_(std::move(name)), welcome_(std::move(welcome)) {}

  const std::string& name() const override { return name_; }
  const protocol::Machine& machine() const override { return welcome_.machine; }
  int64_t most_held_bytes() const override { return welcome_.most_held_bytes; }

  protocol::Reply ask(const protocol::Question& question, std::span<const std::byte> payload,
                      protocol::Payload& received, Deadline deadline) override {
    try {
      protocol::send(*server_, question, payload, deadline);
      protocol::Reply reply = protocol::receive_reply(*server_, received, deadline);
      pulse_.note_life();
      return reply;
    } catch (const Broken& broken) {
      server_->socket().close();
      if (Deadline::clock::now() >= deadline) throw OutOfTime();
      throw lost(broken);
    }
  }

  void require_alive() override {
    try {
      pulse_.feel();
    } catch (const Broken& broken) {
      throw lost(broken);
    }
  }

 private:
  Lost lost(const Broken& broken) const { return Lost({.where = name_, .cause = broken.what()}); }

  std::unique_ptr<Connection> server_;
  std::string name_;
  Welcome welcome_;
  Pulse pulse_{*server_};
};

}  // namespace

std::string server_name(const Endpoint& address) { return "the server at " + to_string(address); }

Visit call_server(const tracker::Offer& offer, const std::optional<Secret>& secret) {
  const std::string name = server_name(offer.address);
  return explaining(name, "check that 'burnish server' runs there, and its --host", [&]() -> Visit {
    auto server = std::make_unique<Connection>(Socket::connect(offer.address, silence_seconds),
                                               secret, Role::caller);
    const Welcome welcome = greet_server(*server, offer.ticket);
    protocol::require_our_version(welcome.machine);
    if (welcome.admission != Admission::admitted) return {welcome};
    return {welcome, std::make_unique<RemoteLink>(std::move(server), name, welcome)};
  });
}

}  // namespace burnish
