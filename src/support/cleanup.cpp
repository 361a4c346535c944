#include "support/cleanup.h"

#include <algorithm>
#include <mutex>
#include <vector>

namespace burnish {
namespace {

struct Enlisted {
  std::mutex mutex;
  std::vector<Path> temporaries;
  std::vector<int64_t> children;
};

// A signal comes to the whole process, so this is the whole process's. It is never destroyed: the
// watcher may wake while the process exits.
Enlisted& enlisted() {
  static auto* const everything = new Enlisted;
  return *everything;
}

}  // namespace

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

void clean_up(void (*stop_children)(std::span<const int64_t>)) {
  Enlisted& all = enlisted();
  all.mutex.lock();  // For good.
  // Children go first, or one might still be writing into a folder that we remove.
  stop_children(all.children);
  for (const Path& path : all.temporaries) {
    // Our other threads still run, and may add a file while the folder is being emptied.
    std::error_code error;
    for (int attempt = 0; attempt < 10 && (attempt == 0 || error); ++attempt)
      std::filesystem::remove_all(path, error);
  }
}

void yield_to_cleanup() { const std::scoped_lock lock(enlisted().mutex); }

}  // namespace burnish
