// Running and timing a whole model, as `run` does: here, or in a worker.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/activity.h"
#include "runtime/timer.h"
#include "support/npz.h"

namespace burnish {

class CompiledModel;

enum class FillMode : uint8_t { zeros, ones, random };

struct RunSettings {
  std::string inputs_name;  // Of the user's file, for messages. Empty if there is none.
  FillMode fill_mode = FillMode::random;
  int threads = 0;  // Zero: the usable cores.
  bool times = false;
  bool profiles = false;
  int64_t repeat = 10;
  int64_t number = 1;
  std::string device;  // What the model must be for: "cpu", or an accelerator. Empty: anything.
  int device_id = 0;
};

struct TimedStep {
  std::string name;
  std::string kernel;
  std::string schedule;
  int64_t flops = 0;
  double median_ms = 0;
};

struct RunResult {
  std::vector<NamedTensor> outputs;
  std::optional<Statistics> time;
  std::vector<TimedStep> steps;
  std::vector<Activity> activity;  // For each step, if the accelerator is simulated.
  bool has_fixed_sizes = false;    // Or else the steps' operations are not those of this run.
};

using Notify = std::function<void(std::string_view)>;

RunResult perform(const CompiledModel& model, std::span<const NamedTensor> inputs,
                  const RunSettings& settings, const Notify& notify);

}  // namespace burnish
