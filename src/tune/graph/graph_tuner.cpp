#include "tune/graph/graph_tuner.h"

#include <fmt/format.h>

#include "tune/graph/survey.h"
#include "tune/graph/whole_model.h"

namespace burnish {
namespace {

// A layout is judged with a good schedule, but most of the search should be in the one that wins.
constexpr double share_before_survey = 0.3;
constexpr int64_t patience_before_survey = 48;

// Enough for a new kernel's default and the best of its base.
constexpr int64_t trials_of_a_newcomer = 3;

constexpr double seconds_a_task = 1;  // For its heat, and for its new forms' first rounds.
constexpr double calls_in_a_heat = 200;
constexpr int64_t fewest_trials_a_task = 24;
constexpr double most_share_of_time = 0.45;

// A race could not tell anything less.
constexpr double least_predicted_gain = 1.005;

bool can_afford(const Model& model, const Campaign& campaign, const Budget& budget) {
  const int64_t tasks = campaign.size();
  const double seconds = seconds_a_task * static_cast<double>(tasks) +
                         calls_in_a_heat * campaign.cost_ms() / 1000 +
                         2 * race_seconds(model, campaign.cost_ms());
  const int64_t trials = budget.trials.value_or(INT64_MAX);
  return trials >= fewest_trials_a_task * tasks &&
         trials - campaign.trials() >= 2 * trials_of_a_newcomer * tasks &&
         (!budget.seconds || seconds <= most_share_of_time * *budget.seconds);
}

Budget first_part(Budget budget) {
  if (!budget.trials && !budget.seconds) return budget;
  if (budget.trials)
    budget.trials = static_cast<int64_t>(share_before_survey * static_cast<double>(*budget.trials));
  if (budget.seconds) *budget.seconds *= share_before_survey;
  budget.early_stopping = budget.early_stopping.value_or(patience_before_survey);
  return budget;
}

}  // namespace

bool has_layouts_to_choose(const Model& model) {
  return !model.sites().sites.empty() && can_race(model);
}

void tune_graph(const Model& model, Campaign& campaign, const Budget& budget, Lab& lab) {
  if (!has_layouts_to_choose(model) || !can_afford(model, campaign, budget)) return;
  campaign.search(first_part(budget));
  if (!lab.watcher.has_enough()) pick_layouts(model, campaign, budget, lab);
}

void pick_layouts(const Model& model, Campaign& campaign, const Budget& budget, Lab& lab) {
  const Sites& sites = model.sites();
  const Survey survey = survey_layouts(model, lab, [&](size_t done, size_t all) {
    campaign.show(
        fmt::format("[Layouts]  Timing kernels and conversions | Progress: ({}/{})", done, all));
  });
  campaign.catch_up();
  if (const std::optional<Layouts> theirs = model.layouts_in(lab.journal.log()))
    return campaign.adopt(*theirs);  // Another run has chosen meanwhile.

  const Layouts defaults = uniform_layouts(sites), proposed = choose_together(sites, survey);
  bool has_won = false;
  if (predict_ms(sites, survey, defaults) >=
      least_predicted_gain * predict_ms(sites, survey, proposed)) {
    campaign.adopt(proposed);
    Budget introduction = budget;
    introduction.trials = std::min(budget.trials.value_or(INT64_MAX),
                                   campaign.trials() + trials_of_a_newcomer * campaign.unstarted());
    campaign.search(introduction);
    campaign.show("[Layouts]  Racing the whole model");
    const std::optional<bool> result = race_layouts(model, proposed, lab);
    has_won = result.value_or(false);
    if (!has_won) campaign.adopt(defaults);
    if (!result) return;
  }
  settle_layouts(model, has_won ? proposed : defaults,
                 {{"together", to_string(proposed)},
                  {"each_alone", to_string(choose_each_alone(sites, survey))}},
                 lab);
}

}  // namespace burnish
