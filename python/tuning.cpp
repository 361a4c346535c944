// Tasks, and tuning them.
#include "driver/precision.h"
#include "driver/tune.h"
#include "errand.h"
#include "pool/tracker/messages.h"
#include "runner/pool_commands.h"
#include "tune/model.h"

namespace burnish::python {
namespace {

// A model's tasks for one target.
struct Tasks {
  std::string target;
  std::vector<Task> tasks;
  int64_t weights_bytes;
};

Tasks extract(const TuneOptions& options) {
  return on_errand(nb::none(), [&] {
    const Target target = tuning_target(options);
    const Model model(load_in_precision(options.source, target), target);
    return Tasks{to_string(target), extract_tasks(model.plan(), target),
                 constant_bytes(model.plan())};
  });
}

nb::list describe_tasks(const Tasks& all) {
  nb::list described;
  for (const Task& task : all.tasks)
    described.append(nb::make_tuple(to_str(task.name()), task.key, task.uses.size(), task.flops));
  return described;
}

nb::list describe_space(const Tasks& all, size_t task) {
  nb::list described;
  for (const Candidate& candidate : all.tasks.at(task).space)
    described.append(nb::make_tuple(candidate.schedule.family, candidate.schedule.knobs,
                                    1000 * candidate.estimate_seconds));
  return described;
}

// Its milliseconds, or why it failed.
nb::object measure_candidate(const Tasks& all, size_t number, size_t candidate,
                             const TuneOptions& options, nb::handle console) {
  const Task& task = all.tasks.at(number);
  try {
    return nb::float_(on_errand(console, [&] {
      return measure(task, task.space.at(candidate).schedule, all.weights_bytes, options);
    }));
  } catch (const Failure& failure) {
    return to_str(to_string(failure));
  }
}

nb::tuple describe_report(const TuneReport& report) {
  nb::list tasks;
  for (const TaskReport& task : report.tasks) {
    const auto if_valid = [&](auto value) {
      return task.problem.empty() ? nb::cast(value) : nb::none();
    };
    tasks.append(nb::make_tuple(to_str(task.name), task.uses, task.trials, task.failed,
                                task.default_ms, if_valid(task.best_ms), if_valid(task.best_gflops),
                                if_valid(task.schedule),
                                task.problem.empty() ? nb::none() : to_str(task.problem)));
  }
  const ModelVerdict model = report.model.value_or(ModelVerdict());
  return nb::make_tuple(tasks, report.seconds, model.ms, model.default_ms,
                        to_str(to_string(report)));
}

// `on_trial` is called on this thread, and returns whether it has had enough.
nb::tuple tune_model(TuneOptions options, nb::handle on_trial, nb::handle console) {
  bool has_enough = false;
  const auto tell = [&](const Record& trial) {
    const nb::object outcome =
        trial.failure ? to_str(to_string(*trial.failure)) : nb::float_(trial.ms);
    has_enough |= nb::cast<bool>(on_trial(to_str(trial.task), trial.flops, trial.schedule.family,
                                          trial.schedule.knobs, outcome));
  };
  options.watcher = {
      .on_trial =
          [&](const Record& trial) { Errand::current()->post([&, trial] { tell(trial); }); },
      .has_enough = [&] { return has_enough; }};
  return describe_report(on_errand(console, [&] { return tune(options); }));
}

void use_pool(TuneOptions& options, const std::optional<std::string>& tracker,
              const std::optional<std::string>& key, const std::optional<std::string>& server,
              int64_t priority, double wait_seconds, const std::optional<Path>& secret_file,
              bool is_insecure) {
  RemoteOptions& remote = options.remote;
  remote = {.key = key.value_or(""),
            .security = {secret_file, is_insecure},
            .priority = priority,
            .wait_seconds = wait_seconds};
  if (tracker) remote.tracker = parse_address(*tracker, tracker_ports.first);
  if (server) remote.server = parse_address(*server, server_ports.first);
  if (key) tracker::require_key(*key);
  cli::check_remote_flags(remote);
}

}  // namespace

void bind_tuning(nb::module_& core) {
  using Count = std::optional<int64_t>;
  nb::class_<TuneOptions>(core, "TuneOptions")
      .def("__init__",
           [](TuneOptions* self, const ModelSource& source) { new (self) TuneOptions{source}; })
      .def_rw("target", &TuneOptions::target)
      .def_rw("threads", &TuneOptions::threads)
      .def_rw("output", &TuneOptions::output)
      .def_rw("seed_records", &TuneOptions::seed_records)
      .def_rw("tasks", &TuneOptions::tasks)
      .def_rw("tuner", &TuneOptions::tuner)
      .def_rw("seed", &TuneOptions::seed)
      .def_rw("parallel", &TuneOptions::parallel)
      .def_rw("worker", &TuneOptions::worker)
      .def_rw("only_layouts", &TuneOptions::only_layouts)
      .def("set_budget", [](TuneOptions& options, Count trials, std::optional<double> seconds,
                            Count patience) { options.budget = {trials, seconds, patience}; })
      .def("set_measuring",
           [](TuneOptions& options, int64_t number, double least_ms, Count repeat, double timeout) {
             options.measuring = {number, least_ms, repeat, timeout};
           })
      .def("use_pool", use_pool)
      .def(
          "use_cluster",
          [](TuneOptions& options, nb::handle cluster, double wait_seconds) {
            options.cluster = to_cluster(cluster, wait_seconds);
          },
          nb::keep_alive<1, 2>());

  nb::class_<Tasks>(core, "Tasks")
      .def_ro("target", &Tasks::target)
      .def("describe", describe_tasks)
      .def("space", describe_space)
      .def("measure", measure_candidate, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());

  core.def("extract_tasks", extract);
  core.def("tune", tune_model, nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace burnish::python
