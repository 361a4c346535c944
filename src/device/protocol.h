// What a client and a worker say to each other, over any stream of bytes.
//
// The client asks and the worker answers, one request at a time. A message is two lengths of four
// bytes, least significant first; then that much JSON; then that much raw payload. The worker's
// only state is its named blobs, and a client can make each of those again. So a worker may be
// replaced at any moment, and whatever kills one is the fault of the one module that it was asked
// to call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "device/failure.h"
#include "support/channel.h"
#include "support/cpu.h"

namespace burnish::protocol {

inline constexpr int64_t version = 1;

// Of a message's JSON, and of its payload. Longer blobs go in pieces.
inline constexpr int64_t longest_part_bytes = int64_t{1} << 20;

// The first request. It and its reply's `version` are the same in every version.
struct Hello {
  int64_t version;
};

// Makes a blob of zeros, in place of any of that name.
struct Allocate {
  std::string blob;
  int64_t size_bytes;
};

// Copies the payload into a blob.
struct Write {
  std::string blob;
  int64_t offset_bytes;
};

struct Release {
  std::string blob;
};

// A module, called at its symbols' typical values. It needs no abi::Caller.
struct Call {
  std::string library;  // A blob, as the weights and inputs are.
  std::string module;
  std::string weights;
  std::vector<std::string> inputs;
  int threads;
};

// Makes the call once, and keeps its outputs for Read.
struct Run {
  Call call;
};

struct Read {
  int64_t output;
  int64_t offset_bytes;
  int64_t size_bytes;
};

// Makes the call once, and compares its outputs with these blobs, which Run and Read gave.
struct Check {
  Call call;
  std::vector<std::string> expected;
};

// Takes one sample: the median of at least `number` calls, which last at least `least_ms`.
struct Sampling {
  int64_t number = 1;
  double least_ms = 0;
  // The weights of the whole model, which pass through the caches between two calls of one kernel.
  int64_t model_weights_bytes = 0;
};

struct Sample {
  double ms = 0;
  // Calls in which a thread lost its core are left out. If that is all of them, this is the
  // fastest.
  bool is_disturbed = false;
};

struct Time {
  Call call;
  Sampling sampling;
};

using Request = std::variant<Hello, Allocate, Write, Release, Run, Read, Check, Time>;

struct Machine {
  int64_t version = 0;
  HostCpu cpu;
  int cores = 0;
};

struct Reply {
  std::optional<Failure> failure;
  std::string trouble;  // With the machine, such as a full disk. It is no module's fault.
  std::optional<Machine> machine;     // To Hello.
  std::vector<int64_t> output_bytes;  // To Run.
  Sample sample;                      // To Time.
};

// The stream is of no more use.
struct Broken : std::exception {
  enum class Reason : uint8_t { closed, timed_out, garbled };
  explicit Broken(Reason why) : reason(why) {}

  Reason reason;
};

using Payload = std::vector<std::byte>;

// These throw Broken.
void require_done(Channel::Result result);
void send(Channel& channel, const Request& request, std::span<const std::byte> payload,
          Deadline deadline);
void send(Channel& channel, const Reply& reply, std::span<const std::byte> payload);
Request receive_request(Channel& channel, Payload& payload);
Reply receive_reply(Channel& channel, Payload& payload, Deadline deadline);

}  // namespace burnish::protocol
