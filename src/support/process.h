// Other programs. They are spawned, never forked, and no shell sees their arguments.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/file.h"

namespace burnish {

struct ExitStatus {
  int code = 0;
  int signal = 0;  // What killed the program, if anything did.

  bool ok() const { return code == 0 && signal == 0; }
  bool was_killed() const;  // From outside, and by no fault in its own code.
};

// "exit status 1", "signal 11 (Segmentation fault)".
std::string to_string(const ExitStatus& status);

struct ProgramResult {
  ExitStatus status;
  std::string output;  // Standard output and standard error, together.
};

// Runs `command` to its end. A program that cannot be started is a UserError.
ProgramResult run_program(const std::vector<std::string>& command);

// Searches PATH.
std::optional<Path> find_program(std::string_view name);

Path own_executable();

// Asks the system to end this process before any other, should memory run out.
void become_expendable();

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline no_deadline = Deadline::max();

// A pair of pipes between a parent and its child.
class Channel {
 public:
  enum class Result : uint8_t { done, closed, timed_out };

  // In a Child: takes over standard input and output, and sends stray prints to standard error.
  // From then on this process dies with its parent, even if it is stuck.
  static Channel to_parent();

  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // `done` means that all the bytes went or came.
  Result write(std::span<const std::byte> bytes, Deadline deadline = no_deadline);
  Result read(std::span<std::byte> bytes, Deadline deadline = no_deadline);

 private:
  friend class Child;
  Channel(int input, int output) : input_(input), output_(output) {}

  int input_;
  int output_;
};

// A running program whose standard input and output are ours. It shares our standard error.
// Ctrl-C at the terminal does not reach it; it is killed when we are interrupted.
class Child {
 public:
  explicit Child(const std::vector<std::string>& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();  // Stops it.

  Channel& channel() { return channel_; }

  // Kills the program and all it started, unless it has ended, and says how it ended.
  ExitStatus stop();

 private:
  Channel channel_;
  int64_t id_;
  std::optional<ExitStatus> status_;
};

}  // namespace burnish
