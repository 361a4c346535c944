#include "tune/graph/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/console.h"
#include "support/parallel.h"
#include "support/text.h"
#include "tune/neighbours.h"
#include "tune/replay.h"

namespace burnish {
namespace {

constexpr size_t options = arrangements.size();
constexpr size_t fewest_laps = 3, most_laps = 9;
constexpr double beyond_doubt = 0.6;

// The first call of a sample finds another form's data in the caches.
constexpr int64_t fewest_calls = 3;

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

// A form's time over the base's, from samples that alternate with the base's. Layouts differ by
// less than a machine drifts, so a gain counts only as far as three laps of four show it.
double time_over_base(const Job& form, const Job& base, std::vector<double>& base_ms,
                      Device& device, Lab& lab) {
  std::vector<double> ratios;
  base_ms.push_back(lab.sample(device, base, fewest_calls).ms);
  while (ratios.size() < most_laps) {
    const double before = base_ms.back(), ms = lab.sample(device, form, fewest_calls).ms;
    base_ms.push_back(lab.sample(device, base, fewest_calls).ms);
    ratios.push_back(ms / std::sqrt(before * base_ms.back()));
    std::ranges::sort(ratios);
    const double median = ratios[ratios.size() / 2];
    if (ratios.size() >= fewest_laps && (median >= 1 || ratios.back() < beyond_doubt))
      return median;
  }
  return std::min(ratios[3 * most_laps / 4], 1.0);
}

// The values of the forms are not checked here: one that is chosen becomes a task.
Heat run_heat(const std::string& base, const Forms& forms, const Schedule& best, Lab& lab) {
  std::vector<std::string> keys;
  for (const auto& [key, planned] : forms.kernels) keys.push_back(key);
  std::vector<Order> orders(keys.size());
  for_each_in_parallel(std::ssize(keys), [&](int64_t i) {
    const PlannedKernel& planned = forms.kernels.at(keys[i]);
    const std::vector<Candidate> space = list_schedules(planned.kernel, lab.target);
    orders[i] = order_of(planned, space[closest(space, best).value_or(0)].schedule);
  });
  const std::vector<Built> built = lab.build(orders);
  const Built& yardstick = built.at(std::ranges::find(keys, base) - keys.begin());

  Heat heat{base, to_string(lab.target), hardware_key(lab.target), {{base, 1}}};
  std::vector<double> base_ms;
  Lease lease(lab.devices);
  for (size_t i = 0; i < keys.size(); ++i) {
    try {
      if (keys[i] != base)
        heat.ms[keys[i]] = lease.use([&](Device& device) {
          return time_over_base(job_of(built[i]), job_of(yardstick), base_ms, device, lab);
        });
    } catch (const Failure& failure) {
      notice(fmt::format("leaving out a layout of {} ({})",
                         quote(forms.kernels.at(base).description), to_string(failure)));
    }
  }
  if (base_ms.empty()) heat.ms.clear();
  for (auto& [key, ms] : heat.ms) ms *= std::ranges::min(base_ms);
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
  const std::vector<Heat>& heats = lab.journal.log().heats;
  std::vector<std::string> untimed;
  for (const auto& [base, forms] : all)
    if (std::ranges::count(heats, base, &Heat::key) == 0) untimed.push_back(base);
  size_t done = all.size() - untimed.size();
  const auto time_one = [&](int64_t i) {
    const Task& task = *std::ranges::find(tuned.tasks, untimed[i], &Task::key);
    const Heat heat =
        run_heat(task.key, all.at(task.key), tuned.order.schedules[task.uses[0]], lab);
    const std::scoped_lock lock(lab.mutex);
    lab.journal.write(heat);
    progress(++done, all.size());
  };
  progress(done, all.size());
  for_each_in_parallel(std::ssize(untimed), time_one, lab.lanes());

  Survey survey;
  for (const auto& [base, forms] : all) {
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
