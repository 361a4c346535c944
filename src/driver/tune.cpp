#include "driver/tune.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "codegen/library.h"
#include "codegen/offload.h"
#include "driver/find_devices.h"
#include "driver/precision.h"
#include "driver/vta/simulators.h"
#include "support/console.h"
#include "support/cpu.h"
#include "support/text.h"
#include "tune/graph/graph_tuner.h"
#include "tune/graph/whole_model.h"
#include "tune/replay.h"
#include "tune/roofline.h"

namespace burnish {
namespace {

// How long the last race may outlast --time-budget.
constexpr double grace_seconds = 1;

// Enough to share the cost of linking and of the race, and few enough to learn from often.
constexpr int usual_round_trials = 8;

// A shorter run relies on the races of its kernels.
constexpr double most_share_for_confirming = 0.25;

int building_threads(const TuneOptions& options) {
  // With a cluster they mostly wait, so each candidate of a round may have one.
  return options.parallel.value_or(
      std::max(usable_cores(), options.cluster ? usual_round_trials : 1));
}

Lab open_lab(const TuneOptions& options, const Target& target, Devices& devices, Journal& journal,
             int64_t model_weights_bytes) {
  Measuring measuring = options.measuring;
  if (target.vta) vta::prepare_measuring(*target.vta, measuring);
  return {.target = target,
          .build = make_builder({.target = target,
                                 .parallel = building_threads(options),
                                 .seed = options.seed,
                                 .remote_emitter = options.cluster.value_or(Cluster()).emitter}),
          .devices = devices,
          .journal = journal,
          .measuring = measuring,
          .model_weights_bytes = model_weights_bytes,
          .watcher = options.watcher,
          .builds_remotely = options.cluster.has_value()};
}

void race_untuned_model(const Model& model, Campaign& campaign, Lab& lab) {
  campaign.show("[Model]  Racing the untuned model");
  confirm(model, lab);
}

void tune_layouts(const Model& model, Campaign& campaign, const Budget& budget, Lab& lab) {
  if (!has_layouts_to_choose(model)) return notice("this model has no layouts to choose among");
  if (!model.layouts_in(lab.journal.log())) pick_layouts(model, campaign, budget, lab);
  race_untuned_model(model, campaign, lab);
}

void tune_whole_model(const Model& model, Campaign& campaign, Budget budget, Lab& lab) {
  if (!model.layouts_in(lab.journal.log())) tune_graph(model, campaign, budget, lab);

  const double reserve_seconds = race_seconds(model, campaign.cost_ms());
  const bool confirms =
      can_race(model) &&
      (!budget.seconds || reserve_seconds <= most_share_for_confirming * *budget.seconds);
  const Deadline deadline = lab.deadline;
  if (confirms && budget.seconds) {
    *budget.seconds -= reserve_seconds;
    lab.deadline = deadline_after(*budget.seconds - campaign.elapsed_seconds());
  }
  campaign.search(budget);
  lab.deadline = deadline;
  if (confirms && deadline_after(reserve_seconds / 2) <= deadline)
    race_untuned_model(model, campaign, lab);
}

// What the log says of the whole model, if that is about what `compile` would now make.
std::optional<ModelVerdict> standing_verdict(const Model& model, const Log& log) {
  std::optional<ModelVerdict> verdict = model.verdict_in(log);
  if (verdict && verdict->contender != replay(model, model.layouts_in(log), log).digest())
    verdict.reset();
  return verdict;
}

}  // namespace

TuneReport tune(const TuneOptions& options) {
  const Deadline start = Deadline::clock::now();
  const auto& seconds = options.budget.seconds;
  const Deadline deadline = seconds ? deadline_after(*seconds) : no_deadline;

  // Whatever can be refused is refused before the log is touched.
  find_linker();
  const std::shared_ptr<Devices> devices =
      find_devices(options, seconds ? deadline_after(*seconds + grace_seconds) : no_deadline);
  const protocol::Machine& machine = devices->machine();
  const Target target = target_on(machine, options);
  require_compiler(target);
  if (devices->are_remote() || target.gpu) notice("tuning for " + to_string(target));
  if (target.threads > machine.cores)
    notice(fmt::format("timing {} threads on {} says little about a machine that has more",
                       target.threads, count_of(machine.cores, "core")));
  const std::unique_ptr<Tuner> tuner = make_tuner(options.tuner, target, options.seed);

  const Guide guide{*tuner, options.seed_records ? read_log(*options.seed_records).records
                                                 : std::vector<Record>()};
  const Model model(load_in_precision(options.source, target), target);
  std::vector<Task> tasks = extract_tasks(model.plan(), target);
  if (options.tasks) tasks = select_tasks(std::move(tasks), *options.tasks);

  Journal journal(options.output);
  report_unusable(journal.log().records, tasks, target);
  if (tasks.empty()) return {};
  Lab lab = open_lab(options, target, *devices, journal, constant_bytes(model.plan()));
  lab.deadline = deadline;
  Campaign campaign(
      model, std::move(tasks), lab, guide,
      std::clamp(building_threads(options), usual_round_trials, 2 * usual_round_trials), start);
  if (const std::optional<Layouts> layouts = model.layouts_in(journal.log()))
    campaign.adopt(*layouts);
  try {
    lab.roofline = measure_roofline(lab);
    if (options.tasks)
      campaign.search(options.budget);
    else if (options.only_layouts)
      tune_layouts(model, campaign, options.budget, lab);
    else
      tune_whole_model(model, campaign, options.budget, lab);
  } catch (const OutOfTime&) {
    notice("the time budget ended in the middle of a round; the same command carries on from here");
  }

  TuneReport report = campaign.finish();
  report.model = standing_verdict(model, journal.log());
  if (lab.disturbed_samples > lab.samples / 4)
    notice(fmt::format(
        "threads lost their cores in {}% of the samples; tuning finds more on an idle machine",
        100 * lab.disturbed_samples / lab.samples));
  return report;
}

std::vector<Task> list_tasks(const ModelSource& source, const Target& target) {
  return extract_tasks(Model(load_in_precision(source, target), target).plan(), target);
}

double measure(const Task& task, const Schedule& schedule, int64_t model_weights_bytes,
               const TuneOptions& options) {
  const std::shared_ptr<Devices> devices = find_devices(options, no_deadline);
  const TempDir folder;
  Journal unused(folder.path() / "records.json");
  Lab lab = open_lab(options, target_on(devices->machine(), options), *devices, unused,
                     model_weights_bytes);
  const std::vector<Built> built = lab.build(
      std::array{order_of(task.planned, schedule), order_of(task.planned, reference_schedule())});
  return Lease(*devices).use([&](Device& device) {
    const std::vector<Blob> expected =
        device.run(job_of(built[1]), reference_timeout_seconds(task, lab.measuring));
    Contest contest{.candidate = built[0], .expected = expected};
    return hold_trial(contest, device, lab);
  });
}

Target tuning_target(const TuneOptions& options) {
  if (!options.measures_remotely() && options.worker.empty())
    return Target::parse(options.target, options.threads);
  return target_on(find_devices(options, no_deadline)->machine(), options);
}

}  // namespace burnish
