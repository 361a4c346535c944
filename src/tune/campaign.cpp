#include "tune/campaign.h"

#include <algorithm>
#include <future>
#include <list>
#include <thread>

#include "support/host.h"

namespace burnish {
namespace {

// How soon a lane that has ended, or a device that has come, is noticed.
constexpr std::chrono::milliseconds glance{10};

}  // namespace

Campaign::Campaign(const Model& model, std::vector<Task> tasks, Lab& lab, const Guide& guide,
                   int round_trials, Deadline start)
    : model_(model), lab_(lab), guide_(guide), round_trials_(round_trials), start_(start) {
  for (const Task& task : tasks) keys_.push_back(task.key);
  activate(std::move(tasks));
}

void Campaign::adopt(const Layouts& layouts) { activate(model_.kernels_of(model_.plan(layouts))); }

void Campaign::activate(std::vector<Task> tasks) {
  active_.clear();
  for (Task& task : tasks) {
    const size_t number = number_of(task.key, task.base);
    if (number == keys_.size()) continue;
    Form& form = forms_[task.key];
    active_.push_back(&form);
    if (form.search) {
      // Its first use may be another layer now, but its reference has the old one's weights.
      form.task.uses = std::move(task.uses);
      continue;
    }
    form.task = std::move(task);
    form.number = number;
    form.search = std::make_unique<Search>(form.task, lab_, guide_);
  }

  retired_.assign(keys_.size(), {});
  for (const RecordedTask& recorded : summarize_records(lab_.journal.log())) {
    for (const Record& trial : recorded.trials) retire(trial);
  }
}

size_t Campaign::number_of(const std::string& key, const std::string& base) const {
  return std::ranges::find(keys_, base.empty() ? key : base) - keys_.begin();
}

void Campaign::retire(const Record& trial) {
  const size_t number = number_of(trial.key, trial.base);
  const auto is_its = [&](const Form* form) { return form->task.key == trial.key; };
  if (number < keys_.size() && std::ranges::none_of(active_, is_its))
    retired_[number].count(trial.failure);
}

void Campaign::catch_up() {
  const std::scoped_lock lock(mutex_);
  const Log news = [&] {
    const std::scoped_lock journal_lock(lab_.mutex);
    return lab_.journal.catch_up();
  }();
  for (const Record& record : news.records) {
    if (const auto found = forms_.find(record.key); found != forms_.end())
      found->second.search->hear(record);
    if (!record.is_verdict) retire(record);
  }
}

std::optional<Campaign::Play> Campaign::open_round(const Budget& budget) {
  if (lab_.watcher.has_enough()) return std::nullopt;
  catch_up();
  Budget active_budget = budget;
  for (const TaskReport& retired : retired_)
    if (active_budget.trials) *active_budget.trials -= retired.trials;
  std::vector<Standing> standings;
  for (const Form* form : active_) standings.push_back(form->search->standing());
  const std::optional<Turn> turn =
      next_turn(standings, active_budget, elapsed_seconds(), round_trials_, lab_.devices.count());
  if (!turn) return std::nullopt;

  const Form* form = active_[turn->task];
  const int64_t planned =
      report(form->number).trials - form->search->report().trials + turn->planned_trials;
  const auto after_trial = [this, form, planned] {
    if (is_abandoned_) throw OutOfTime();
    std::unique_lock lock(mutex_);
    const TaskReport task = report(form->number);
    progress_.update(
        progress_line(task, form->number, keys_.size(), std::max(planned, task.trials)));
    lock.unlock();
    poll_host();
  };
  return Play{form->search.get(),
              [form, after_trial, round = form->search->open_round(turn->trials)] {
                form->search->play(round, after_trial);
              }};
}

void Campaign::search(const Budget& budget) {
  if (lab_.devices.are_undisturbed()) return search_in_lanes(budget);
  while (const std::optional<Play> play = open_round(budget)) {
    play->run();
    play->search->learn();
  }
}

// Each round has a thread. This one chooses the candidates, and teaches the tuner.
void Campaign::search_in_lanes(const Budget& budget) {
  std::list<std::pair<Search*, std::future<void>>> lanes;
  try {
    for (;;) {
      std::set<Search*> played;
      lanes.remove_if([&](auto& lane) {
        if (lane.second.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
          return false;
        lane.second.get();
        played.insert(lane.first);
        return true;
      });
      for (Search* search : played) search->learn();
      while (std::ssize(lanes) < lab_.lanes() && lab_.unbuilt_rounds < lab_.most_unbuilt_rounds()) {
        const std::optional<Play> play = open_round(budget);
        if (!play) break;
        lanes.emplace_back(play->search, std::async(std::launch::async, for_this_host(play->run)));
      }
      if (lanes.empty()) return;
      poll_host();
      std::this_thread::sleep_for(glance);
    }
  } catch (...) {
    is_abandoned_ = true;
    throw;
  }
}

int64_t Campaign::trials() const {
  int64_t trials = 0;
  for (size_t number = 0; number < keys_.size(); ++number) trials += report(number).trials;
  return trials;
}

int64_t Campaign::unstarted() const {
  return std::ranges::count_if(
      active_, [](const Form* form) { return form->search->standing().trials == 0; });
}

double Campaign::cost_ms() const {
  double ms = 0;
  for (const Form* form : active_) ms += form->search->standing().cost_ms;
  return ms;
}

double Campaign::elapsed_seconds() const {
  return std::chrono::duration<double>(Deadline::clock::now() - start_).count();
}

TaskReport Campaign::report(size_t number) const {
  std::vector<TaskReport> forms;
  for (const Form* form : active_)
    if (form->number == number) forms.push_back(form->search->report());
  if (!forms.empty()) return merge(forms, retired_[number]);
  // In these layouts it has become the same kernel as another task.
  TaskReport last = forms_.at(keys_[number]).search->report();
  last.uses = 0;
  return last;
}

TuneReport Campaign::finish() {
  TuneReport result{.seconds = elapsed_seconds()};
  for (size_t i = 0; i < keys_.size(); ++i) {
    const TaskReport& task = result.tasks.emplace_back(report(i));
    progress_.update(progress_line(task, i, keys_.size(), task.trials));
    progress_.finish();
  }
  return result;
}

}  // namespace burnish
