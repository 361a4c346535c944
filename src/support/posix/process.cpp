#include "support/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "support/cleanup.h"
#include "support/error.h"
#include "support/host.h"
#include "support/posix/descriptor.h"

#if defined(__APPLE__)
#include <crt_externs.h>
#include <mach-o/dyld.h>
#include <sys/event.h>
#define environ (*_NSGetEnviron())
#endif

namespace burnish {
namespace {

using posix::Descriptor;

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
#if defined(__APPLE__)
  const int result = ::pipe(ends.data());  // spawn() lets no stray descriptor through.
  if (result == 0) ::fcntl(ends[1], F_SETNOSIGPIPE, 1);
#else
  const int result = ::pipe2(ends.data(), O_CLOEXEC);
#endif
  if (result != 0)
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
#if defined(__GLIBC__)
    // Or it would hold a server's sockets open.
    posix_spawn_file_actions_addclosefrom_np(&actions, std::ssize(streams));
#endif

    // Outside the terminal's group, a write to the terminal may raise SIGTTOU unless it is blocked.
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTTOU);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    int16_t flags = POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK;
#if defined(__APPLE__)
    flags |= POSIX_SPAWN_CLOEXEC_DEFAULT;
#endif
    posix_spawnattr_setflags(&attributes, flags);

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

bool has_ended(int64_t child) {
  siginfo_t ended{};
  return ::waitid(P_PID, child, &ended, WEXITED | WNOWAIT | WNOHANG) != 0 || ended.si_pid != 0;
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
  for (;;) {
    poll_host();
    const auto wait_ms = static_cast<int>(wait_until(next_poll(deadline)).count());
    pollfd request{.fd = descriptor, .events = event};
    if (::poll(&request, 1, wait_ms) > 0) return true;
    if (wait_ms == 0 && Deadline::clock::now() >= deadline) return false;
  }
}

// A write to a closed pipe raises SIGPIPE, whose handling belongs to the program that we are in.
ssize_t write_without_signal(int descriptor, std::span<const std::byte> bytes) {
#if defined(__APPLE__)
  return ::write(descriptor, bytes.data(), bytes.size());  // The pipe itself is set not to.
#else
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
#endif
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
      yield_to_cleanup();
      return Channel::Result::closed;
    }
  }
  return Channel::Result::done;
}

class PipeChannel : public Channel {
 public:
  PipeChannel(Descriptor input, Descriptor output)
      : input_(std::move(input)), output_(std::move(output)) {}

  Result write(std::span<const std::byte> bytes, Deadline deadline) override {
    return transfer(bytes, output_.get(), POLLOUT, deadline, write_without_signal);
  }

  Result read(std::span<std::byte> bytes, Deadline deadline) override {
    return transfer(bytes, input_.get(), POLLIN, deadline, [](int from, std::span<std::byte> rest) {
      return ::read(from, rest.data(), rest.size());
    });
  }

 private:
  Descriptor input_;
  Descriptor output_;
};

void wait_for_parent_to_go([[maybe_unused]] int output) {
#if defined(__APPLE__)
  struct kevent event{};
  EV_SET(&event, ::getppid(), EVFILT_PROC, EV_ADD, NOTE_EXIT, 0, nullptr);
  const Descriptor queue(::kqueue());
  if (::getppid() != 1)
    posix::retry([&] { return ::kevent(queue.get(), &event, 1, &event, 1, nullptr); });
#else
  // A pipe reports an error once its reader has gone. Unlike PR_SET_PDEATHSIG this has no race at
  // the start, and does not fire when only the thread that spawned us ends.
  pollfd request{.fd = output};
  posix::retry([&] { return ::poll(&request, 1, -1); });
#endif
}

// Where the system lets a process volunteer.
void be_first_to_go() {
  constexpr std::string_view most = "1000";
  const Descriptor score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  if (score) posix::retry([&] { return ::write(score.get(), most.data(), most.size()); });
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

  std::string text = posix::read_to_end(output.reader);
  return {wait_for(child), std::move(text)};
}

std::optional<Path> find_program(std::string_view name, const Path& first) {
  const char* usual = std::getenv("PATH");
  const std::string folders = first.string() + ":" + (usual != nullptr ? usual : "/usr/bin:/bin");
  for (const std::string& folder : split(folders, ":")) {
    Path path = Path(folder) / name;
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0)
      return path;
  }
  return std::nullopt;
}

Path own_executable() {
  if (!assigned_executable().empty()) return assigned_executable();
#if defined(__APPLE__)
  std::array<char, PATH_MAX> link{};
  uint32_t size = link.size();
  ::_NSGetExecutablePath(link.data(), &size);
#else
  // The link still leads to us after an upgrade has removed or replaced our file.
  const std::string link = fmt::format("/proc/{}/exe", ::getpid());
#endif
  std::error_code error;
  const Path path = std::filesystem::canonical(link.data(), error);
  return error ? Path(link.data()) : path;
}

struct Child::State {
  int64_t id;
  PipeChannel channel;
};

Child::Child(const std::vector<std::string>& command) {
  Pipe down = make_pipe();
  Pipe up = make_pipe();
  ::fcntl(down.writer.get(), F_SETFL, O_NONBLOCK);  // Or a long write would outlast its deadline.
  // NOLINTNEXTLINE(modernize-make-unique): a channel cannot be moved.
  state_.reset(new State{spawn(command, {down.reader.get(), up.writer.get(), STDERR_FILENO}),
                         {std::move(up.reader), std::move(down.writer)}});
}

Child::~Child() { stop(); }

Channel& Child::channel() { return state_->channel; }

ExitStatus Child::stop(Deadline deadline) {
  if (status_) return *status_;
  while (Deadline::clock::now() < deadline && !has_ended(state_->id))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  ::kill(static_cast<pid_t>(-state_->id), SIGKILL);
  return status_.emplace(wait_for(state_->id));
}

std::unique_ptr<Channel> become_child() {
  const auto copy = [](int stream) { return ::fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); };
  auto channel = std::make_unique<PipeChannel>(Descriptor(copy(STDIN_FILENO)),
                                               Descriptor(copy(STDOUT_FILENO)));
  std::thread([output = copy(STDOUT_FILENO)] {
    wait_for_parent_to_go(output);
    ::_exit(1);
  }).detach();
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  be_first_to_go();
  return channel;
}

}  // namespace burnish
