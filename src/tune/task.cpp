#include "tune/task.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "ir/print.h"
#include "support/hash.h"
#include "support/parallel.h"
#include "support/text.h"

namespace burnish {
namespace {

int64_t count_work(const Kernel& kernel) {
  int64_t elements = 0;
  for (const Buffer& output : kernel.outputs) elements += product(output.shape()).typical();
  return std::max(count_flops(kernel), elements);
}

int64_t count_bytes(const Kernel& kernel) {
  const auto bytes_of = [](const Buffer& buffer) {
    return product(buffer.shape()).typical() * size_bytes(buffer.dtype());
  };
  int64_t bytes = 0;
  for (const Parameter& input : kernel.inputs) bytes += bytes_of(input.buffer);
  for (const Buffer& output : kernel.outputs) bytes += bytes_of(output);
  return bytes;
}

std::vector<int64_t> sizes_of(const Kernel& kernel) {
  std::vector<int64_t> sizes;
  for (const Stage& stage : kernel.stages) {
    for (const Var& axis : stage.axes) sizes.push_back(axis.extent().typical());
    if (const auto reduction = reduction_of(stage.writes))
      for (const Var& axis : reduction->axes) sizes.push_back(axis.extent().typical());
  }
  const auto source = std::ranges::find(kernel.inputs, false, &Parameter::is_constant);
  if (source == kernel.inputs.end()) return sizes;
  sizes.push_back(product(source->buffer.shape()).typical());
  for (const Buffer& buffer : {source->buffer, kernel.outputs.at(0)})
    sizes.push_back(buffer.shape().empty() ? 1 : buffer.layout().strides.back().typical());
  return sizes;
}

std::set<int64_t> parse_selection(std::string_view selection, int64_t count) {
  const auto refusal = [](std::string cause) {
    return UserError({.where = "--tasks",
                      .cause = std::move(cause),
                      .cure = "give numbers that '--tasks list' shows, as in 0,2-4"});
  };
  std::set<int64_t> numbers;
  for (const std::string& range : split(selection, ", ")) {
    const size_t dash = range.find('-');
    const auto first = parse_integer(range.substr(0, dash));
    const auto last = dash == std::string::npos ? first : parse_integer(range.substr(dash + 1));
    if (!first || !last || *first > *last)
      throw refusal(fmt::format("{} is neither a number nor a range", quote(range)));
    if (*last >= count)
      throw refusal(
          fmt::format("there is no task {}, as the model has {}", *last, count_of(count, "task")));
    for (int64_t number = *first; number <= *last; ++number) numbers.insert(number);
  }
  if (numbers.empty()) throw refusal("it names no task");
  return numbers;
}

}  // namespace

std::optional<int> Task::find(const Schedule& schedule) const {
  const auto found = std::ranges::find(space, schedule, &Candidate::schedule);
  if (found == space.end()) return std::nullopt;
  return static_cast<int>(found - space.begin());
}

std::string key_of(const Kernel& kernel, const Target& target) {
  return hash_hex(hardware_key(target) + "\n" + canonical_text(kernel));
}

std::vector<Task> distinct_kernels(const Plan& plan, const Target& target) {
  std::vector<Task> tasks;
  std::map<std::string, size_t> positions;
  for (int use = 0; use < std::ssize(plan.kernels); ++use) {
    const PlannedKernel& planned = plan.kernels[use];
    const std::string key = key_of(planned.kernel, target);
    const auto [position, is_new] = positions.try_emplace(key, tasks.size());
    if (is_new)
      tasks.push_back({.key = key,
                       .planned = planned,
                       .flops = count_work(planned.kernel),
                       .bytes = count_bytes(planned.kernel),
                       .sizes = sizes_of(planned.kernel)});
    tasks[position->second].uses.push_back(use);
  }
  for_each_in_parallel(std::ssize(tasks), [&](int64_t i) {
    tasks[i].space = list_schedules(tasks[i].planned.kernel, target);
  });
  return tasks;
}

std::vector<Task> extract_tasks(const Plan& plan, const Target& target) {
  std::vector<Task> tasks = distinct_kernels(plan, target);
  std::erase_if(tasks, [](const Task& task) { return !task.is_tunable(); });
  return tasks;
}

std::vector<Task> select_tasks(std::vector<Task> tasks, std::string_view selection) {
  std::vector<Task> selected;
  for (const int64_t number : parse_selection(selection, std::ssize(tasks)))
    selected.push_back(std::move(tasks[number]));
  return selected;
}

}  // namespace burnish
