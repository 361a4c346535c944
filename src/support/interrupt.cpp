#include "support/interrupt.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <thread>
#include <vector>

#include "support/posix.h"

namespace burnish {
namespace {

struct Enlisted {
  std::mutex mutex;
  std::vector<Path> temporaries;
  std::vector<int64_t> children;  // Each leads its own process group.
};

// A signal comes to the whole process, so this is the whole process's. It is never destroyed: the
// watcher may wake while the process exits.
Enlisted& enlisted() {
  static auto* const everything = new Enlisted;
  return *everything;
}

[[noreturn]] void clean_up_and_exit(int signal) {
  Enlisted& all = enlisted();
  all.mutex.lock();  // For good.
  // Children go first, or one might still be writing into a folder that we remove.
  for (const int64_t child : all.children) ::kill(static_cast<pid_t>(-child), SIGKILL);
  for (const int64_t child : all.children) ::waitpid(static_cast<pid_t>(child), nullptr, 0);
  for (const Path& path : all.temporaries) {
    // Our other threads still run, and may add a file while the folder is being emptied.
    std::error_code error;
    for (int attempt = 0; attempt < 10 && (attempt == 0 || error); ++attempt)
      std::filesystem::remove_all(path, error);
  }
  if (::isatty(STDERR_FILENO) != 0) std::ignore = ::write(STDERR_FILENO, "\n", 1);
  ::_exit(128 + signal);
}

}  // namespace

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
    if (::sigwait(&signals, &signal) == 0) clean_up_and_exit(signal);
  }).detach();

  // These two would end the process with no clean-up. Ignored, they become failed writes.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

Path enlist_temporary(const std::function<Path()>& create) {
  const std::scoped_lock lock(enlisted().mutex);
  return enlisted().temporaries.emplace_back(create());
}

int64_t enlist_child(const std::function<int64_t()>& spawn) {
  const std::scoped_lock lock(enlisted().mutex);
  return enlisted().children.emplace_back(spawn());
}

void discharge_temporary(const Path& path) {
  const std::scoped_lock lock(enlisted().mutex);
  // Only the first: once a name is free, another thread may have enlisted it anew.
  std::vector<Path>& paths = enlisted().temporaries;
  if (const auto found = std::ranges::find(paths, path); found != paths.end()) paths.erase(found);
}

void discharge_child(int64_t id) {
  const std::scoped_lock lock(enlisted().mutex);
  std::erase(enlisted().children, id);
}

void yield_to_interrupt() { const std::scoped_lock lock(enlisted().mutex); }

}  // namespace burnish
