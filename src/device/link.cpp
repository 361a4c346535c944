#include "device/link.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/process.h"
#include "support/text.h"

namespace burnish {
namespace {

using protocol::Broken;

// An emulator or a remote shell ends a moment after its worker, and with the worker's status.
Deadline time_to_end(const Broken& broken) {
  return deadline_after(broken.reason == Broken::Reason::closed ? 2 : 0);
}

// Waits for an answer to begin in short ticks, and counts those and not the clock. So time in which
// this process or its whole machine stood still is not held against a candidate.
class Awaited : public Channel {
 public:
  Awaited(Channel& worker, double seconds, const std::function<void()>& watch)
      : worker_(worker), seconds_left_(seconds), watch_(watch) {}

  Result write(std::span<const std::byte> bytes, Deadline deadline) override {
    return worker_.write(bytes, within_patience(deadline));
  }

  Result read(std::span<std::byte> bytes, Deadline deadline) override {
    constexpr double tick_seconds = 0.5;
    for (; !has_begun_; seconds_left_ -= tick_seconds) {
      const Deadline tick = deadline_after(std::min(tick_seconds, seconds_left_));
      const Result result = worker_.read(bytes.first(1), std::min(tick, deadline));
      has_begun_ = result == Result::done;
      if (has_begun_)
        bytes = bytes.subspan(1);
      else if (result == Result::closed || seconds_left_ <= tick_seconds || deadline <= tick)
        return result;
      else if (watch_)
        watch_();
    }
    return worker_.read(bytes, within_patience(deadline));
  }

 private:
  static Deadline within_patience(Deadline deadline) {
    return std::min(deadline, deadline_after(protocol::patience_seconds));
  }

  Channel& worker_;
  double seconds_left_;
  const std::function<void()>& watch_;
  bool has_begun_ = false;
};

class WorkerLink : public Link {
 public:
  WorkerLink(std::vector<std::string> command, std::function<void()> watch, bool lists_gpus)
      : command_(std::move(command)), watch_(std::move(watch)) {
    machine_ = start(lists_gpus);
  }

  const std::string& name() const override { return name_; }
  const protocol::Machine& machine() const override { return machine_; }

  protocol::Reply ask(const protocol::Question& question, std::span<const std::byte> payload,
                      protocol::Payload& received, Deadline deadline) override {
    if (!worker_) start(/*lists_gpus=*/false);
    protocol::Reply reply;
    try {
      reply = exchange(question, payload, received, deadline);
      // Code that writes wrong values may have written over the blobs too, and a GPU that has
      // failed serves that process no more.
      if (reply.failure &&
          (reply.failure->cause() == Cause::wrong_values || reply.failure->cause() == Cause::crash))
        stop();
    } catch (const Broken& broken) {
      const ExitStatus status = stop(time_to_end(broken));
      if (broken.reason == Broken::Reason::timed_out && Deadline::clock::now() >= deadline)
        throw OutOfTime();
      reply.failure = explain(broken, status, question.timeout_seconds);
      received.clear();
    }
    reply.has_forgotten = !worker_;
    return reply;
  }

 private:
  protocol::Reply exchange(const protocol::Question& question, std::span<const std::byte> payload,
                           protocol::Payload& received, Deadline deadline) {
    // What the watch has lost is not the worker.
    const std::function<void()> watch = [&] {
      try {
        if (watch_) watch_();
      } catch (const Broken& broken) {
        throw Lost({.cause = broken.what()});
      }
    };
    Awaited channel(worker_->channel(), question.timeout_seconds, watch);
    protocol::send(channel, question, payload, deadline);
    return protocol::receive_reply(channel, received, deadline);
  }

  static Failure explain(const Broken& broken, const ExitStatus& status, double timeout_seconds) {
    if (broken.reason == Broken::Reason::timed_out)
      return {Cause::timeout, fmt::format("no answer in {:.3g} s", timeout_seconds)};
    if (broken.reason == Broken::Reason::garbled)
      return {Cause::crash, "the worker's answer made no sense"};
    if (status.was_killed())
      return {Cause::memory, "the worker was killed, as the system does when memory runs out"};
    return {Cause::crash, to_string(status)};
  }

  protocol::Machine start(bool lists_gpus) {
    protocol::Machine machine;
    const std::string program = printable(command_.at(0));
    worker_.emplace(command_);
    try {
      protocol::Payload none;
      machine = exchange({protocol::Hello{protocol::version, lists_gpus}}, {}, none, no_deadline)
                    .machine.value_or(protocol::Machine());
    } catch (const Broken& broken) {
      throw UserError(
          {.where = program,
           .cause =
               fmt::format("the worker did not answer ({})", to_string(stop(time_to_end(broken)))),
           .cure = "check that it runs here; under an emulator, give its command with --worker"});
    }
    try {
      protocol::require_our_version(machine);
    } catch (const UserError& error) {
      stop();
      throw error.within(program);
    }
    return machine;
  }

  ExitStatus stop(Deadline deadline = {}) {
    const ExitStatus status = worker_->stop(deadline);
    worker_.reset();
    return status;
  }

  std::string name_ = "the worker";
  std::vector<std::string> command_;
  std::function<void()> watch_;
  std::optional<Child> worker_;
  protocol::Machine machine_;
};

}  // namespace

std::unique_ptr<Link> link_to_worker(std::vector<std::string> command, std::function<void()> watch,
                                     bool lists_gpus) {
  if (command.empty()) command = {to_text(own_executable()), "worker"};
  return std::make_unique<WorkerLink>(std::move(command), std::move(watch), lists_gpus);
}

}  // namespace burnish
