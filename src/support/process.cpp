#include "support/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "support/error.h"
#include "support/interrupt.h"
#include "support/posix.h"
#include "support/text.h"

namespace burnish {
namespace {

using posix::Descriptor;

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0)
    throw UserError({.cause = fmt::format("cannot make a pipe ({})", posix::reason()),
                     .cure = "raise the limit on open files"});
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// The child leads a new process group, with these three as its standard streams.
int64_t spawn(const std::vector<std::string>& command, std::array<int, 3> streams) {
  ensure(!command.empty(), "a command names a program");
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  return enlist_child([&] {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < std::ssize(streams); ++stream)
      posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);

    // Outside the terminal's group, a write to the terminal may raise SIGTTOU unless it is blocked.
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTTOU);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

    pid_t id = 0;
    const int error =
        ::posix_spawnp(&id, arguments[0], &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
      throw UserError({.where = printable(command[0]),
                       .cause = fmt::format("cannot start it ({})", posix::reason(error)),
                       .cure = "check that it is installed"});
    return int64_t{id};
  });
}

ExitStatus wait_for(int64_t child) {
  // The child keeps its number until it is reaped, so it is discharged in between.
  siginfo_t ended{};
  posix::retry([&] { return ::waitid(P_PID, child, &ended, WEXITED | WNOWAIT); });
  discharge_child(child);
  posix::retry([&] { return ::waitpid(static_cast<pid_t>(child), nullptr, 0); });
  if (ended.si_code == CLD_EXITED) return {.code = ended.si_status};
  return {.signal = ended.si_status};
}

bool ready_before(Deadline deadline, int descriptor, short event) {
  using std::chrono::milliseconds;
  constexpr milliseconds longest_poll = std::chrono::hours(1);
  for (;;) {
    const auto left = std::chrono::ceil<milliseconds>(deadline - Deadline::clock::now());
    const milliseconds wait = std::clamp(left, milliseconds::zero(), longest_poll);
    pollfd request{.fd = descriptor, .events = event};
    if (::poll(&request, 1, static_cast<int>(wait.count())) > 0) return true;
    if (wait == milliseconds::zero()) return false;
  }
}

// A write to a closed pipe raises SIGPIPE, whose handling belongs to the program that we are in.
ssize_t write_without_signal(int descriptor, std::span<const std::byte> bytes) {
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
  const int error = errno;
  const timespec at_once{};
  ::sigtimedwait(&broken_pipe, nullptr, &at_once);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = error;
  return count;
}

template <class Byte, class Move>
Channel::Result transfer(std::span<Byte> bytes, int descriptor, short event, Deadline deadline,
                         Move move_some) {
  while (!bytes.empty()) {
    if (!ready_before(deadline, descriptor, event)) return Channel::Result::timed_out;
    const ssize_t count = move_some(descriptor, bytes);
    if (count > 0) {
      bytes = bytes.subspan(count);
    } else if (count == 0 || (errno != EINTR && errno != EAGAIN)) {
      yield_to_interrupt();
      return Channel::Result::closed;
    }
  }
  return Channel::Result::done;
}

}  // namespace

bool ExitStatus::was_killed() const { return signal == SIGKILL; }

std::string to_string(const ExitStatus& status) {
  if (status.signal == 0) return fmt::format("exit status {}", status.code);
  return fmt::format("signal {} ({})", status.signal, ::strsignal(status.signal));
}

ProgramResult run_program(const std::vector<std::string>& command) {
  Pipe output = make_pipe();
  const Descriptor empty_input(make_pipe().reader.release());
  const int64_t child = [&, writer = std::move(output.writer)] {
    return spawn(command, {empty_input.get(), writer.get(), writer.get()});
  }();

  ProgramResult result;
  std::array<char, 4096> buffer{};
  const auto read_some = [&] { return ::read(output.reader.get(), buffer.data(), buffer.size()); };
  for (ssize_t count = 0; (count = posix::retry(read_some)) > 0;)
    result.output.append(buffer.data(), count);
  result.status = wait_for(child);
  return result;
}

std::optional<Path> find_program(std::string_view name) {
  const char* folders = std::getenv("PATH");
  for (const std::string& folder : split(folders != nullptr ? folders : "/usr/bin:/bin", ":")) {
    Path path = Path(folder) / name;
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0)
      return path;
  }
  return std::nullopt;
}

Path own_executable() {
  // The link still leads to us after an upgrade has removed or replaced our file.
  const Path link = fmt::format("/proc/{}/exe", ::getpid());
  std::error_code error;
  const Path path = std::filesystem::canonical(link, error);
  return error ? link : path;
}

void become_expendable() {
  constexpr std::string_view most = "1000";
  const Descriptor score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  if (score) posix::retry([&] { return ::write(score.get(), most.data(), most.size()); });
}

Channel Channel::to_parent() {
  const int input = ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const int output = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const int watched = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  // A pipe reports an error once its reader has gone. Unlike PR_SET_PDEATHSIG this is portable, has
  // no race at the start, and does not fire when only the thread that spawned us ends.
  std::thread([watched] {
    pollfd request{.fd = watched};
    posix::retry([&] { return ::poll(&request, 1, -1); });
    ::_exit(1);
  }).detach();
  return {input, output};
}

Channel::~Channel() {
  if (input_ >= 0) ::close(input_);
  if (output_ >= 0) ::close(output_);
}

Channel::Result Channel::write(std::span<const std::byte> bytes, Deadline deadline) {
  return transfer(bytes, output_, POLLOUT, deadline, write_without_signal);
}

Channel::Result Channel::read(std::span<std::byte> bytes, Deadline deadline) {
  return transfer(bytes, input_, POLLIN, deadline, [](int descriptor, std::span<std::byte> rest) {
    return ::read(descriptor, rest.data(), rest.size());
  });
}

Child::Child(const std::vector<std::string>& command) : channel_(-1, -1) {
  Pipe down = make_pipe();
  Pipe up = make_pipe();
  id_ = spawn(command, {down.reader.get(), up.writer.get(), STDERR_FILENO});
  ::fcntl(down.writer.get(), F_SETFL, O_NONBLOCK);  // Or a long write would outlast its deadline.
  channel_.input_ = up.reader.release();
  channel_.output_ = down.writer.release();
}

Child::~Child() { stop(); }

ExitStatus Child::stop() {
  if (!status_) {
    ::kill(static_cast<pid_t>(-id_), SIGKILL);
    status_ = wait_for(id_);
  }
  return *status_;
}

}  // namespace burnish
