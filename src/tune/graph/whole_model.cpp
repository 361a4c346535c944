#include "tune/graph/whole_model.h"

#include <algorithm>

#include "support/console.h"
#include "tune/race.h"
#include "tune/replay.h"

namespace burnish {
namespace {

// Both entrants' weights are in the worker at once, and packing may enlarge them.
constexpr int64_t most_weights_bytes = int64_t{1} << 30;

// A sample's first call finds the other entrant's data in the caches.
constexpr protocol::Sampling sampling{.number = 3, .least_ms = 10};
constexpr double most_lap_seconds = 5;

// The two entrants: what there was before, and what tuning proposes.
constexpr int safe = 0;
constexpr int bold = 1;

// A bold entrant that fails loses, with no times. After any other failure nobody wins.
std::optional<Verdict> race_models(const std::vector<Order>& orders, const Entrants& entrants,
                                   bool compares_outputs, Lab& lab) {
  const std::vector<Built> built = lab.build(orders);
  const double timeout_seconds =
      lab.measuring.timeout_seconds * static_cast<double>(orders[0].schedules.size());
  int running = safe;
  const auto job = [&](int entrant) -> const Job& { return job_of(built[running = entrant]); };
  const auto race_on = [&](Device& device) {
    const int64_t safe_bytes = job(safe).weights.size_bytes;
    device.widen(2 * (safe_bytes + job(bold).weights.size_bytes));
    const std::vector<Blob> expected = device.run(job(safe), timeout_seconds);
    // A step that tips in one layer tips many in the next. Each kernel has been checked alone.
    if (compares_outputs && !job(safe).rounds)
      device.check(job(bold), expected, timeout_seconds);
    else
      device.run(job(bold), timeout_seconds);
    const auto sample = [&](int entrant) {
      return device.sample(job(entrant), sampling, timeout_seconds);
    };
    return race(entrants, sample, std::min(lab.deadline, deadline_after(most_lap_seconds)));
  };
  try {
    return Lease(lab.devices).use(race_on);
  } catch (const Failure& failure) {
    notice("a race of the whole model failed (" + to_string(failure) + ")");
    if (running == safe || failure.cause() == Cause::memory) return std::nullopt;
    return Verdict{safe};
  }
}

// The last verdict, to be amended.
ModelVerdict next_verdict(const Model& model, const Lab& lab) {
  ModelVerdict verdict = model.verdict_in(lab.journal.log()).value_or(ModelVerdict());
  return {.key = model.key(),
          .target = to_string(lab.target),
          .hardware = hardware_key(lab.target),
          .round = verdict.round + 1,
          .layouts = std::move(verdict.layouts),
          .proposals = std::move(verdict.proposals),
          .uses = std::move(verdict.uses)};
}

}  // namespace

bool can_race(const Model& model) {
  const HostProgram& host = model.plan().host;
  const auto is_kernel = [](const host::Action& action) {
    return std::holds_alternative<host::Run>(action.value);
  };
  return std::ranges::all_of(host.body, is_kernel) &&
         constant_bytes(model.plan()) <= most_weights_bytes;
}

double race_seconds(const Model& model, double model_ms) {
  constexpr double seconds_a_kernel = 0.02, packed_bytes_a_second = 3e7, most_calls = 100;
  const double building = seconds_a_kernel * static_cast<double>(model.plan().kernels.size()) +
                          static_cast<double>(constant_bytes(model.plan())) / packed_bytes_a_second;
  const double call_seconds = std::max(model_ms, sampling.least_ms / 3) / 1000;
  return building +
         std::clamp(most_lap_seconds, most_calls / 5 * call_seconds, most_calls * call_seconds);
}

std::optional<bool> race_layouts(const Model& model, const Layouts& layouts, Lab& lab) {
  const Log& log = lab.journal.log();
  const std::optional<Verdict> verdict =
      race_models({replay(model, std::nullopt, log).order, replay(model, layouts, log).order},
                  {safe, {bold}}, /*compares_outputs=*/true, lab);
  return verdict ? std::optional(verdict->winner == bold) : std::nullopt;
}

void settle_layouts(const Model& model, const Layouts& layouts,
                    std::map<std::string, std::string> proposals, Lab& lab) {
  ModelVerdict verdict = next_verdict(model, lab);
  verdict.layouts = to_string(layouts);
  verdict.proposals = std::move(proposals);
  std::map<std::string, int64_t> before, after;
  for (const PlannedKernel& planned : model.plan().kernels)
    ++before[key_of(planned.kernel, lab.target)];
  for (const PlannedKernel& planned : model.plan(layouts).kernels)
    ++after[key_of(planned.kernel, lab.target)];
  for (const auto& [key, uses] : before) after.try_emplace(key, 0);
  std::erase_if(after, [&](const auto& entry) { return before[entry.first] == entry.second; });
  verdict.uses = std::move(after);
  lab.journal.write(verdict);
}

// Each kernel has matched its reference, and here their rounding adds up, so outputs are not
// compared.
void confirm(const Model& model, Lab& lab) {
  const Log& log = lab.journal.log();
  const Replay tuned = replay(model, model.layouts_in(log), log),
               untuned = replay(model, std::nullopt, {});
  const std::string contender = tuned.digest();
  const std::optional<ModelVerdict> last = model.verdict_in(log);
  if (contender == untuned.digest() || (last && last->contender == contender)) return;

  const std::optional<Verdict> result =
      race_models({untuned.order, tuned.order}, {.holder = bold, .fallback = safe},
                  /*compares_outputs=*/false, lab);
  if (!result) return;
  ModelVerdict verdict = next_verdict(model, lab);
  verdict.contender = contender;
  if (result->ms > 0) verdict.ms = result->ms;
  verdict.default_ms = result->fallback_ms;
  verdict.is_default = result->winner == safe;
  lab.journal.write(verdict);
}

}  // namespace burnish
