#include "support/program.h"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <tuple>

#include "support/cleanup.h"

namespace burnish {
namespace {

std::atomic<void (*)()> on_termination = nullptr;

void stop_groups(std::span<const int64_t> leaders) {
  for (const int64_t leader : leaders) ::kill(static_cast<pid_t>(-leader), SIGKILL);
  for (const int64_t leader : leaders) ::waitpid(static_cast<pid_t>(leader), nullptr, 0);
}

}  // namespace

std::vector<std::string> program_arguments(int argc, char** argv) {
  return {argv + 1, argv + argc};
}

void exit_on_interrupt() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // What nohup or a shell told us to ignore stays ignored.
    struct sigaction inherited{};
    ::sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    int signal = 0;
    if (::sigwait(&signals, &signal) != 0) return;
    clean_up(stop_groups);
    if (::isatty(STDERR_FILENO) != 0) std::ignore = ::write(STDERR_FILENO, "\n", 1);
    if (signal != SIGTERM || on_termination == nullptr) ::_exit(128 + signal);
    on_termination.load()();
    ::_exit(0);
  }).detach();

  // These two would end the process with no clean-up. Ignored, they become failed writes.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void treat_termination_as_success(void (*last_words)()) { on_termination = last_words; }

int allow_open_files(int wanted) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{std::clamp<rlim_t>(wanted, limit.rlim_cur, limit.rlim_max), limit.rlim_max};
  if (::setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  return static_cast<int>(std::min<rlim_t>(wanted, limit.rlim_cur));
}

std::optional<int> terminal_columns() {
  const char* kind = std::getenv("TERM");
  if (::isatty(STDERR_FILENO) == 0 || (kind != nullptr && std::string_view(kind) == "dumb"))
    return std::nullopt;
  winsize size{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return size.ws_col;
}

}  // namespace burnish
