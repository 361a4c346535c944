// Timing a call.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace burnish {

struct TimingOptions {
  int64_t warmup = 1;        // Calls before the clock starts.
  int64_t number = 1;        // Calls that one sample averages.
  int64_t repeat = 1;        // Samples.
  double min_repeat_ms = 0;  // `number` grows until a sample lasts this long.
};

struct Statistics {
  double mean_ms;
  double median_ms;
  double std_ms;  // Of the population, as NumPy's.
  double min_ms;
  double max_ms;
};

// The milliseconds of one call, in each of `options.repeat` samples.
std::vector<double> time_calls(const std::function<void()>& call, const TimingOptions& options);

// There must be at least one sample.
Statistics summarize(std::vector<double> samples_ms);

}  // namespace burnish
