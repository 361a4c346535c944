// A task gets a few dozen trials, out of a space of up to thousands. The analytic estimate is
// roughly right, and where it is wrong, it is wrong alike for schedules that are alike: it
// misjudges a family, or one value of a knob.
//
// So we take its error, log(measured / estimated), to be a Gaussian process over the space, and try
// the candidate that is fastest if its error turns out favourably. Choosing a candidate removes the
// doubt about it and its neighbours, even before it is measured. Early rounds therefore spread over
// families and tiles, and later ones descend among the neighbours of the best.
#include "tune/guided.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/timer.h"

namespace burnish {
namespace {

// The variance of the error, by what shares it.
constexpr double shared_by_all = 0.2 * 0.2;
constexpr double shared_by_family = 0.2 * 0.2;
constexpr double shared_by_knob = 0.15 * 0.15;  // Summed over the knobs.
constexpr double shared_by_neighbours = 0.12 * 0.12;
constexpr double timing_noise = 0.04 * 0.04;

// In standard deviations.
constexpr double optimism = 1.5;

// A schedule that spills or fails is a warning against its neighbours, but no more than this one.
constexpr double worst_error = 0.5;

// Each costs a pass over the space for each one before it.
constexpr size_t most_observations = 128;

// A schedule, as numbers. Those of one family with the same knobs' names are of one kind.
struct Point {
  size_t kind;
  std::vector<int64_t> knobs;
};

std::vector<Point> to_points(std::span<const Candidate> space) {
  std::map<std::string, size_t> kinds;
  std::vector<Point> points;
  for (const Candidate& candidate : space) {
    std::string kind = candidate.schedule.family;
    std::vector<int64_t> knobs;
    for (const auto& [name, value] : candidate.schedule.knobs) {
      kind += " " + name;
      knobs.push_back(value);
    }
    points.push_back({kinds.try_emplace(kind, kinds.size()).first->second, std::move(knobs)});
  }
  return points;
}

// A knob may be a size or a mere choice, so values that differ are at most half alike.
double likeness(int64_t a, int64_t b) {
  if (a == b) return 1;
  const auto [low, high] = std::minmax({std::abs(a) + 1, std::abs(b) + 1});
  return 0.5 * static_cast<double>(low) / static_cast<double>(high);
}

double covariance(const Point& a, const Point& b) {
  if (a.kind != b.kind) return shared_by_all;
  double mean = 0;
  double product = 1;
  for (size_t knob = 0; knob < a.knobs.size(); ++knob) {
    const double alike = likeness(a.knobs[knob], b.knobs[knob]);
    mean += alike / static_cast<double>(a.knobs.size());
    product *= (1 + alike) / 2;
  }
  return shared_by_all + shared_by_family + shared_by_knob * mean + shared_by_neighbours * product;
}

// The error at every point, given those observed. Each observation adds a column to a Cholesky
// factor of the covariance.
class Belief {
 public:
  explicit Belief(std::vector<Point> points) : points_(std::move(points)), mean_(points_.size()) {
    for (const Point& point : points_) variance_.push_back(covariance(point, point));
  }

  double hoped_error(int at) const {
    return mean_[at] - optimism * std::sqrt(std::max(variance_[at], 0.0));
  }

  // Notes that the error will be known, without a guess at what it will be.
  void anticipate(int at) { observe(at, mean_[at]); }

  void observe(int at, double error) {
    const size_t count = points_.size();
    std::vector<double> column(count);
    for (size_t i = 0; i < count; ++i) column[i] = covariance(points_[i], points_[at]);
    for (const std::vector<double>& earlier : columns_)
      for (size_t i = 0; i < count; ++i) column[i] -= earlier[i] * earlier[at];

    const double deviation = std::sqrt(variance_[at] + timing_noise);
    const double surprise = (error - mean_[at]) / deviation;
    for (size_t i = 0; i < count; ++i) {
      column[i] /= deviation;
      mean_[i] += column[i] * surprise;
      variance_[i] -= column[i] * column[i];
    }
    columns_.push_back(std::move(column));
  }

 private:
  std::vector<Point> points_;
  std::vector<double> mean_;
  std::vector<double> variance_;
  std::vector<std::vector<double>> columns_;
};

double log_estimate(const Task& task, int candidate) {
  return std::log(std::max(task.space[candidate].estimate_seconds, 1e-12));
}

Belief learn(const Task& task, std::span<const Trial> all) {
  std::vector<Trial> trials(all.begin(), all.end());
  std::ranges::stable_sort(trials, is_better);
  if (trials.size() > most_observations)
    trials.erase(trials.begin() + most_observations, trials.end());

  const auto error_of = [&](const Trial& trial) {
    return std::log(trial.ms) - log_estimate(task, trial.candidate);
  };
  std::vector<double> errors;
  for (const Trial& trial : trials)
    if (!trial.failure) errors.push_back(error_of(trial));
  const double usual = errors.empty() ? 0 : summarize(errors).median_ms;

  Belief belief(to_points(task.space));
  for (const Trial& trial : trials)
    belief.observe(trial.candidate,
                   trial.failure ? worst_error : std::min(error_of(trial) - usual, worst_error));
  return belief;
}

class GuidedSearch : public Tuner {
  std::vector<int> propose(const Task& task, std::span<const Trial> trials,
                           std::vector<int> untried, int count) override {
    Belief belief = learn(task, trials);
    std::vector<bool> is_pending(task.space.size(), true);
    for (const Trial& trial : trials) is_pending[trial.candidate] = false;
    for (const int candidate : untried) is_pending[candidate] = false;
    for (int candidate = 0; candidate < std::ssize(is_pending); ++candidate)
      if (is_pending[candidate]) belief.anticipate(candidate);

    std::vector<int> chosen;
    while (std::ssize(chosen) < count) {
      const auto best = std::ranges::min_element(untried, {}, [&](int candidate) {
        return log_estimate(task, candidate) + belief.hoped_error(candidate);
      });
      chosen.push_back(*best);
      belief.anticipate(*best);
      untried.erase(best);
    }
    return chosen;
  }
};

}  // namespace

std::unique_ptr<Tuner> make_guided_tuner() { return std::make_unique<GuidedSearch>(); }

}  // namespace burnish
