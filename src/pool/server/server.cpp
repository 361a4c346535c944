#include "pool/server/server.h"

#include <fmt/format.h>

#include <map>

#include "device/link.h"
#include "pool/server/registration.h"
#include "pool/server/uploads.h"
#include "support/error.h"

namespace burnish {
namespace {

using protocol::Reply;

constexpr int most_clients = 128;
constexpr double idle_session_seconds = 600;

// Passes a client's questions to a worker, and its replies back. The worker is timed here, where a
// candidate that hangs cannot be mistaken for a line that has.
class Relay {
 public:
  Relay(Connection& client, Uploads& uploads, int64_t most_bytes)
      : client_(client), uploads_(uploads), most_bytes_(most_bytes) {}

  void start(const std::vector<std::string>& command, const std::vector<GpuDescription>& gpus) {
    try {
      worker_ = link_to_worker(command, [this] { pulse_.feel(); });
    } catch (const UserError& error) {
      protocol::send(client_, Reply{.trouble = error.what()}, {});
      throw;
    }
    protocol::Machine machine = worker_->machine();
    machine.gpus = gpus;
    protocol::send(client_, Reply{.machine = machine, .most_held_bytes = most_bytes_}, {});
    pulse_.note_life();
  }

  int64_t uploaded_bytes() const { return uploaded_bytes_; }

  void pass_one() {
    const protocol::Question question =
        protocol::receive_question(client_, request_payload_, deadline_after(idle_session_seconds));
    pulse_.note_life();
    uploaded_bytes_ += std::ssize(request_payload_);
    reply_payload_.clear();
    Reply reply;
    try {
      const auto* allocate = std::get_if<protocol::Allocate>(&question.request);
      reply = allocate ? provide(*allocate, question) : pass(question, request_payload_);
    } catch (const Lost&) {
      throw;
    } catch (const UserError& error) {
      log_event(error.what());
      reply.trouble = error.what();
    }
    protocol::send(client_, reply, reply_payload_);
  }

 private:
  Reply ask(const protocol::Question& question, std::span<const std::byte> payload) {
    Reply reply = worker_->ask(question, payload, reply_payload_, no_deadline);
    if (reply.has_forgotten) sizes_.clear();
    return reply;
  }

  Reply pass(const protocol::Question& question, std::span<const std::byte> payload) {
    if (const auto* release = std::get_if<protocol::Release>(&question.request))
      sizes_.erase(release->blob);
    uploads_.overhear(question.request, payload);
    return ask(question, payload);
  }

  Reply provide(const protocol::Allocate& allocate, const protocol::Question& question) {
    reserve(allocate);
    const std::optional<std::span<const std::byte>> kept = uploads_.find(allocate);
    if (!kept) return pass(question, {});
    Reply reply = ask(question, {});
    protocol::for_each_part(std::ssize(*kept), [&](int64_t at, int64_t size) {
      if (!reply.failure && reply.trouble.empty())
        reply = ask({protocol::Write{allocate.blob, at}}, kept->subspan(at, size));
    });
    reply.is_filled = true;
    return reply;
  }

  void reserve(const protocol::Allocate& allocate) {
    sizes_.erase(allocate.blob);
    int64_t room_bytes = most_bytes_;
    for (const auto& [name, size_bytes] : sizes_) room_bytes -= size_bytes;
    if (allocate.size_bytes < 0 || allocate.size_bytes > room_bytes)
      throw UserError(
          {.cause = fmt::format("an upload of {} would take the session beyond its limit of {}",
                                format_bytes(allocate.size_bytes), format_bytes(most_bytes_)),
           .cure = "start the server with a larger --max-upload-mib"});
    sizes_[allocate.blob] = allocate.size_bytes;
  }

  Connection& client_;
  Uploads& uploads_;
  int64_t most_bytes_;
  Pulse pulse_{client_};
  std::unique_ptr<Link> worker_;
  std::map<std::string, int64_t> sizes_;  // Of the worker's blobs.
  protocol::Payload request_payload_;
  protocol::Payload reply_payload_;
  int64_t uploaded_bytes_ = 0;
};

class Server {
 public:
  Server(const ServerOptions& options, protocol::Machine machine, const Daemon& daemon)
      : options_(options),
        machine_(std::move(machine)),
        door_(options.key),
        uploads_(options.cache_bytes) {
    if (!options.tracker) return;
    Endpoint address = daemon.address();
    if (is_wildcard(address.host) || !options.public_host.empty())
      address.host = options.public_host;
    registration_.emplace(*options.tracker, daemon.secret(),
                          tracker::Server{options.key, address, machine_}, door_);
  }

  void attend(Connection& client, const std::function<void()>& welcome) {
    const Admission admission = door_.enter(receive_ticket(client));
    if (admission != Admission::admitted) {
      send_admission(client, admission);
      return protocol::send(client, Reply{.machine = machine_}, {});
    }
    welcome();
    if (registration_) registration_->wake();
    const std::string name = "the session of " + to_string(client.socket().peer());
    log_event(name + " has begun");
    const std::string ending = hold_session(client);
    door_.leave();
    if (registration_) registration_->wake();
    log_event(fmt::format("{} has ended{}", name, ending));
  }

 private:
  std::string hold_session(Connection& client) {
    std::optional<Relay> relay;
    try {
      send_admission(client, Admission::admitted);
      relay.emplace(client, uploads_, options_.most_upload_bytes)
          .start(options_.worker, machine_.gpus);
      for (;;) relay->pass_one();
    } catch (const std::exception& error) {
      return fmt::format(", after uploading {}: {}",
                         format_bytes(relay ? relay->uploaded_bytes() : 0), error.what());
    }
  }

  const ServerOptions& options_;
  protocol::Machine machine_;
  Door door_;
  Uploads uploads_;  // Only the client that is through the door uses them.
  std::optional<Registration> registration_;
};

// A host that cannot be looked up now may be there later, and is surely elsewhere.
bool is_this_machine(const std::string& host) {
  try {
    return is_wildcard(host) || is_loopback(resolve_host(host));
  } catch (const UserError&) {
    return false;
  }
}

}  // namespace

void run_server(const ServerOptions& options) {
  if (options.tracker && options.public_host.empty() &&
      is_loopback(resolve_host(options.daemon.host)) && !is_this_machine(options.tracker->host))
    throw UserError(
        {.where = "--tracker " + to_string(*options.tracker),
         .cause = "its clients could not reach a server that listens on loopback",
         .cure = "add --host 0.0.0.0 and --secret-file, or give the tracker's loopback address"});
  const protocol::Machine machine =
      link_to_worker(options.worker, {}, /*lists_gpus=*/true)->machine();
  const Daemon daemon(options.daemon, server_ports);
  log_event("this device is " + to_string(machine));
  Server server(options, machine, daemon);
  daemon.serve(most_clients, std::bind_front(&Server::attend, &server));
}

}  // namespace burnish
