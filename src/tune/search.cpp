#include "tune/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "runtime/timer.h"
#include "tune/roofline.h"
#include "tune/transfer.h"

namespace burnish {
namespace {

constexpr int default_candidate = 0;
constexpr size_t most_rivals = 3;
constexpr int64_t second_chances = 5;

// A trial that was this much slower than the holder's does not race.
constexpr double hopeful_ratio = 1.03;

// A clear loser is this much slower than the best. Its second sample is in case the first was
// upset.
constexpr double losing_ratio = 1.1;
constexpr int64_t loser_samples = 2;
constexpr int64_t usual_samples = 5;

// What the shortest race and one more trial take together.
constexpr double samples_in_reserve = 25;

// The reference is scalar code. Its timeout allows for this speed.
constexpr double slowest_reference_flops = 2e7;

double seconds_since(Deadline start) {
  return std::chrono::duration<double>(Deadline::clock::now() - start).count();
}

// Code that should work may be struck by what another left behind, or by the system. So it fails
// only if it does so on a fresh worker too.
template <class Step>
auto with_second_chance(const Step& step) {
  try {
    return step();
  } catch (const Failure&) {
    return step();
  }
}

}  // namespace

Search::Search(const Task& task, Lab& lab, const Guide& guide)
    : task_(task), lab_(lab), guide_(guide), history_(task, lab.journal.log().records) {}

void Search::hear(const Record& record) {
  if (task_.find(record.schedule)) history_.add(record);
}

// As late as can be, when the other tasks have found the most.
void Search::look_around() {
  std::vector<Record> hints = guide_.earlier;
  const bool asks_neighbours = history_.trials().empty() && guide_.tuner.follows_neighbours();
  for (const Record& record : lab_.journal.log().records) {
    const bool is_outdated = record.key == task_.key && !task_.find(record.schedule);
    if (is_outdated || record.key == task_.base || (asks_neighbours && record.is_verdict))
      hints.push_back(record);
  }
  seeds_ = find_seeds(task_, hints);
  if (const std::optional<Lesson> lesson = find_lesson(task_, guide_.earlier))
    guide_.tuner.learn(task_, lesson->source, lesson->trials);
}

void Search::play_round(int trials, const std::function<void()>& after_trial) {
  const Deadline start = Deadline::clock::now();
  const double seconds_before = seconds_;
  round_ = history_.last_round() + 1;

  std::vector<int> chosen = choose(trials);
  const bool is_first = trials > 0 && !expected_;
  build(chosen, is_first);
  if (reference_failure_) chosen.clear();
  for (const int candidate : chosen) {
    if (candidate != chosen.front() && !has_time_for_trial()) break;
    try {
      Record record = record_of(candidate);
      record.ms = measure(candidate);
      if (const Trial* trial = yardstick()) record.default_ms = trial->ms;
      write(record);
    } catch (const Failure& failure) {
      write_failure(candidate, failure);
    }
    seconds_ = seconds_before + seconds_since(start);
    after_trial();
  }
  judge();
  guide_.tuner.learn(task_, task_.key, history_.trials());

  seconds_ = seconds_before + seconds_since(start);
  if (trials > 0 && !is_first) trial_seconds_ = seconds_since(start) / trials;
  // No others will run again.
  std::erase_if(built_, [&](const auto& entry) { return !finalists_.contains(entry.first); });
}

// The default, then the seeds, then whatever the tuner likes.
std::vector<int> Search::choose(int count) {
  if (!seeds_) look_around();
  std::vector<int> untried = history_.untried();
  std::vector<int> chosen;
  const auto take = [&](int candidate) {
    if (std::ssize(chosen) < count && std::erase(untried, candidate) > 0)
      chosen.push_back(candidate);
  };
  take(default_candidate);
  std::ranges::for_each(*seeds_, take);
  if (const int rest = count - static_cast<int>(chosen.size()); rest > 0)
    std::ranges::for_each(guide_.tuner.propose(task_, history_.trials(), untried, rest), take);
  return chosen;
}

void Search::build(std::vector<int> candidates, bool with_reference) {
  if (yardstick() != nullptr) candidates.push_back(default_candidate);
  std::ranges::sort(candidates);
  candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
  std::erase_if(candidates, [&](int candidate) { return built_.contains(candidate); });
  std::vector<Order> orders;
  orders.reserve(candidates.size() + 1);
  for (const int candidate : candidates)
    orders.push_back(order_of(task_.planned, task_.space[candidate].schedule));
  if (with_reference) orders.push_back(order_of(task_.planned, reference_schedule()));

  const std::vector<Built> built = lab_.build(orders);
  for (size_t i = 0; i < candidates.size(); ++i) built_.emplace(candidates[i], built[i]);
  if (with_reference) run_reference(built.back());
}

void Search::run_reference(const Built& reference) {
  const auto flops = static_cast<double>(task_.flops);
  const Deadline start = Deadline::clock::now();
  try {
    const double timeout_seconds = lab_.measuring.timeout_seconds + flops / slowest_reference_flops;
    expected_ =
        with_second_chance([&] { return lab_.device.run(job_of(reference), timeout_seconds); });
  } catch (const Failure& failure) {
    reference_failure_ = failure;
  }
  // A small one's time is mostly that of moving its data.
  if (expected_ && flops > 1e8) lab_.reference_gflops = flops * 1e-9 / seconds_since(start);
}

protocol::Sample Search::sample(int candidate) {
  const auto take = [&] { return lab_.sample(job_of(built_.at(candidate))); };
  const bool has_passed_trial = history_.find(candidate) != nullptr;
  return has_passed_trial ? with_second_chance(take) : take();
}

// The default's trial, if it is valid. All others are timed beside it.
const Trial* Search::yardstick() const {
  const Trial* trial = history_.find(default_candidate);
  return trial != nullptr && !trial->failure ? trial : nullptr;
}

// The default's time just now, over its time in its own trial.
std::optional<double> Search::pace() {
  if (yardstick() == nullptr) return std::nullopt;
  try {
    return sample(default_candidate).ms / yardstick()->ms;
  } catch (const Failure& failure) {
    write_failure(default_candidate, failure);
    return std::nullopt;
  }
}

// A shared machine's speed swings by half from one second to the next, and good schedules differ by
// a few percent. So each sample lies between two of the default, and is corrected by them.
double Search::measure(int candidate) {
  lab_.device.check(job_of(built_.at(candidate)), expected_.value(),
                    lab_.measuring.timeout_seconds);
  const std::vector<Trial>& trials = history_.trials();
  const auto best = std::ranges::min_element(trials, is_better);
  const double hopeless_ms =
      best == trials.end() || best->failure ? INFINITY : losing_ratio * best->ms;

  std::vector<double> times;
  std::optional<double> before = pace();
  while (std::ssize(times) < lab_.measuring.repeat.value_or(usual_samples)) {
    const double ms = sample(candidate).ms;
    const std::optional<double> after = pace();
    times.push_back(before && after ? ms / std::sqrt(*before * *after) : ms);
    before = after;
    if (!lab_.measuring.repeat && std::ssize(times) >= loser_samples &&
        std::ranges::min(times) > hopeless_ms)
      break;
  }
  // With nothing to correct them by, the fastest is the best guess, as noise only adds time.
  return before ? summarize(times).median_ms : std::ranges::min(times);
}

bool Search::has_time_for_trial() const {
  const double sample_ms = std::max(lab_.measuring.min_repeat_ms,
                                    static_cast<double>(lab_.measuring.number) * best_ms());
  return deadline_after(samples_in_reserve * sample_ms / 1000) < lab_.deadline;
}

Entrants Search::choose_entrants(std::span<const Trial> fresh) const {
  Entrants entrants{.holder = fresh.front().candidate};
  if (const auto& winner = history_.winner()) entrants.holder = *task_.find(winner->schedule);
  const double hopeful_ms = hopeful_ratio * history_.find(entrants.holder)->ms;
  for (const Trial& trial : fresh.first(std::min(fresh.size(), most_rivals)))
    if (trial.ms < hopeful_ms) entrants.rivals.push_back(trial.candidate);
  // The fastest trials of all take turns to run again, in case one lost an earlier race unfairly.
  std::vector<Trial> fastest = history_.trials();
  std::erase_if(fastest,
                [&](const Trial& trial) { return trial.failure || trial.ms >= hopeful_ms; });
  std::ranges::stable_sort(fastest, is_better);
  if (!fastest.empty())
    entrants.rivals.push_back(
        fastest[round_ % std::min(std::ssize(fastest), second_chances)].candidate);
  if (yardstick() != nullptr) entrants.fallback = default_candidate;
  return entrants;
}

// An entrant that fails is out for good, and the others start again.
void Search::judge() {
  for (std::vector<Trial> fresh; !(fresh = history_.unjudged()).empty();) {
    const Entrants entrants = choose_entrants(fresh);
    std::vector<int> all = entrants.rivals;
    all.push_back(entrants.holder);
    build(all, /*with_reference=*/false);
    finalists_ = {all.begin(), all.end()};
    finalists_.insert(default_candidate);

    int running = entrants.holder;
    try {
      const Verdict verdict =
          race(entrants, [&](int entrant) { return sample(running = entrant); }, lab_.deadline);
      Record record = record_of(verdict.winner);
      record.is_verdict = true;
      record.ms = verdict.ms;
      record.default_ms = verdict.fallback_ms;
      record.roofline = lab_.roofline;
      write(record);
    } catch (const Failure& failure) {
      write_failure(running, failure);
    }
  }
}

Record Search::record_of(int candidate) const {
  return {.key = task_.key,
          .base = task_.base,
          .task = task_.name(),
          .layer = task_.planned.name,
          .sizes = task_.sizes,
          .uses = std::ssize(task_.uses),
          .flops = task_.flops,
          .bytes = task_.bytes,
          .target = to_string(lab_.target),
          .hardware = hardware_key(lab_.target),
          .round = round_,
          .schedule = task_.space[candidate].schedule,
          .is_default = candidate == default_candidate};
}

void Search::write(const Record& record) {
  lab_.journal.write(record);
  history_.add(record);
}

void Search::write_failure(int candidate, const Failure& failure) {
  Record record = record_of(candidate);
  record.failure = failure;
  write(record);
}

double Search::best_ms() const {
  if (const auto& winner = history_.winner())
    return std::min(winner->ms, std::ranges::min(history_.trials(), is_better).ms);
  return std::max(task_.space.front().estimate_seconds * 1000, 1e-6);
}

Standing Search::standing() const {
  const int64_t trials = std::ssize(history_.trials());
  const double reference_seconds = static_cast<double>(task_.flops) * 1e-9 / lab_.reference_gflops;
  const auto uses = static_cast<double>(task_.uses.size());
  return {.cost_ms = best_ms() * uses,
          .trials = trials,
          .trials_since_gain = history_.trials_since_gain(),
          .untried = reference_failure_ ? 0 : std::ssize(task_.space) - trials,
          .awaits_verdict = !history_.unjudged().empty(),
          .setup_seconds = expected_ ? 0 : reference_seconds,
          .trial_seconds = trial_seconds_,
          .least_ms = least_ms(task_, lab_) * uses};
}

std::string Search::problem() const {
  if (reference_failure_)
    return fmt::format("its reference failed ({})", to_string(*reference_failure_));
  const std::vector<Trial>& trials = history_.trials();
  if (trials.empty()) return "the budget left no room for it";
  if (!history_.unjudged().empty()) return "its trials await a race";
  return fmt::format("every trial failed ({})", to_string(trials.front().failure.value()));
}

TaskReport Search::report() const {
  TaskReport report{.name = task_.name(), .uses = std::ssize(task_.uses), .seconds = seconds_};
  const auto gflops = [&](double ms) { return static_cast<double>(task_.flops) / ms * 1e-6; };
  double latest_ms = 0;
  for (const Trial& trial : history_.trials()) {
    report.count(trial.failure);
    if (!trial.failure) latest_ms = trial.ms;
  }
  if (const auto& winner = history_.winner()) {
    // The winner's trial and its race were at different speeds of the machine.
    const Trial* own = history_.find(*task_.find(winner->schedule));
    report.latest_gflops = gflops(latest_ms * winner->ms / own->ms);
    report.schedule = to_string(winner->schedule);
    report.best_gflops = gflops(winner->ms);
    report.best_ms = winner->ms;
    report.default_ms = winner->untuned_ms();
  } else {
    report.problem = problem();
  }
  return report;
}

}  // namespace burnish
