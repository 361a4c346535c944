#include "tune/campaign.h"

#include <algorithm>

namespace burnish {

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
  for (const Record& record : lab_.journal.catch_up().records) {
    if (const auto found = forms_.find(record.key); found != forms_.end())
      found->second.search->hear(record);
    if (!record.is_verdict) retire(record);
  }
}

void Campaign::search(const Budget& budget) {
  for (std::vector<Standing> standings(active_.size());;) {
    catch_up();
    Budget active_budget = budget;
    for (const TaskReport& retired : retired_)
      if (active_budget.trials) *active_budget.trials -= retired.trials;
    std::ranges::transform(active_, standings.begin(),
                           [](const Form* form) { return form->search->standing(); });
    const std::optional<Turn> turn =
        next_turn(standings, active_budget, elapsed_seconds(), round_trials_);
    if (!turn) return;
    const Form& form = *active_[turn->task];
    const int64_t planned =
        report(form.number).trials + turn->planned_trials - standings[turn->task].trials;
    form.search->play_round(turn->trials, [&] {
      progress_.update(progress_line(report(form.number), form.number, keys_.size(), planned));
    });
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
