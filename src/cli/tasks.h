// A model's tasks, as `tune --tasks list` and `inspect` show them.
#pragma once

#include <vector>

#include "runner/report.h"
#include "tune/task.h"

namespace burnish::cli {

void print_tasks(const std::vector<Task>& tasks);
Json tasks_json(const std::vector<Task>& tasks);

}  // namespace burnish::cli
