#include "tune/search.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "schedule/family.h"
#include "tune/roofline.h"
#include "tune/transfer.h"

namespace burnish {
namespace {

constexpr int default_candidate = 0;
constexpr size_t most_rivals = 3;
constexpr int64_t second_chances = 5;

// A trial that was this much slower than the holder's does not race.
constexpr double hopeful_ratio = 1.03;

// What the shortest race and one more trial take together.
constexpr double samples_in_reserve = 25;

double seconds_since(Deadline start) {
  return std::chrono::duration<double>(Deadline::clock::now() - start).count();
}

template <class Work>
auto unlocked(std::unique_lock<std::mutex>& lock, const Work& work) {
  struct Away {
    ~Away() { lock.lock(); }
    std::unique_lock<std::mutex>& lock;
  };
  lock.unlock();
  const Away away{lock};
  return work();
}

}  // namespace

double reference_timeout_seconds(const Task& task, const Measuring& measuring) {
  constexpr double slowest_flops = 2e7;
  return measuring.timeout_seconds + static_cast<double>(task.flops) / slowest_flops;
}

Search::Search(const Task& task, Lab& lab, const Guide& guide)
    : task_(task), lab_(lab), guide_(guide), history_(task, lab.journal.log().records) {
  const std::vector<std::string>& features = lab.devices.machine().cpu.features;
  const auto is_lacking = [&](const Family* family) {
    return !family->feature.empty() && std::ranges::count(features, family->feature) == 0;
  };
  for (int candidate = 0; candidate < std::ssize(task.space); ++candidate)
    if (std::ranges::any_of(families_of(task.space[candidate].schedule), is_lacking))
      beyond_device_.insert(candidate);
}

void Search::hear(const Record& record) {
  const Lock lock(lab_.mutex);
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

Round Search::open_round(int trials) {
  Lock lock(lab_.mutex);
  Round round{.candidates = choose(trials, lock), .runs_reference = trials > 0 && !expected_};
  if (open_rounds_++ == 0) round_ = std::max(round_, history_.last_round() + 1);
  promised_.insert(round.candidates.begin(), round.candidates.end());
  ++lab_.unbuilt_rounds;
  return round;
}

void Search::play(const Round& round, const std::function<void()>& after_trial) {
  const Deadline start = Deadline::clock::now();
  Lease lease(lab_.devices);
  Lock lock(lab_.mutex);
  if (rounds_in_play_++ == 0) counted_ = start;
  const auto count_time = [&] {
    seconds_ += seconds_since(std::exchange(counted_, Deadline::clock::now()));
  };

  const auto& [candidates, runs_reference] = round;
  const std::optional<Built> reference = build(candidates, runs_reference, lock);
  --lab_.unbuilt_rounds;
  if (reference) run_reference(*reference, lease, lock);
  for (const int candidate : candidates) {
    // A round that was opened in time has one trial at least, unless others can use the time.
    const bool is_owed = candidate == candidates.front() && open_rounds_ == 1;
    if (reference_failure_ || !(is_owed || has_time_for_trial())) break;
    try_candidate(candidate, lease, lock);
    promised_.erase(candidate);
    count_time();
    unlocked(lock, after_trial);
  }
  for (const int candidate : candidates) promised_.erase(candidate);
  --open_rounds_;
  if (!is_racing_) judge(lease, lock);

  count_time();
  --rounds_in_play_;
  if (!candidates.empty() && !runs_reference)
    trial_seconds_ = seconds_since(start) / static_cast<double>(candidates.size());
  drop_builds();
}

void Search::learn() {
  Lock lock(lab_.mutex);
  const std::vector<Trial> trials = history_.trials();
  lock.unlock();
  guide_.tuner.learn(task_, task_.key, trials);
}

// Those that the device can run.
std::vector<int> Search::untried() const {
  std::vector<int> candidates = history_.untried();
  std::erase_if(candidates, [&](int candidate) { return beyond_device_.contains(candidate); });
  return candidates;
}

// The default, then the seeds, then whatever the tuner likes.
std::vector<int> Search::choose(int count, Lock& lock) {
  if (!seeds_) look_around();
  std::vector<int> untried = this->untried();
  std::erase_if(untried, [&](int candidate) { return promised_.contains(candidate); });
  count = std::min(count, static_cast<int>(untried.size()));
  std::vector<int> chosen;
  const auto take = [&](int candidate) {
    if (std::ssize(chosen) < count && std::erase(untried, candidate) > 0)
      chosen.push_back(candidate);
  };
  take(default_candidate);
  std::ranges::for_each(*seeds_, take);
  if (const int rest = count - static_cast<int>(chosen.size()); rest > 0) {
    const std::vector<Trial> trials = history_.trials();
    std::ranges::for_each(
        unlocked(lock, [&] { return guide_.tuner.propose(task_, trials, untried, rest); }), take);
  }
  return chosen;
}

// Returns the reference, if it is asked for.
std::optional<Built> Search::build(std::vector<int> candidates, bool with_reference, Lock& lock) {
  if (yardstick() != nullptr) candidates.push_back(default_candidate);
  std::ranges::sort(candidates);
  candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
  std::erase_if(candidates, [&](int candidate) { return built_.contains(candidate); });
  std::vector<Order> orders;
  orders.reserve(candidates.size() + 1);
  for (const int candidate : candidates)
    orders.push_back(order_of(task_.planned, task_.space[candidate].schedule));
  if (with_reference) orders.push_back(order_of(task_.planned, reference_schedule()));
  if (orders.empty()) return std::nullopt;

  const std::vector<Built> built = unlocked(lock, [&] { return lab_.build(orders); });
  for (size_t i = 0; i < candidates.size(); ++i) built_.emplace(candidates[i], built[i]);
  return with_reference ? std::optional(built.back()) : std::nullopt;
}

// No others will run again.
void Search::drop_builds() {
  std::set<int> kept = finalists_;
  kept.insert(default_candidate);
  kept.insert(promised_.begin(), promised_.end());
  for (const Trial& trial : history_.unjudged()) kept.insert(trial.candidate);
  std::erase_if(built_, [&](const auto& entry) { return !kept.contains(entry.first); });
}

void Search::run_reference(const Built& reference, Lease& lease, Lock& lock) {
  const auto flops = static_cast<double>(task_.flops);
  const double timeout_seconds = reference_timeout_seconds(task_, lab_.measuring);
  Deadline start;
  const auto run_on = [&](Device& device) {
    start = Deadline::clock::now();
    return with_second_chance([&] { return device.run(job_of(reference), timeout_seconds); });
  };
  try {
    expected_ = unlocked(lock, [&] { return lease.use(run_on); });
  } catch (const Failure& failure) {
    reference_failure_ = failure;
  }
  // A small one's time is mostly that of moving its data.
  if (expected_ && flops > 1e8) lab_.reference_gflops = flops * 1e-9 / seconds_since(start);
}

// The default's trial, if it is valid.
const Trial* Search::yardstick() const {
  const Trial* trial = history_.find(default_candidate);
  return trial != nullptr && !trial->failure ? trial : nullptr;
}

void Search::try_candidate(int candidate, Lease& lease, Lock& lock) {
  Contest contest{.candidate = built_.at(candidate), .expected = expected_.value()};
  for (const Trial& trial : history_.trials())
    if (!trial.failure) contest.best_ms = std::min(contest.best_ms, trial.ms);
  if (yardstick() != nullptr && built_.contains(default_candidate))
    contest.yardstick = {built_.at(default_candidate), yardstick()->ms,
                         [&](const Failure& failure) {
                           const Lock again(lab_.mutex);
                           write_failure(default_candidate, failure);
                         }};
  const auto try_on = [&](Device& device) { return hold_trial(contest, device, lab_); };
  try {
    const double ms = unlocked(lock, [&] { return lease.use(try_on); });
    Record record = record_of(candidate);
    record.ms = ms;
    if (contest.yardstick) record.default_ms = contest.yardstick->ms;
    write(record);
  } catch (const Failure& failure) {
    write_failure(candidate, failure);
  }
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
        fastest[round_ % std::min<int64_t>(std::ssize(fastest), second_chances)].candidate);
  if (yardstick() != nullptr) entrants.fallback = default_candidate;
  return entrants;
}

// An entrant that fails is out for good, and the others start again. Trials that end meanwhile are
// left to a round that is still open, if there is one.
void Search::judge(Lease& lease, Lock& lock) {
  is_racing_ = true;
  for (std::vector<Trial> fresh; !(fresh = history_.unjudged()).empty();) {
    const Entrants entrants = choose_entrants(fresh);
    const int64_t judged = std::max(round_, history_.last_round());
    round_ = judged + 1;
    finalists_ = {entrants.rivals.begin(), entrants.rivals.end()};
    finalists_.insert(entrants.holder);
    build({finalists_.begin(), finalists_.end()}, /*with_reference=*/false, lock);

    const std::map<int, Built> field = built_;
    int running = entrants.holder;
    const auto race_on = [&](Device& device) {
      const auto sample = [&](int entrant) {
        return with_second_chance(
            [&] { return lab_.sample(device, job_of(field.at(running = entrant))); });
      };
      return race(entrants, sample, lab_.deadline);
    };
    try {
      const Verdict verdict = unlocked(lock, [&] { return lease.use(race_on); });
      Record record = record_of(verdict.winner);
      record.round = judged;
      record.is_verdict = true;
      record.ms = verdict.ms;
      record.default_ms = verdict.fallback_ms;
      record.roofline = lab_.roofline;
      record.timeline = verdict.timeline;
      write(record);
      if (open_rounds_ > 0) break;
    } catch (const Failure& failure) {
      write_failure(running, failure);
    }
  }
  is_racing_ = false;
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
  if (!record.is_verdict) lab_.watcher.on_trial(record);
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
  const Lock lock(lab_.mutex);
  const int64_t promised = std::ssize(promised_), trials = std::ssize(history_.trials()) + promised;
  // Every other trial needs the reference's outputs and the default's time.
  const bool is_starting =
      open_rounds_ > 0 && (!expected_ || promised_.contains(default_candidate));
  const double reference_seconds = static_cast<double>(task_.flops) * 1e-9 / lab_.reference_gflops;
  const auto uses = static_cast<double>(task_.uses.size());
  return {.cost_ms = best_ms() * uses,
          .trials = trials,
          .trials_since_gain = history_.trials_since_gain() + promised,
          .untried = reference_failure_ || is_starting ? 0 : std::ssize(untried()) - promised,
          .awaits_verdict = open_rounds_ == 0 && !is_racing_ && !history_.unjudged().empty(),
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
  const Lock lock(lab_.mutex);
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
