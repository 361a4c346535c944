// sample-kernels TARGET PRECISION COUNT FOLDER MODEL [SHAPES]
//
// Writes the PTX of each distinct kernel's default schedule into FOLDER, and that of COUNT other
// schedules, drawn evenly from tasks and then from their families. It prints a line for each
// launch: the file, "default" or "sample", the kernel's name, its threads, its shared bytes, and
// the schedule.
#include <fmt/format.h>

#include <mutex>
#include <random>

#include "codegen/assemble.h"
#include "codegen/offload.h"
#include "driver/precision.h"
#include "support/file.h"
#include "support/parallel.h"
#include "tune/build.h"
#include "tune/model.h"

namespace burnish {
namespace {

struct Draw {
  const Task* task;
  size_t candidate;
};

std::vector<Draw> draw(const std::vector<Task>& tasks, size_t count) {
  std::vector<Draw> draws;
  std::vector<const Task*> tunable;
  for (const Task& task : tasks) {
    draws.push_back({&task, 0});
    if (task.is_tunable()) tunable.push_back(&task);
  }
  std::mt19937_64 random(count);
  for (size_t i = 0; i < count; ++i) {
    const Task* task = tunable[random() % tunable.size()];
    std::map<std::string, std::vector<size_t>> families;
    for (size_t j = 1; j < task->space.size(); ++j)
      families[task->space[j].schedule.family].push_back(j);
    const std::vector<size_t>& members =
        std::next(families.begin(), static_cast<int>(random() % families.size()))->second;
    draws.push_back({task, members[random() % members.size()]});
  }
  return draws;
}

void sample_kernels(const std::vector<std::string>& words) {
  const Target target = Target::parse(words.at(0));
  const ModelSource source{
      .model = words.at(4),
      .input_shapes = words.size() > 5 ? parse_input_shapes(words[5]) : InputShapes(),
      .precision = words.at(1) == "fp16" ? DType::f16 : DType::f32};
  const Model model(load_in_precision(source, target), target);
  const std::vector<Task> tasks = distinct_kernels(model.plan(), target);
  const std::vector<Draw> draws = draw(tasks, std::stoul(words.at(2)));
  std::mutex mutex;
  for_each_in_parallel(std::ssize(draws), [&](int64_t i) {
    const auto [task, candidate] = draws[i];
    const auto [plan, schedules] = order_of(task->planned, task->space[candidate].schedule);
    const Program program = assemble("sample", plan, schedules, target).program;
    if (!program.functions[0].is_offloaded) return;
    const OffloadedCode code = compile_offloaded(program, 0, target);
    const Path file = Path(words.at(3)) / fmt::format("{}.ptx", i);
    write_file(file, code.assembly);
    const std::scoped_lock lock(mutex);
    for (const Routine& routine : code.routines)
      fmt::print("{}\t{}\t{}\t{}\t{}\t{}\n", file.string(), candidate == 0 ? "default" : "sample",
                 routine.name, routine.threads, routine.shared_bytes, to_string(schedules[0]));
  });
}

}  // namespace
}  // namespace burnish

int main(int count, char** words) try {
  burnish::sample_kernels({words + 1, words + count});
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
