#include "device/device.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/hash.h"
#include "support/text.h"

namespace burnish {
namespace {

using protocol::Broken;
using protocol::longest_part_bytes;

// For the requests that call no module, which only a very sick machine is slow to answer.
constexpr double patience_seconds = 60;

// An emulator or a remote shell ends a moment after its worker, and with the worker's status.
Deadline time_to_end(const Broken& broken) {
  return deadline_after(broken.reason == Broken::Reason::closed ? 2 : 0);
}

}  // namespace

Blob Blob::of(const Tensor& tensor) {
  return {hash_hex(tensor.bytes()), std::ssize(tensor.bytes()), {{0, [tensor] { return tensor; }}}};
}

Blob Blob::of(std::span<const std::byte> bytes) {
  const Tensor copy(DType::u8, {int64_t{std::ssize(bytes)}});
  std::ranges::copy(bytes, copy.bytes().begin());
  return of(copy);
}

Device::Device(DeviceOptions options) : options_(std::move(options)) { start_worker(); }

void Device::start_worker() {
  const auto refusal = [&](std::string cause) {
    return UserError({.where = printable(options_.command.at(0)),
                      .cause = std::move(cause),
                      .cure = "check the installation with 'burnish doctor'"});
  };
  Channel& channel = worker_.emplace(options_.command).channel();
  try {
    const Deadline deadline = deadline_after(patience_seconds);
    protocol::send(channel, protocol::Hello{protocol::version}, {}, deadline);
    machine_ =
        protocol::receive_reply(channel, received_, deadline).machine.value_or(protocol::Machine());
  } catch (const Broken& broken) {
    throw refusal(
        fmt::format("the worker did not answer ({})", to_string(stop_worker(time_to_end(broken)))));
  }
  if (machine_.version != protocol::version)
    throw refusal(fmt::format("the worker speaks version {} of the protocol, and not {}",
                              machine_.version, protocol::version));
}

ExitStatus Device::stop_worker(Deadline deadline) {
  const ExitStatus status = worker_->stop(deadline);
  worker_.reset();
  held_.clear();
  return status;
}

protocol::Reply Device::ask(const protocol::Request& request, double timeout_seconds,
                            std::span<const std::byte> payload) {
  if (Deadline::clock::now() >= options_.deadline) throw OutOfTime();
  const Deadline deadline = std::min(deadline_after(timeout_seconds), options_.deadline);
  protocol::Reply reply;
  try {
    protocol::send(worker_->channel(), request, payload, deadline);
    reply = protocol::receive_reply(worker_->channel(), received_, deadline);
  } catch (const Broken& broken) {
    const ExitStatus status = stop_worker(time_to_end(broken));
    if (broken.reason == Broken::Reason::closed && status.was_killed())
      throw Failure(Cause::memory,
                    "the worker was killed, as the system does when memory runs out");
    if (broken.reason == Broken::Reason::closed) throw Failure(Cause::crash, to_string(status));
    if (broken.reason == Broken::Reason::garbled)
      throw Failure(Cause::crash, "the worker's answer made no sense");
    if (deadline == options_.deadline) throw OutOfTime();
    throw Failure(Cause::timeout, fmt::format("no answer in {:.3g} s", timeout_seconds));
  }
  if (!reply.trouble.empty()) throw UserError({.where = "the worker", .cause = reply.trouble});
  if (!reply.failure) return reply;
  // Code that writes wrong values may have written over the blobs too.
  if (reply.failure->cause() == Cause::wrong_values) stop_worker();
  throw Failure(*reply.failure);
}

void Device::widen(int64_t capacity_bytes) {
  options_.capacity_bytes = std::max(options_.capacity_bytes, capacity_bytes);
}

void Device::make_room(int64_t size_bytes) {
  for (const auto& [name, held] : held_) size_bytes += held.size_bytes;
  while (size_bytes > options_.capacity_bytes && !held_.empty()) {
    const auto oldest = std::ranges::min_element(
        held_, {}, [](const auto& entry) { return entry.second.last_job; });
    if (oldest->second.last_job == jobs_) return;
    ask(protocol::Release{oldest->first}, patience_seconds);
    size_bytes -= oldest->second.size_bytes;
    held_.erase(oldest);
  }
}

const std::string& Device::hold(const Blob& blob) {
  if (!held_.contains(blob.name)) {
    make_room(blob.size_bytes);
    ask(protocol::Allocate{blob.name, blob.size_bytes}, patience_seconds);
    for (const Blob::Piece& piece : blob.pieces) {
      const Tensor tensor = piece.make();
      const std::span bytes = tensor.bytes();
      for (int64_t at = 0; at < std::ssize(bytes); at += longest_part_bytes)
        ask(protocol::Write{blob.name, piece.offset_bytes + at}, patience_seconds,
            bytes.subspan(at, std::min<int64_t>(longest_part_bytes, std::ssize(bytes) - at)));
    }
  }
  held_[blob.name] = {blob.size_bytes, jobs_};
  return blob.name;
}

protocol::Call Device::prepare(const Job& job) {
  if (!worker_) start_worker();
  ++jobs_;
  protocol::Call call{hold(job.library), job.module, hold(job.weights), {}, job.threads};
  for (const Blob& input : job.inputs) call.inputs.push_back(hold(input));
  return call;
}

std::vector<Blob> Device::run(const Job& job, double timeout_seconds) {
  const std::vector<int64_t> sizes = ask(protocol::Run{prepare(job)}, timeout_seconds).output_bytes;
  std::vector<Blob> outputs;
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    const Tensor output(DType::u8, {sizes[i]});
    for (int64_t at = 0; at < sizes[i]; at += longest_part_bytes) {
      const int64_t size = std::min(longest_part_bytes, sizes[i] - at);
      ask(protocol::Read{i, at, size}, patience_seconds);
      if (std::ssize(received_) != size) throw Failure(Cause::crash, "an output came back garbled");
      std::ranges::copy(received_, output.bytes().begin() + at);
    }
    outputs.push_back(Blob::of(output));
  }
  return outputs;
}

void Device::check(const Job& job, std::span<const Blob> expected, double timeout_seconds) {
  protocol::Check request{prepare(job)};
  for (const Blob& output : expected) request.expected.push_back(hold(output));
  ask(request, timeout_seconds);
}

protocol::Sample Device::sample(const Job& job, const protocol::Sampling& sampling,
                                double timeout_seconds) {
  return ask(protocol::Time{prepare(job), sampling}, timeout_seconds + sampling.least_ms / 1000)
      .sample;
}

}  // namespace burnish
