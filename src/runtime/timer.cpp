#include "runtime/timer.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "support/error.h"

namespace burnish {
namespace {

double elapsed_ms(const std::function<void()>& call, int64_t number) {
  const auto start = std::chrono::steady_clock::now();
  for (int64_t i = 0; i < number; ++i) call();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace

std::vector<double> time_calls(const std::function<void()>& call, const TimingOptions& options) {
  ensure(options.number >= 1 && options.repeat >= 1, "a timing has a call and a sample");
  elapsed_ms(call, options.warmup);
  std::vector<double> samples_ms;
  for (int64_t number = options.number; std::ssize(samples_ms) < options.repeat;) {
    const double total_ms = elapsed_ms(call, number);
    const auto calls = static_cast<double>(number);
    if (total_ms >= options.min_repeat_ms) {
      samples_ms.push_back(total_ms / calls);
    } else {
      // Aim a little over, so that noise does not void the next sample too.
      const double growth = std::min(1.2 * options.min_repeat_ms / total_ms, 1000.0);
      number = static_cast<int64_t>(std::ceil(calls * growth));
    }
  }
  return samples_ms;
}

Statistics summarize(std::vector<double> samples_ms) {
  ensure(!samples_ms.empty(), "there is a sample");
  std::ranges::sort(samples_ms);
  const size_t count = samples_ms.size();
  const double mean =
      std::accumulate(samples_ms.begin(), samples_ms.end(), 0.0) / static_cast<double>(count);
  double squares = 0;
  for (const double sample : samples_ms) squares += (sample - mean) * (sample - mean);
  return {.mean_ms = mean,
          .median_ms = std::midpoint(samples_ms[(count - 1) / 2], samples_ms[count / 2]),
          .std_ms = std::sqrt(squares / static_cast<double>(count)),
          .min_ms = samples_ms.front(),
          .max_ms = samples_ms.back()};
}

}  // namespace burnish
