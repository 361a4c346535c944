#include "pool/client/remote_link.h"

#include <fmt/core.h>

#include "support/error.h"

namespace burnish {
namespace {

using protocol::Broken;

class RemoteLink : public Link {
 public:
  RemoteLink(std::unique_ptr<Connection> server, std::string name, protocol::Machine machine)
      : server_(std::move(server)), name_(std::move(name)), machine_(std::move(machine)) {}

  const std::string& name() const override { return name_; }
  const protocol::Machine& machine() const override { return machine_; }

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
  protocol::Machine machine_;
  Pulse pulse_{*server_};
};

}  // namespace

Visit call_server(const tracker::Offer& offer, const std::optional<Secret>& secret) {
  constexpr const char* check = "check that 'burnish server' runs there, and its --host";
  const std::string name = "the server at " + to_string(offer.address);
  try {
    auto server = std::make_unique<Connection>(Socket::connect(offer.address, silence_seconds),
                                               secret, Role::caller);
    const Welcome welcome = greet_server(*server, offer.ticket);
    protocol::require_our_version(welcome.machine);
    if (welcome.admission != Admission::admitted) return {welcome};
    return {welcome, std::make_unique<RemoteLink>(std::move(server), name, welcome.machine)};
  } catch (const Broken& broken) {
    throw UserError({.where = name, .cause = broken.what(), .cure = check});
  } catch (const UserError& error) {
    const auto& [place, cause, cure] = error.diagnosis();
    throw UserError({.where = name, .cause = cause, .cure = cure.empty() ? check : cure});
  }
}

}  // namespace burnish
