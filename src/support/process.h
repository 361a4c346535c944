// Other programs. They are spawned, never forked, and no shell sees their arguments.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/channel.h"
#include "support/path.h"

namespace burnish {

struct ExitStatus {
  int code = 0;
  int signal = 0;  // What killed the program, if anything did. On Windows, an exception's code.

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

// Searches `first`, and then PATH. The name has no ".exe".
std::optional<Path> find_program(std::string_view name, const Path& first = {});

Path own_executable();

// A running program whose standard input and output are ours. It shares our standard error.
// Ctrl-C at the terminal does not reach it; it is killed when we are interrupted.
class Child {
 public:
  explicit Child(const std::vector<std::string>& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();  // Stops it.

  Channel& channel();

  // Says how the program ended. If it has not by the deadline, it is killed. Either way, so is all
  // that it started.
  ExitStatus stop(Deadline deadline = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
  std::optional<ExitStatus> status_;
};

// In a Child: takes over standard input and output, and sends stray prints to standard error. From
// then on this process dies with its parent even if it is stuck, dies quietly if it crashes, and is
// the first to go should memory run out.
std::unique_ptr<Channel> become_child();

}  // namespace burnish
