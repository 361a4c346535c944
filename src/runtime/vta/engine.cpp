#include "runtime/vta/engine.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "runtime/clock_barrier.h"
#include "runtime/thread_pool.h"
#include "runtime/vta/executable.h"

namespace burnish::vta {
namespace {

constexpr int64_t timeline_parts = 160;

Timeline draw_timeline(const Profile& profile) {
  // In these units, a part lasts as many as the program has cycles.
  const int64_t part = profile.counters.cycles;
  std::array<std::array<int64_t, timeline_parts>, all_modules.size()> busy{};
  for (const auto& [module, begin, end] : profile.timeline) {
    const int64_t from = begin * timeline_parts, to = std::min(end, part) * timeline_parts;
    for (int64_t i = from / part; i * part < to; ++i)
      busy[static_cast<size_t>(module)][i] +=
          std::min(to, (i + 1) * part) - std::max(from, i * part);
  }
  Timeline timeline;
  for (const auto& parts : busy) {
    std::string& digits = timeline.emplace_back();
    for (const int64_t time : parts)
      digits += static_cast<char>('0' + std::min<int64_t>((9 * time + part / 2) / part, 9));
  }
  return timeline;
}

class SimulatedEngine : public Engine, abi::Accelerator {
 public:
  explicit SimulatedEngine(const abi::Module& module)
      : abi::Accelerator{.launch = &SimulatedEngine::launch_routine}, module_(module) {
    for (const abi::Routine& routine : std::span(module.routines, module.routine_count))
      routines_.push_back(read_executable({routine.code, static_cast<size_t>(routine.code_bytes)}));
    if (!routines_.empty()) driver_ = open_driver(routines_[0].config, routines_[0].model);
  }

  void run(const Invocation& invocation) override {
    run_with(invocation, invocation.pool->barrier());
  }

  std::vector<double> profile(const Invocation& invocation) override {
    ClockBarrier clock(invocation.pool->barrier(), module_.step_count);
    run_with(invocation, &clock);
    for (size_t step = 0; step < steps_.size(); ++step)
      if (steps_[step].cycles > 0) clock.steps_ms[step] = to_ms(steps_[step].cycles);
    return std::move(clock.steps_ms);
  }

  // No cycle depends on what is in the buffers, so the last run will do.
  double time(const Invocation& invocation, int64_t /*number*/, double /*least_ms*/,
              int64_t /*model_weights_bytes*/) override {
    if (steps_.empty()) run(invocation);
    double ms = 0;
    for (const Activity& step : steps_) ms += step.cycles > 0 ? to_ms(step.cycles) : 0;
    return ms;
  }

  std::vector<Activity> activity() const override { return steps_; }

 private:
  double to_ms(int64_t cycles) const {
    return static_cast<double>(cycles) / (1e3 * routines_[0].config.hw_freq);
  }

  void run_with(const Invocation& invocation, abi::Barrier* barrier) {
    std::vector<void*> args(invocation.args.begin(), invocation.args.end());
    abi::Caller own_caller{};
    if (args[abi::caller_arg] == nullptr) args[abi::caller_arg] = &own_caller;
    static_cast<abi::Caller*>(args[abi::caller_arg])->accelerator = this;
    steps_.assign(module_.step_count, {});
    invocation.pool->run(module_.entry, args.data(), barrier);
    if (!failure_) return;
    steps_.clear();
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  // Nothing may be thrown through generated code, so the run goes on without the accelerator.
  static void launch_routine(abi::Accelerator* base, int64_t step, int64_t routine,
                             int64_t /*blocks*/, void* const* buffers, const int64_t* /*symbols*/) {
    auto& self = *static_cast<SimulatedEngine*>(base);
    try {
      if (!self.failure_) self.simulate(self.routines_.at(routine), buffers, self.steps_.at(step));
    } catch (const Fault& fault) {
      self.failure_ = std::make_exception_ptr(
          DeviceFault(fault.within(self.module_.routines[routine].name).diagnosis()));
    } catch (...) {
      self.failure_ = std::current_exception();
    }
  }

  void simulate(const Executable& routine, void* const* buffers, Activity& activity) {
    std::vector<Region> dram{Region::read_only(0, std::as_bytes(std::span(routine.uops)))};
    for (const auto& [address, size_bytes, is_written] : routine.homes)
      dram.push_back({address, static_cast<std::byte*>(*buffers++), size_bytes, is_written});
    const Profile profile = driver_->run(routine.program, dram);
    const Counters& counted = profile.counters;
    activity.cycles += counted.cycles;
    activity.gemm_cycles += counted.gemm_steps;
    activity.multiply_adds += counted.gemm_steps * routine.config.macs_per_cycle();
    activity.bytes_read += counted.bytes_read() + counted.instructions * int64_t{sizeof(Word)};
    activity.bytes_written += counted.bytes_written();
    activity.timeline = draw_timeline(profile);
  }

  const abi::Module& module_;
  std::vector<Executable> routines_;
  std::unique_ptr<Driver> driver_;
  std::vector<Activity> steps_;  // Of the last run.
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Engine> open_engine(const abi::Module& module) {
  return std::make_unique<SimulatedEngine>(module);
}

}  // namespace burnish::vta
