#include "pool/session.h"

#include "support/error.h"
#include "support/fields.h"

namespace burnish {
namespace {

using protocol::Broken;

constexpr uint32_t tvm_magic = 0xff271, tvm_wrong_key = tvm_magic + 2;
constexpr uint32_t server_magic = 0x4e525542;  // "BURN"
constexpr std::string_view ticket_prefix = "burnish:";
constexpr size_t longest_key_bytes = 1024;
constexpr double pulse_seconds = 1;

}  // namespace

Welcome greet_server(Connection& server, const std::string& ticket) {
  const Deadline deadline = deadline_after(silence_seconds);
  std::string greeting;
  append_number(greeting, tvm_magic, 4);
  append_number(greeting, ticket_prefix.size() + ticket.size(), 4);
  protocol::write_text(server, greeting.append(ticket_prefix) + ticket, deadline);

  const uint32_t answer = protocol::read_number(server, deadline);
  server.require_no_secret_wanted(answer);
  if (answer >= tvm_magic && answer <= tvm_wrong_key)
    throw UserError({.cause = "it is Apache TVM's device server, which cannot run Burnish's code",
                     .cure = "run 'burnish server' or 'burnish-runtime server' on the device"});
  if (answer != server_magic) throw Broken(Broken::Reason::garbled);
  const auto admission = static_cast<Admission>(
      protocol::read_length(server, static_cast<size_t>(Admission::expired), deadline));
  protocol::Payload none;
  const protocol::Reply reply =
      protocol::receive_reply(server, none, deadline_after(protocol::patience_seconds));
  if (!reply.trouble.empty())
    throw UserError({.cause = printable(reply.trouble), .cure = "see its log"});
  if (!reply.machine) throw Broken(Broken::Reason::garbled);
  return {admission, *reply.machine, reply.most_held_bytes.value_or(INT64_MAX)};
}

std::string receive_ticket(Channel& client) {
  const Deadline deadline = deadline_after(silence_seconds);
  if (protocol::read_number(client, deadline) != tvm_magic) throw Broken(Broken::Reason::garbled);
  const std::string key = protocol::read_text(
      client, protocol::read_length(client, longest_key_bytes, deadline), deadline);
  if (key.starts_with(ticket_prefix)) return key.substr(ticket_prefix.size());
  protocol::write_number(client, tvm_wrong_key, deadline);
  throw UserError({.cause = "it is Apache TVM's client, and this server runs only Burnish's code"});
}

void send_admission(Channel& client, Admission admission) {
  protocol::write_number(client, server_magic, no_deadline);
  protocol::write_number(client, static_cast<uint32_t>(admission), no_deadline);
}

Pulse::Pulse(Connection& peer)
    : peer_(peer), beating_([&peer] {
        // If this fails, so will whatever the session does next.
        peer.write(protocol::pulse, no_deadline);
        return pulse_seconds;
      }) {}

Pulse::~Pulse() { peer_.socket().close(); }

void Pulse::feel() {
  const auto is_overdue = [&] { return Deadline::clock::now() >= silent_at_; };
  // Even what has arrived already takes a moment to reach this thread.
  const bool was_overdue = is_overdue();
  while (peer_.has_news_by(deadline_after(is_overdue() ? 0.05 : 0))) {
    auto heard = protocol::pulse;
    protocol::require_done(peer_.read(heard, no_deadline));
    if (heard != protocol::pulse) throw Broken(Broken::Reason::garbled);
    note_life();
  }
  if (was_overdue && is_overdue()) throw Broken(Broken::Reason::timed_out);
}

}  // namespace burnish
