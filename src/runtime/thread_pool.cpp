#include "runtime/thread_pool.h"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "support/cpu.h"
#include "support/error.h"
#include "support/process_id.h"

namespace burnish {
namespace {

using Clock = std::chrono::steady_clock;

// Two cache lines, since prefetchers fetch them in pairs.
constexpr size_t apart_bytes = 128;

// A yield returns in under a microsecond when nothing else wants the core, so we turn to it early.
constexpr int most_spins = 128;

// Longer than the usual imbalance within a kernel, and than the gap between back-to-back runs.
constexpr std::chrono::microseconds stay_awake{2000};

// A counter that threads wait on.
class alignas(apart_bytes) Signal {
 public:
  explicit Signal(int spins) : spins_(spins) {}

  uint32_t value() const { return value_.load(std::memory_order_acquire); }

  void advance() {
    // Both this and a sleeper write and then read, sequentially consistently, so one sees the
    // other.
    ++value_;
    if (sleepers_ == 0) return;
    const std::scoped_lock lock(mutex_);
    wake_.notify_all();
  }

  void wait_past(uint32_t seen) {
    for (int spin = 0; spin < spins_; ++spin) {
      if (value() != seen) return;
      spin_pause();
    }
    for (const auto bedtime = Clock::now() + stay_awake; Clock::now() < bedtime;) {
      if (value() != seen) return;
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    wake_.wait(lock, [&] { return value_ != seen; });
    --sleepers_;
  }

 private:
  std::atomic<uint32_t> value_ = 0;
  std::atomic<int> sleepers_ = 0;
  const int spins_;
  std::mutex mutex_;
  std::condition_variable wake_;
};

class CountingBarrier : public abi::Barrier {
 public:
  CountingBarrier(int threads, int spins)
      : abi::Barrier{[](abi::Barrier* self, int64_t /*thread*/, int64_t /*step*/) {
          static_cast<CountingBarrier*>(self)->meet();
        }},
        threads_(threads),
        rounds_(spins) {}

  void meet() {
    if (threads_ == 1) return;
    const uint32_t round = rounds_.value();
    if (arrived_.fetch_add(1, std::memory_order_acq_rel) + 1 < threads_) {
      rounds_.wait_past(round);
    } else {
      arrived_.store(0, std::memory_order_relaxed);
      rounds_.advance();
    }
  }

 private:
  const int threads_;
  alignas(apart_bytes) std::atomic<int> arrived_ = 0;
  Signal rounds_;
};

struct Job {
  abi::Entry entry;  // Null tells the workers to end.
  void* const* args;
  abi::Barrier* barrier;
};

}  // namespace

struct ThreadPool::State {
  // With more threads than cores, the one awaited may be queued behind the one that spins.
  explicit State(int count)
      : threads(count),
        spins(count <= usable_cores() ? most_spins : 0),
        barrier(count, spins),
        jobs(spins) {}

  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    job = {};
    jobs.advance();
    for (std::thread& worker : workers) worker.join();
  }

  void take_part(int thread) {
    job.entry(job.args, thread, threads, job.barrier);
    barrier.meet();
  }

  void serve(int thread, int cpu) {
    move_to_cpu(cpu);
    for (uint32_t done = 0;; ++done) {
      jobs.wait_past(done);
      if (job.entry == nullptr) return;
      take_part(thread);
    }
  }

  const int threads;
  const int spins;
  const int64_t process = process_id();
  Job job{};
  std::vector<std::thread> workers;
  CountingBarrier barrier;
  Signal jobs;
};

ThreadPool::ThreadPool(int threads) : threads_(threads) {
  ensure(threads >= 1, "a pool has a thread");
}

ThreadPool::~ThreadPool() { abandon_if_forked(); }

// A forked child has none of the threads, so it can neither use nor join them.
void ThreadPool::abandon_if_forked() {
  if (state_ && state_->process != process_id()) std::ignore = state_.release();
}

void ThreadPool::resize(int threads) {
  abandon_if_forked();
  if (std::exchange(threads_, threads) != threads) state_.reset();
}

ThreadPool::State& ThreadPool::started() {
  abandon_if_forked();
  if (state_) return *state_;
  auto state = std::make_unique<State>(threads_);
  const std::vector<int> cores = allowed_cores();
  try {
    for (int thread = 1; thread < threads_; ++thread)
      state->workers.emplace_back(&State::serve, state.get(), thread, cores[thread % cores.size()]);
  } catch (const std::system_error& error) {
    throw UserError({.cause = fmt::format("cannot start {} threads ({})", threads_, error.what()),
                     .cure = "ask for fewer"});
  }
  state_ = std::move(state);
  return *state_;
}

abi::Barrier* ThreadPool::barrier() { return &started().barrier; }

void ThreadPool::run(abi::Entry entry, void* const* args, abi::Barrier* barrier) {
  State& state = started();
  state.job = {entry, args, barrier};
  state.jobs.advance();
  state.take_part(0);
}

}  // namespace burnish
