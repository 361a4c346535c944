#include "tune/summary.h"

#include <fmt/format.h>

#include "support/text.h"

namespace burnish {
namespace {

std::string table_of(const std::vector<TaskReport>& tasks) {
  constexpr const char* row = "{:>4}  {:>6}  {:>6}  {:>10}  {:>10}  {:>7}  {}\n";
  std::string text =
      fmt::format(row, "uses", "trials", "failed", "default ms", "best ms", "GFLOPS", "task");
  for (const TaskReport& task : tasks) {
    const bool is_valid = task.problem.empty();
    text += fmt::format(row, task.uses, task.trials, task.failed,
                        task.default_ms ? fmt::format("{:.4f}", *task.default_ms) : "-",
                        is_valid ? fmt::format("{:.4f}", task.best_ms) : "-",
                        is_valid ? fmt::format("{:.1f}", task.best_gflops) : "-",
                        printable(is_valid ? task.name : task.name + ": " + task.problem));
  }
  return text;
}

std::string gain_of(const std::vector<TaskReport>& tasks) {
  double before_ms = 0;
  double after_ms = 0;
  for (const TaskReport& task : tasks) {
    if (!task.default_ms) continue;
    before_ms += static_cast<double>(task.uses) * *task.default_ms;
    after_ms += static_cast<double>(task.uses) * task.best_ms;
  }
  if (after_ms == 0) return "";
  return fmt::format(
      "The measured kernels take about {:.4g} ms, against {:.4g} ms untuned ({:.2f}x).\n", after_ms,
      before_ms, before_ms / after_ms);
}

std::string race_of(const std::optional<ModelVerdict>& model) {
  if (!model || !model->ms || !model->default_ms) return "";
  if (model->is_default)
    return fmt::format(
        "The whole model was fastest untuned, at {:.4g} ms, and will be compiled so.\n",
        *model->ms);
  return fmt::format("The whole model takes {:.4g} ms, against {:.4g} ms untuned ({:.2f}x).\n",
                     *model->ms, *model->default_ms, *model->default_ms / *model->ms);
}

std::string totals_of(const TuneReport& report) {
  int64_t trials = 0;
  std::map<Cause, int64_t> failures;
  for (const TaskReport& task : report.tasks) {
    trials += task.trials;
    for (const auto& [cause, count] : task.failures) failures[cause] += count;
  }
  return fmt::format("The log has {} of {}; failures: {}. This run took {:.1f} s.\n",
                     count_of(trials, "trial"), count_of(std::ssize(report.tasks), "task"),
                     to_string(failures), report.seconds);
}

}  // namespace

void TaskReport::count(const std::optional<Failure>& failure) {
  ++trials;
  if (!failure) return;
  ++failed;
  ++failures[failure->cause()];
}

TaskReport merge(std::span<const TaskReport> forms, TaskReport retired) {
  TaskReport sum = std::move(retired);
  double valid_uses = 0, untuned_ms = 0, flops = 0;
  bool has_default = true;
  for (const TaskReport& form : forms) {
    sum.name = form.name;
    sum.uses += form.uses;
    sum.trials += form.trials;
    sum.failed += form.failed;
    for (const auto& [cause, count] : form.failures) sum.failures[cause] += count;
    sum.seconds += form.seconds;
    if (!form.problem.empty()) {
      sum.problem = form.problem;
      continue;
    }
    const auto uses = static_cast<double>(form.uses);
    valid_uses += uses;
    flops += uses * form.best_ms * form.best_gflops;
    sum.best_ms += uses * form.best_ms;
    untuned_ms += uses * form.default_ms.value_or(0);
    has_default = has_default && form.default_ms;
    sum.schedule = form.schedule;
    sum.latest_gflops = form.latest_gflops;
  }
  if (valid_uses == 0) return sum;
  sum.problem.clear();
  sum.best_gflops = flops / sum.best_ms;
  sum.best_ms /= valid_uses;
  if (has_default) sum.default_ms = untuned_ms / valid_uses;
  return sum;
}

std::string progress_line(const TaskReport& task, size_t position, size_t task_count,
                          int64_t planned_trials) {
  const std::string result = task.problem.empty()
                                 ? fmt::format("Current/Best: {:6.1f}/{:6.1f} GFLOPS",
                                               task.latest_gflops, task.best_gflops)
                                 : "No valid result: " + task.problem;
  return fmt::format("[Task {:2}/{:2}]  {} | Progress: ({}/{}) | {:.1f} s", position + 1,
                     task_count, result, task.trials, planned_trials, task.seconds);
}

std::string to_string(const TuneReport& report) {
  if (report.tasks.empty()) return "No kernel of this model has schedules to choose among.\n";
  return table_of(report.tasks) + gain_of(report.tasks) + race_of(report.model) + totals_of(report);
}

}  // namespace burnish
