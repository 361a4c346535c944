#include "driver/tune.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/library.h"
#include "passes/pipeline.h"
#include "support/console.h"
#include "support/cpu.h"
#include "support/text.h"
#include "tune/replay.h"
#include "tune/search.h"

namespace burnish {
namespace {

using Clock = Deadline::clock;

// How long the last race may outlast --time-budget.
constexpr double grace_seconds = 1;

// Enough to share the cost of linking and of the race, and few enough to learn from often.
constexpr int usual_round_trials = 8;

void require_runnable(const Target& target, const protocol::Machine& machine) {
  const auto refusal = [&](std::string cause) {
    return UserError({.where = "target " + quote(to_string(target)),
                      .cause = std::move(cause),
                      .cure = "tune on a machine that can run it, or with --target llvm"});
  };
  if (to_string(target.arch) != machine.arch)
    throw refusal(fmt::format("this machine cannot run it, being {}", machine.arch));
  std::vector<std::string> missing;
  std::ranges::set_difference(target.features, machine.features, std::back_inserter(missing));
  if (!missing.empty())
    throw refusal(fmt::format("this machine cannot run it, lacking {}", quote_all(missing)));
  if (target.threads > machine.cores)
    notice(fmt::format("timing {} threads on {} says little about a machine that has more",
                       target.threads, count_of(machine.cores, "core")));
}

std::vector<Record> read_if_present(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) ? read_records(path) : std::vector<Record>();
}

int64_t constant_bytes(const Plan& plan) {
  int64_t bytes = 0;
  for (const PlannedKernel& planned : plan.kernels)
    for (const auto& input : planned.inputs)
      if (const auto* constant = std::get_if<Tensor>(&input))
        bytes += std::ssize(constant->bytes());
  return bytes;
}

// Tasks take turns, and share one line until each has its own at the end.
TuneReport take_turns(std::vector<Search>& searches, const Budget& budget, int round_trials,
                      Clock::time_point start) {
  const auto elapsed = [&] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  ProgressLine progress;
  try {
    for (std::vector<Standing> standings(searches.size());;) {
      std::ranges::transform(searches, standings.begin(), &Search::standing);
      const std::optional<Turn> turn = next_turn(standings, budget, elapsed(), round_trials);
      if (!turn) break;
      Search& search = searches[turn->task];
      search.play_round(turn->trials, [&] {
        progress.update(
            progress_line(search.report(), turn->task, searches.size(), turn->planned_trials));
      });
    }
  } catch (const OutOfTime&) {
    notice("the time budget ended in the middle of a round; the same command carries on from here");
  }

  TuneReport report{.seconds = elapsed()};
  for (size_t i = 0; i < searches.size(); ++i) {
    const TaskReport& task = report.tasks.emplace_back(searches[i].report());
    progress.update(progress_line(task, i, searches.size(), task.trials));
    progress.finish();
  }
  return report;
}

}  // namespace

TuneReport tune(const TuneOptions& options) {
  const Clock::time_point start = Clock::now();
  const auto& seconds = options.budget.seconds;
  const Deadline deadline = seconds ? deadline_after(*seconds) : no_deadline;

  // Whatever can be refused is refused before the log is touched.
  const Target target = Target::parse(options.target, options.threads);
  const std::unique_ptr<Tuner> tuner = make_tuner(options.tuner, options.seed);
  find_linker();
  Device device({.command = {own_executable().string(), "worker"},
                 .deadline = seconds ? deadline_after(*seconds + grace_seconds) : no_deadline});
  require_runnable(target, device.machine());
  const std::vector<Record> logged = read_if_present(options.output);
  const auto earlier =
      options.seed_records ? read_records(*options.seed_records) : std::vector<Record>();
  const Plan plan = plan_model(load_model(options.source), target);
  std::vector<Task> tasks = extract_tasks(plan, target);
  if (options.tasks) tasks = select_tasks(std::move(tasks), *options.tasks);
  report_unusable(logged, tasks, target);

  LineFile log(options.output);
  const int parallel = options.parallel.value_or(usable_cores());
  Lab lab{.target = target,
          .build = make_builder(target, parallel, options.seed),
          .device = device,
          .tuner = *tuner,
          .log = log,
          .measuring = options.measuring,
          .model_weights_bytes = constant_bytes(plan),
          .deadline = deadline};
  std::vector<Search> searches;
  searches.reserve(tasks.size());
  for (const Task& task : tasks) searches.emplace_back(task, lab, logged, earlier);
  const int round_trials = std::clamp(parallel, usual_round_trials, 2 * usual_round_trials);
  TuneReport report = take_turns(searches, options.budget, round_trials, start);
  if (lab.disturbed_samples > lab.samples / 4)
    notice(fmt::format(
        "threads lost their cores in {}% of the samples; tuning finds more on an idle machine",
        100 * lab.disturbed_samples / lab.samples));
  return report;
}

std::vector<Task> list_tasks(const ModelSource& source, const Target& target) {
  return extract_tasks(plan_model(load_model(source), target), target);
}

}  // namespace burnish
