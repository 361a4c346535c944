// The request is two messages, the target and the bitcode. The reply is two as well: the object
// file, and what went wrong. Both ends are one program on one machine.
#include "tune/emitter.h"

#include <fmt/format.h>

#include "codegen/library.h"
#include "device/failure.h"
#include "device/framing.h"
#include "support/process.h"

namespace burnish {
namespace {

using protocol::Broken;
using protocol::require_done;

void send(Channel& channel, std::string_view text, Deadline deadline = no_deadline) {
  const size_t length = text.size();
  require_done(channel.write(std::as_bytes(std::span(&length, 1)), deadline));
  require_done(channel.write(std::as_bytes(std::span(text)), deadline));
}

std::string receive(Channel& channel, Deadline deadline = no_deadline) {
  size_t length = 0;
  require_done(channel.read(std::as_writable_bytes(std::span(&length, 1)), deadline));
  std::string text(length, '\0');
  require_done(channel.read(std::as_writable_bytes(std::span(text)), deadline));
  return text;
}

}  // namespace

std::string emit_apart(const std::vector<std::string>& command, const Target& target,
                       std::string_view bitcode, double timeout_seconds) {
  const std::vector<std::string> own{to_text(own_executable()), "emitter"};
  Child child(command.empty() ? own : command);
  const Deadline deadline = deadline_after(timeout_seconds);
  try {
    send(child.channel(), to_string(target), deadline);
    send(child.channel(), bitcode, deadline);
    std::string object = receive(child.channel(), deadline);
    if (object.empty()) throw Failure(Cause::build, receive(child.channel(), deadline));
    return object;
  } catch (const Broken& broken) {
    throw Failure(Cause::build,
                  broken.reason == Broken::Reason::timed_out
                      ? fmt::format("the compiler took over {:.3g} s", timeout_seconds)
                      : "the compiler ended with " + to_string(child.stop()));
  }
}

int run_emitter() {
  const std::unique_ptr<Channel> parent = become_child();
  Channel& channel = *parent;
  try {
    const std::string target = receive(channel), bitcode = receive(channel);
    std::string object, problem;
    try {
      object = emit_object(Target::parse(target), bitcode);
    } catch (const std::exception& error) {
      problem = error.what();
    }
    send(channel, object);
    send(channel, problem);
    return 0;
  } catch (const Broken&) {
    return 1;
  }
}

}  // namespace burnish
