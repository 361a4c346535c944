// Work that is done again and again, on a thread of its own.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace burnish {

class Chore {
 public:
  // `step` starts at once, throws nothing, and returns the seconds to rest before the next.
  explicit Chore(std::function<double()> step);
  Chore(const Chore&) = delete;
  Chore& operator=(const Chore&) = delete;
  ~Chore();  // Waits for a step that has begun.

  // Cuts the present rest short, or else the next.
  void wake();

 private:
  std::mutex mutex_;
  std::condition_variable has_changed_;
  bool is_woken_ = false;
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace burnish
