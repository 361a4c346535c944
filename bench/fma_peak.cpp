// Times THREADS threads that each do the same float32 multiply-adds in registers, CALLS times.
// Usage: fma_peak THREADS CALLS. It prints, as JSON, the operations of a call and its times.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace {

// Enough independent chains to hide the latency of every unit, and few enough for the registers.
#if defined(__AVX512F__)
constexpr int lanes = 16, chains = 16;
#elif defined(__AVX__)
constexpr int lanes = 8, chains = 12;
#elif defined(__aarch64__)
constexpr int lanes = 4, chains = 24;
#else
constexpr int lanes = 4, chains = 12;
#endif

constexpr long steps = 20'000'000;

using Vector = float __attribute__((vector_size(4 * lanes)));

void multiply_and_add() {
  volatile float opaque = 0.5F;  // Keeps the compiler from knowing, or dropping, the sums.
  const Vector a = Vector{} + opaque, b = Vector{} + opaque;
  std::array<Vector, chains> sums{};
  for (Vector& sum : sums) sum += opaque;
  for (long step = 0; step < steps; ++step) {
#pragma GCC unroll chains
    for (Vector& sum : sums) sum = sum * a + b;
  }
  for (const Vector& sum : sums)
    for (int lane = 0; lane < lanes; ++lane) opaque = sum[lane];
}

}  // namespace

int main(int argc, char** argv) {
  const int threads = argc > 1 ? std::stoi(argv[1]) : 1;
  std::vector<double> times_ms(argc > 2 ? std::stoi(argv[2]) : 1);
  for (double& ms : times_ms) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::thread> workers;
    for (int i = 0; i < threads; ++i) workers.emplace_back(multiply_and_add);
    for (std::thread& worker : workers) worker.join();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    ms = time.count();
  }
  std::ranges::sort(times_ms);
  const size_t calls = times_ms.size();
  std::printf(R"({"flops": %ld, "median_ms": %f, "min_ms": %f})",
              2L * lanes * chains * steps * threads,
              (times_ms[(calls - 1) / 2] + times_ms[calls / 2]) / 2, times_ms.front());
}
