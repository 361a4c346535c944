// What a client and a worker say to each other, over any stream of bytes.
//
// The client asks and the worker answers, one request at a time. A message is two lengths of four
// bytes, least significant first; then that much JSON; then that much raw payload. The worker's
// only state is its named blobs, and a client can make each of those again. So a worker may be
// replaced at any moment, and whatever kills one is the fault of the one module that it was asked
// to call. A server passes the same messages on. There, one with no JSON and no payload is a pulse,
// which shows that its sender lives and gets no answer.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "device/failure.h"
#include "device/framing.h"
#include "device/machine.h"
#include "device/perform.h"

namespace burnish::protocol {

// Of a message's JSON, and of its payload. Longer blobs go in pieces.
inline constexpr int64_t longest_part_bytes = int64_t{1} << 20;

// Calls `work` with the offset and size of each.
template <class Work>
void for_each_part(int64_t size_bytes, const Work& work) {
  for (int64_t at = 0; at < size_bytes; at += longest_part_bytes)
    work(at, std::min(longest_part_bytes, size_bytes - at));
}

inline constexpr std::array<std::byte, 8> pulse{};

// For the requests that call no module, which only a very sick machine is slow to answer.
inline constexpr double patience_seconds = 60;
inline constexpr double longest_timeout_seconds = 1e9;

// The first request. It and its reply's `version` are the same in every version.
struct Hello {
  int64_t version = 0;
  bool lists_gpus = false;  // That starts their drivers, which takes a while.
};

// Makes a blob of zeros, in place of any of that name.
struct Allocate {
  std::string blob;
  int64_t size_bytes;
  bool is_named_by_content = false;  // Then a server may keep it from session to session.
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
  bool rounds = false;  // As find_difference() takes it.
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
  Timeline timeline;  // If a simulator ran one kernel. Its time is then exact.
};

struct Time {
  Call call;
  Sampling sampling;
};

// Runs a whole model, and keeps its outputs for Read.
struct Perform {
  std::string name;  // For messages.
  std::string library;
  std::string params;  // An empty blob, if the weights are in the library.
  std::string inputs;  // An .npz file, or an empty blob.
  RunSettings settings;
};

using Request = std::variant<Hello, Allocate, Write, Release, Run, Read, Check, Time, Perform>;

struct Question {
  Request request;
  double timeout_seconds = patience_seconds;  // Whoever started the worker enforces it.
};

struct Reply {
  std::optional<Failure> failure;
  bool has_forgotten = false;  // The worker has gone, and its blobs with it.
  std::vector<std::string> notices;
  std::string trouble;  // With the machine, such as a full disk. It is no module's fault.
  std::optional<Machine> machine;          // To Hello.
  std::optional<int64_t> most_held_bytes;  // In a server's welcome: its limit on all the blobs.
  bool is_filled = false;                  // To Allocate: a server had the blob already.
  std::vector<int64_t> output_bytes;       // To Run and Perform.
  Sample sample;                           // To Time.
};

using Payload = std::vector<std::byte>;

// These throw Broken.
void send(Channel& channel, const Question& question, std::span<const std::byte> payload,
          Deadline deadline);
void send(Channel& channel, const Reply& reply, std::span<const std::byte> payload);
Question receive_question(Channel& channel, Payload& payload, Deadline deadline);
Reply receive_reply(Channel& channel, Payload& payload, Deadline deadline);

// Perform's last output is all of its result but the tensors' elements, which are the others.
std::string describe(const RunResult& result);
RunResult assemble_result(std::span<const Tensor> outputs);

}  // namespace burnish::protocol
