// Usage: sessions together|cycles FILE. The model takes [rows, 3, 12, 12].
//
// It is built with a sanitizer, and so exits badly on a race or a leak.
#include <burnish.hpp>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <thread>

namespace {

using burnish::runtime::Model;
using burnish::runtime::Session;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", what);
  std::exit(1);
}

std::vector<float> answer(Session& session, int64_t rows) {
  std::vector<float> input(rows * 3 * 12 * 12);
  for (size_t i = 0; i < input.size(); ++i) input[i] = static_cast<float>((i + rows) % 13) / 13;
  session.set_input(0, burnish::runtime::view(input.data(), {rows, 3, 12, 12}));
  session.run();
  const DLTensor output = session.output(0);
  const auto* values = static_cast<const float*>(output.data);
  return {values, values + output.shape[0] * output.shape[1]};
}

// The first runs of all are at once too, which is when the weights move.
void run_together(const std::string& file) {
  constexpr int callers = 4;
  const Model shared(file);
  std::vector<std::thread> threads;
  for (int caller = 0; caller < callers; ++caller)
    threads.emplace_back([&, caller] {
      Session session(shared), alone{Model(file)};
      alone.set_threads(1);
      for (int turn = 0; turn < 20; ++turn) {
        const int64_t rows = 1 + (caller + turn) % 3;
        session.set_threads(1 + turn / 4 % 3);
        require(answer(session, rows) == answer(alone, rows), "two sessions disagree");
        const std::string name = "no" + std::to_string(caller);
        require(burnish_session_set_input_by_name(session.get(), name.c_str(), nullptr) != 0 &&
                    std::string(burnish_last_error()).find(name) != std::string::npos,
                "the last error is another thread's");
      }
    });
  for (std::thread& thread : threads) thread.join();
}

// What no sanitizer counts.
std::vector<int64_t> holdings() {
  const auto entries = [](const std::filesystem::path& folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  };
  std::ifstream maps("/proc/self/maps");
  int64_t mapped_bytes = 0;
  for (std::string line; std::getline(maps, line);)
    mapped_bytes += static_cast<int64_t>(std::stoull(line.substr(line.find('-') + 1), nullptr, 16) -
                                         std::stoull(line, nullptr, 16));
  return {entries("/proc/self/fd"), entries(std::filesystem::temp_directory_path()), mapped_bytes};
}

void run_cycles(const std::string& file) {
  const auto cycle = [&](int count) {
    for (int i = 0; i < count; ++i) {
      Session session{Model(file)};
      session.set_threads(i % 10 == 0 ? 2 : 1);  // The sanitizer keeps a page for each thread.
      answer(session, 1 + i % 2);
      BurnishModel* none = nullptr;
      require(burnish_model_load("absent.so", &none) == BURNISH_ERROR, "an absent file loads");
    }
  };
  cycle(50);
  const std::vector<int64_t> before = holdings();
  constexpr int cycles = 1000;
  cycle(cycles);
  const std::vector<int64_t> after = holdings();
  require(after[0] == before[0], "descriptors leak");
  require(after[1] == before[1], "temporary files leak");
  require(after[2] - before[2] < cycles * 4096 / 2, "pages leak");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  (std::string(argv[1]) == "together" ? run_together : run_cycles)(argv[2]);
}
