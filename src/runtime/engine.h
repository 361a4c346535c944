// What runs a module that has routines: it answers abi::Accelerator, for one caller at a time.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/abi.h"
#include "runtime/activity.h"
#include "support/error.h"

namespace burnish {

class ThreadPool;

// One run, laid out as for a module without an accelerator.
struct Invocation {
  struct Port {
    int64_t bytes = 0;
    bool is_on_device = false;
  };

  std::span<void* const> args;  // Its abi::Caller may be null, and has no accelerator.
  std::span<const Port> ports;  // The inputs, and then the outputs.
  int64_t arena_bytes = 0;
  int64_t scratch_bytes = 0;  // For one thread.
  ThreadPool* pool = nullptr;
  bool keeps_unwritten = false;  // What the run skips of the outputs must stay as it is.
};

// The accelerator has failed in a module's code. This process may not be able to use it again.
class DeviceFault : public UserError {
 public:
  using UserError::UserError;
};

// Weights that keep their address keep their values, for as long as it lives.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual void run(const Invocation& invocation) = 0;
  // Runs once, and returns the milliseconds of each of Module::steps.
  virtual std::vector<double> profile(const Invocation& invocation) = 0;
  // The milliseconds of one run by the accelerator's own clock, without the tensors' way there and
  // back. It is the median of at least `number` runs that last `least_ms`, unless all are alike.
  // Between two runs, `model_weights_bytes` would pass through the caches.
  virtual double time(const Invocation& invocation, int64_t number, double least_ms,
                      int64_t model_weights_bytes) = 0;
  // For each of Module::steps, in the last run. Empty unless the accelerator is simulated.
  virtual std::vector<Activity> activity() const { return {}; }
};

// Empty for a module that has none.
inline std::string_view accelerator_of(const abi::Module& module) {
  return module.version > abi::cpu_version && module.accelerator ? module.accelerator : "";
}

// Null for a module without an accelerator. One that this machine lacks is a UserError.
std::unique_ptr<Engine> open_engine(const abi::Module& module, int device_id = 0);

}  // namespace burnish
