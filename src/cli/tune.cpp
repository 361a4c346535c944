#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/tasks.h"
#include "runner/pool_commands.h"
#include "runner/report.h"

namespace burnish::cli {

void tune_command(const TuneOptions& options, Format format) {
  check_remote_flags(options.remote);
  if (options.remote.is_remote() && !options.worker.empty())
    throw UsageError({.where = "--worker",
                      .cause = "a server starts its own",
                      .cure = "give it to 'burnish server'"});
  if (options.tasks == "list") {
    const std::vector<Task> tasks = list_tasks(options.source, tuning_target(options));
    if (format == Format::json)
      print_json({{"tasks", tasks_json(tasks)}});
    else
      print_tasks(tasks);
    return;
  }
  if (options.output.empty())
    throw UsageError({.cause = "--output is required",
                      .cure = "name the record log, as in --output records.json"});

  const TuneReport report = tune(options);
  if (format == Format::text) {
    fmt::print("{}", to_string(report));
    return;
  }
  Json tasks = Json::array();
  for (const TaskReport& task : report.tasks) {
    tasks.push_back({{"name", task.name},
                     {"trials", task.trials},
                     {"failed", task.failed},
                     {"best_gflops", task.problem.empty() ? Json(task.best_gflops) : Json()}});
    if (!task.problem.empty()) tasks.back()["problem"] = task.problem;
  }
  Json result{{"tasks", tasks}, {"seconds", report.seconds}};
  if (report.model && report.model->ms && report.model->default_ms)
    result["model"] = {{"ms", *report.model->ms}, {"default_ms", *report.model->default_ms}};
  print_json(result);
}

}  // namespace burnish::cli
