#include "tune/survey.h"

#include <algorithm>

#include "runtime/timer.h"
#include "tune/neighbours.h"
#include "tune/replay.h"

namespace burnish {
namespace {

constexpr size_t options = arrangements.size();
constexpr int laps = 7;

// The best of several noisy times is partly luck, so leaving the default must gain this much.
constexpr double price_of_change = 1.005;

size_t number(Channels channels) { return static_cast<size_t>(channels); }

// A kernel, and the cell of its group's times that it fills.
struct Sighting {
  int group;
  bool is_conversion;
  size_t row;
  size_t column;
  std::string key;
};

// The forms that one kernel of the default plan takes.
struct Forms {
  std::map<std::string, PlannedKernel> kernels;  // By key.
  std::vector<Sighting> sightings;
};

// Nine plans show every kernel with every pair of layouts, and every conversion between two.
std::map<std::string, Forms> find_forms(const Model& model) {
  const Sites& sites = model.sites();
  std::map<int, std::string> bases;
  for (const PlannedKernel& planned : model.plan().kernels)
    bases.emplace(planned.group, key_of(planned.kernel, model.target()));

  std::map<std::string, Forms> all;
  for (const Channels stored : arrangements) {
    for (const Channels read : arrangements) {
      const Layouts layouts = uniform_layouts(sites, stored, read);
      const auto layout_of = [&](std::optional<int> site) {
        return site ? number(layouts.sites[*site]) : 0;
      };
      for (const PlannedKernel& planned : model.plan(layouts).kernels) {
        const auto& [reader, source, result] = sites.contacts.at(planned.group);
        if ((!source && !result) || !bases.contains(planned.group)) continue;
        const size_t reads = number(layouts.reads[planned.group]);
        const std::string key = key_of(planned.kernel, model.target());
        Forms& forms = all[bases.at(planned.group)];
        forms.kernels.emplace(key, planned);
        forms.sightings.push_back(
            planned.is_conversion ? Sighting{planned.group, true, layout_of(source), reads, key}
                                  : Sighting{planned.group, false, reads, layout_of(result), key});
      }
    }
  }
  return all;
}

// Times the forms in turns, so that the machine's drift favours none. Their values are not checked
// here: a form that is chosen becomes a task.
Heat run_heat(const std::string& base, const Forms& forms, const Schedule& best, Lab& lab) {
  std::vector<Order> orders;
  for (const auto& [key, planned] : forms.kernels) {
    const std::vector<Candidate> space = list_schedules(planned.kernel, lab.target);
    orders.push_back(order_of(planned, space[closest(space, best).value_or(0)].schedule));
  }
  std::vector<Built> built = lab.build(orders);
  std::vector<std::vector<double>> times(built.size());
  for (int lap = 0; lap < laps; ++lap) {
    for (size_t turn = 0; turn < built.size(); ++turn) {
      const size_t i = lap % 2 == 0 ? turn : built.size() - 1 - turn;
      try {
        lab.sample(job_of(built[i]));  // Another form's data was in the caches.
        times[i].push_back(lab.sample(job_of(built[i])).ms);
      } catch (const Failure& failure) {
        built[i] = failure;
        times[i].clear();
      }
    }
  }

  Heat heat{base, to_string(lab.target), hardware_key(lab.target)};
  auto form = forms.kernels.begin();
  for (const std::vector<double>& ms : times) {
    if (!ms.empty()) heat.ms.emplace(form->first, summarize(ms).median_ms);
    ++form;
  }
  return heat;
}

GroupTimes nothing_known() {
  const Pbqp::Matrix unknown(options, Pbqp::Costs(options, Pbqp::forbidden));
  GroupTimes times{unknown, unknown};
  for (size_t i = 0; i < options; ++i) times.conversion[i][i] = 0;
  return times;
}

// The variables are the sites, and then the groups' reads. A read joins just two sites, so it folds
// into an edge between them: the cheaper of reading directly and of converting first.
Pbqp make_problem(const Sites& sites, const Survey& survey, double change) {
  Pbqp problem;
  for (const Sites::Site& site : sites.sites) {
    Pbqp::Costs costs(options, Pbqp::forbidden);
    for (const Channels option : site.options) costs[number(option)] = 0;
    problem.add(problem.add_variable(options), costs);
  }
  for (int group = 0; group < std::ssize(sites.contacts); ++group) {
    const int read = problem.add_variable(options);
    if (!survey.contains(group)) continue;
    auto [kernel, conversion] = survey.at(group);
    for (size_t cell = 1; cell < options * options; ++cell)
      kernel[cell / options][cell % options] *= change;
    const auto& [reader, source, result] = sites.contacts[group];
    if (source) problem.add(*source, read, conversion);
    if (result) {
      problem.add(read, *result, kernel);
    } else {
      Pbqp::Costs costs;
      for (const Pbqp::Costs& row : kernel) costs.push_back(row[0]);
      problem.add(read, costs);
    }
  }
  return problem;
}

}  // namespace

Survey survey_layouts(const Model& model, Lab& lab,
                      const std::function<void(size_t, size_t)>& progress) {
  const Replay tuned = replay(model, std::nullopt, lab.journal.log());
  const std::map<std::string, Forms> all = find_forms(model);
  Survey survey;
  size_t done = 0;
  for (const auto& [base, forms] : all) {
    progress(done++, all.size());
    const std::vector<Heat>& heats = lab.journal.log().heats;
    if (std::ranges::count(heats, base, &Heat::key) == 0) {
      const Task& task = *std::ranges::find(tuned.tasks, base, &Task::key);
      lab.journal.write(run_heat(base, forms, tuned.order.schedules[task.uses[0]], lab));
    }
    const Heat& heat = *std::ranges::find(heats, base, &Heat::key);
    for (const Sighting& seen : forms.sightings) {
      GroupTimes& times = survey.try_emplace(seen.group, nothing_known()).first->second;
      double& cell = (seen.is_conversion ? times.conversion : times.kernel)[seen.row][seen.column];
      if (!heat.ms.contains(base))
        times.kernel[0][0] = 0;  // With nothing to compare them with, its other forms are out.
      else if (const auto found = heat.ms.find(seen.key); found != heat.ms.end())
        cell = std::min(cell, found->second);
    }
  }
  return survey;
}

Layouts choose_together(const Sites& sites, const Survey& survey) {
  Layouts layouts;
  for (const int choice : make_problem(sites, survey, price_of_change).solve())
    (layouts.sites.size() < sites.sites.size() ? layouts.sites : layouts.reads)
        .push_back(arrangements[choice]);
  return layouts;
}

Layouts choose_each_alone(const Sites& sites, const Survey& survey) {
  Layouts layouts = uniform_layouts(sites);
  for (auto entry = survey.rbegin(); entry != survey.rend(); ++entry) {
    const auto& [group, times] = *entry;
    const auto row = std::ranges::min_element(
        times.kernel, {}, [](const Pbqp::Costs& costs) { return std::ranges::min(costs); });
    layouts.reads[group] = arrangements[row - times.kernel.begin()];
    if (const std::optional<int> result = sites.contacts[group].result)
      layouts.sites[*result] = arrangements[std::ranges::min_element(*row) - row->begin()];
  }
  return layouts;
}

double predict_ms(const Sites& sites, const Survey& survey, const Layouts& layouts) {
  std::vector<int> choices;
  for (const auto* part : {&layouts.sites, &layouts.reads})
    for (const Channels channels : *part) choices.push_back(static_cast<int>(channels));
  return make_problem(sites, survey, 1).cost_of(choices);
}

}  // namespace burnish
