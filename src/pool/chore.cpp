#include "pool/chore.h"

#include "support/channel.h"

namespace burnish {

Chore::Chore(std::function<double()> step)
    : thread_([this, step = std::move(step)] {
        for (;;) {
          const Deadline next = deadline_after(step());
          std::unique_lock lock(mutex_);
          has_changed_.wait_until(lock, next, [&] { return is_woken_ || is_ending_; });
          if (is_ending_) return;
          is_woken_ = false;
        }
      }) {}

Chore::~Chore() {
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  has_changed_.notify_one();
  thread_.join();
}

void Chore::wake() {
  const std::scoped_lock lock(mutex_);
  is_woken_ = true;
  has_changed_.notify_one();
}

}  // namespace burnish
