#include "device/perform.h"

#include <fmt/format.h>

#include "device/inputs.h"
#include "runtime/compiled_model.h"
#include "support/cpu.h"
#include "support/text.h"

namespace burnish {
namespace {

void require_device(const abi::Module& module, const std::string& wanted) {
  const std::string_view own = accelerator_of(module).empty() ? "cpu" : accelerator_of(module);
  if (!wanted.empty() && wanted != own)
    throw UserError({.where = "--device " + printable(wanted),
                     .cause = fmt::format("the model was compiled for {}", printable(own)),
                     .cure = "leave --device out, or compile it with another --target"});
}

std::vector<TimedStep> profile(Session& session, const abi::Module& module, int64_t runs) {
  std::vector<std::vector<double>> samples(module.step_count);
  for (int64_t run = 0; run < runs; ++run) {
    const std::vector<double> steps_ms = session.profile();
    for (size_t step = 0; step < samples.size(); ++step) samples[step].push_back(steps_ms[step]);
  }
  std::vector<TimedStep> steps;
  for (const auto& [name, kernel, schedule, flops] : steps_of(module))
    steps.push_back({name, kernel, schedule, flops, summarize(samples[steps.size()]).median_ms});
  return steps;
}

void measure(Session& session, const abi::Module& module, const RunSettings& settings,
             RunResult& result) {
  session.run();
  if (settings.times)
    result.time = summarize(
        time_calls([&] { session.run(); }, {.number = settings.number, .repeat = settings.repeat}));
  if (settings.profiles) result.steps = profile(session, module, settings.number * settings.repeat);
}

// How long the simulator takes says nothing, and its cycles are the same each time.
void simulate(Session& session, const abi::Module& module, const RunSettings& settings,
              const Notify& notify, RunResult& result) {
  const std::vector<TimedStep> steps = profile(session, module, 1);
  if (settings.times || settings.profiles)
    notify("timing one run: the accelerator by its simulated cycles, and the host by its clock");
  double total_ms = 0;
  for (const TimedStep& step : steps) total_ms += step.median_ms;
  if (settings.times) result.time = summarize(std::vector{total_ms});
  if (!settings.profiles) return;
  result.steps = steps;
  result.activity = session.activity();
}

}  // namespace

RunResult perform(const CompiledModel& model, std::span<const NamedTensor> inputs,
                  const RunSettings& settings, const Notify& notify) {
  const abi::Module& module = model.module();
  // Merely starting LLVM touches about 40 MiB, and a run needs none of it.
  release_library_pages();
  ThreadPool pool(settings.threads > 0 ? settings.threads : usable_cores());
  Session session(module, pool);
  require_device(module, settings.device);
  session.set_device(settings.device_id);
  set_inputs(session, module, inputs, settings, notify);
  session.set_weights(model.weights());

  RunResult result{.has_fixed_sizes = module.symbol_count == 0 && module.slot_count == 0};
  if (accelerator_of(module) == "vta")
    simulate(session, module, settings, notify, result);
  else
    measure(session, module, settings, result);
  for (const Tensor& output : session.outputs())
    result.outputs.push_back({module.outputs[result.outputs.size()].name, output});
  return result;
}

}  // namespace burnish
