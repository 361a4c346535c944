// `burnish tune`: from a model to a log of measured schedules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frontend/load.h"
#include "pool/client/remote_devices.h"
#include "support/file.h"
#include "tune/lab.h"
#include "tune/settings.h"
#include "tune/summary.h"
#include "tune/task.h"

namespace burnish {

// Machines that another program manages, as Ray does. They build as well as measure.
struct Cluster {
  std::function<std::shared_ptr<Devices>(const Needs&)> find_devices;
  RemoteEmitter emitter;
};

struct TuneOptions {
  ModelSource source;
  std::string target = "llvm";
  std::optional<int> threads;
  Path output;                       // Resumed, if it exists.
  std::optional<Path> seed_records;  // --tuning-records.
  std::optional<std::string> tasks;  // "0,2-4". None: all.
  std::string tuner = "xgb";
  uint64_t seed = 0;
  std::optional<int> parallel;      // Threads that build, and simulators. None: the usable cores.
  std::vector<std::string> worker;  // The command that starts one. None: our own, on this machine.
  RemoteOptions remote;
  std::optional<Cluster> cluster;
  Budget budget;
  Measuring measuring;
  bool only_layouts = false;  // The graph tuner alone, under the schedules that the log has.
  Watcher watcher;

  bool measures_remotely() const { return cluster || remote.is_remote(); }
};

// Prints progress and notices. The report is the caller's to print.
TuneReport tune(const TuneOptions& options);

// What `tune` would tune, as --tasks numbers it.
std::vector<Task> list_tasks(const ModelSource& source, const Target& target);

// One trial, outside any log: the schedule is built, checked against the reference, and timed.
// Returns its milliseconds, or throws a Failure. Only the options about the machine and about
// measuring apply.
double measure(const Task& task, const Schedule& schedule, int64_t model_weights_bytes,
               const TuneOptions& options);

// That of the machine which would measure.
Target tuning_target(const TuneOptions& options);

}  // namespace burnish
