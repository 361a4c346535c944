#include "cli/tasks.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace burnish::cli {

void print_tasks(const std::vector<Task>& tasks) {
  if (tasks.empty()) {
    fmt::print("Tasks: none\n");
    return;
  }
  std::vector<Row> rows{{"task", "uses", "MFLOP", "schedules", "kernel"}};
  for (const Task& task : tasks)
    rows.push_back({std::to_string(rows.size() - 1), std::to_string(task.uses.size()),
                    fmt::format("{:.2f}", static_cast<double>(task.flops) / 1e6),
                    std::to_string(task.space.size()), task.name()});
  fmt::print("Tasks:\n");
  print_table(">>>><", rows);
}

Json tasks_json(const std::vector<Task>& tasks) {
  Json list = Json::array();
  for (const Task& task : tasks)
    list.push_back({{"name", task.name()},
                    {"uses", task.uses.size()},
                    {"flops", task.flops},
                    {"schedules", task.space.size()}});
  return list;
}

}  // namespace burnish::cli
