// `burnish tune`: from a model to a log of measured schedules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frontend/load.h"
#include "pool/client/remote_devices.h"
#include "support/file.h"
#include "tune/settings.h"
#include "tune/summary.h"
#include "tune/task.h"

namespace burnish {

struct TuneOptions {
  ModelSource source;
  std::string target = "llvm";
  std::optional<int> threads;
  Path output;                       // Resumed, if it exists.
  std::optional<Path> seed_records;  // --tuning-records.
  std::optional<std::string> tasks;  // "0,2-4". None: all.
  std::string tuner = "xgb";
  uint64_t seed = 0;
  std::optional<int> parallel;      // Threads that build. None: the usable cores.
  std::vector<std::string> worker;  // The command that starts one. None: our own, on this machine.
  RemoteOptions remote;
  Budget budget;
  Measuring measuring;
};

// Prints progress and notices. The report is the caller's to print.
TuneReport tune(const TuneOptions& options);

// What `tune` would tune, as --tasks numbers it.
std::vector<Task> list_tasks(const ModelSource& source, const Target& target);

// That of the machine which would measure.
Target tuning_target(const TuneOptions& options);

}  // namespace burnish
