// Usage: start FILE. Times the first moments of a fresh process with a model of one fixed input.
#include <burnish.hpp>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <utility>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  using Clock = std::chrono::steady_clock;
  auto lap = [last = Clock::now()]() mutable {
    const Clock::time_point start = std::exchange(last, Clock::now());
    return std::chrono::duration<double, std::milli>(last - start).count();
  };
  const burnish::runtime::Model model(argv[1]);
  burnish::runtime::Session session(model);
  const double load_ms = lap();

  const BurnishPort port = model.inputs().at(0);
  const std::vector<int64_t> shape(port.shape, port.shape + port.ndim);
  const std::vector<float> input(
      std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies()));
  session.set_input(0, burnish::runtime::view(input.data(), shape));
  lap();
  session.run();
  const double first_run_ms = lap();
  std::printf("{\"load_ms\": %f, \"first_run_ms\": %f, \"later_run_ms\": %f}\n", load_ms,
              first_run_ms, session.time(1, 3).median_ms);
}
