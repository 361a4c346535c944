#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "support/host.h"

namespace burnish {

void for_each_in_parallel(int64_t count, const std::function<void(int64_t)>& work, int threads) {
  std::atomic<int64_t> next = 0;
  const auto take_part = [&] {
    for (int64_t i = next++; i < count; i = next++) {
      poll_host();
      work(i);
    }
  };
  std::vector<std::future<void>> others;
  for (int64_t i = 1; i < std::min<int64_t>(threads, count); ++i)
    others.push_back(std::async(std::launch::async, for_this_host(take_part)));
  take_part();
  for (std::future<void>& other : others) other.get();
}

}  // namespace burnish
