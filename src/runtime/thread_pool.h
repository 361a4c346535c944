// The threads that run a module.
//
// A run enters the pool once, and its threads then meet at a barrier after every phase. A thread
// that waits spins, then yields its core, then sleeps: so a barrier costs a cache miss or two when
// each thread has a core, the pool makes progress when they have not, and an idle pool uses no
// time.
//
// Each thread starts on a physical core of its own: left alone, a new thread shares its maker's for
// many milliseconds. None is pinned there, since the pools of separate processes would then pile up
// on the same cores.
#pragma once

#include <cstdint>
#include <memory>

#include "runtime/abi.h"

namespace burnish {

// One run at a time.
class ThreadPool {
 public:
  // The first run starts `threads - 1` threads: whoever calls `run` is thread 0.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int threads() const { return threads_; }
  void resize(int threads);

  // The pool's own barrier, for one that wraps it.
  abi::Barrier* barrier();

  // Has every thread call `entry`, and returns when all have finished.
  void run(abi::Entry entry, void* const* args, abi::Barrier* barrier);

 private:
  struct State;
  State& started();
  void abandon_if_forked();

  int threads_;
  std::unique_ptr<State> state_;
};

}  // namespace burnish
